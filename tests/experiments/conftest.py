import pytest


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Change to an empty directory, and return a function that writes a study file there."""
    monkeypatch.chdir(tmp_path)

    def write(text, name="mine.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return write
