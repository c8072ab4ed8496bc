"""The exception type for user-facing errors."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class InputError(ValueError):
    """Invalid user input. The message is one line, and names the cause."""

    def __str__(self) -> str:
        """Escape control characters, so that quoted input cannot add lines or terminal codes."""
        return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], super().__str__())


def create_unknown_name_error(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a `name` of `kind` that is not in `known`, with the closest match."""
    names = {known_name.lower(): known_name for known_name in known}
    nearest = get_close_matches(name.lower(), names, n=1)
    hint = "see `mazebench list`" if len(names) > 20 else f"choose from {', '.join(names.values())}"
    hint = f'did you mean "{names[nearest[0]]}"?' if nearest else hint
    return InputError(f'unknown {kind} "{name}": {hint}')
