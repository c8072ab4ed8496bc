"""The custom learner from the docs, optionally with injected code."""

from tests.test_docs import get_code_blocks


def write_example_learner(directory, injected_code=None, name="DoubleQ"):
    """Write the learner to `directory` and return its path; `injected_code` starts `learn`."""
    code = get_code_blocks("own-learner.md", "python")[0].replace("DoubleQ", name)
    if injected_code:
        code = code.replace("truncated):\n", f"truncated):\n        {injected_code}\n")
    (path := directory / f"{name.lower()}.py").write_text(code, encoding="utf-8")
    return path
