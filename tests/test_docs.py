import re
import shlex
from pathlib import Path

import pytest

import mazebench
from mazebench.api import load_demonstrations
from mazebench.cli.main import run
from mazebench.io.mazes.native_text import parse_maze
from tests import settings_page

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# Files that a page's commands require, as (file name, language of the code block).
REQUIRED_FILES = {"compare.md": ("mine.toml", "toml"), "own-learner.md": ("double_q.py", "python")}


def get_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def get_commands(page):
    return re.findall(
        r"^\S*mazebench ([^#\n]+)", "".join(get_code_blocks(page, "sh")), re.MULTILINE
    )


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if get_commands(page) or get_code_blocks(page, "python")]
)
def test_page_commands_and_python_examples_run(page):
    if page in REQUIRED_FILES:
        name, language = REQUIRED_FILES[page]
        Path(name).write_text(get_code_blocks(page, language)[0], encoding="utf-8")
    for command in get_commands(page):
        assert run(shlex.split(command)) == 0, command
    exec("\n".join(get_code_blocks(page, "python")), names := {})
    if page == "scripting.md":
        assert names["info"]["is_success"]
    if page == "export.md":
        assert names["dataset"].total_episodes == 4


def test_every_code_block_language_is_tested():
    languages = {
        (page, language) for page in PAGES for language in re.findall(r"```(\w+)", PAGES[page])
    }
    assert {
        (page, language) for page, language in languages if language not in ("sh", "python")
    } == {
        ("compare.md", "toml"),
        ("formats.md", "maze"),
        ("formats.md", "json"),
        ("safety.md", "text"),
    }


def test_documented_mazes_parse():
    compass, heading = map(parse_maze, get_code_blocks("formats.md", "maze"))
    assert (compass.rules.slip, compass.changes[0].step) == (0.1, 500)
    assert (heading.has_heading, heading.rules.facing) == (True, "down")


def test_documented_demonstration_loads():
    Path("one.jsonl").write_text("".join(get_code_blocks("formats.md", "json")), encoding="utf-8")
    (demo,) = load_demonstrations("one.jsonl")
    assert (demo.seed, list(demo.actions), demo.rank) == (3, [2, 2, 1], 1)


def test_documented_error_messages_match_exactly():
    quoted = "".join(get_code_blocks("safety.md", "text")).splitlines()
    for settings, message in zip([{"alpha": "inf"}, {"alpa": 1}], quoted, strict=True):
        with pytest.raises(mazebench.InputError, match=f"^{re.escape(message)}$"):
            mazebench.train("dyna-maze", **settings)


def test_the_settings_page_is_up_to_date():
    assert settings_page.PAGE_PATH.read_text(encoding="utf-8") == settings_page.render_page()


def test_link_targets_and_anchors_exist():
    for page, text in PAGES.items():
        directory = ROOT if page == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            assert (directory / target).exists(), f"{page}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", PAGES[Path(target or page).name].lower())
                anchors = [
                    re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
                ]
                assert anchor in anchors, f"{page}: {target}#{anchor}"
