"""Split a maze's text into grid lines, rule lines and timed changes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from mazebench.core.errors import InputError, create_unknown_name_error
from mazebench.io.filesystem import add_error_context
from mazebench.io.mazes.legends import load_legends
from mazebench.io.mazes.rows import Line, create_line_error
from mazebench.worlds.rules import Rules
from mazebench.worlds.tiles import COLOURS

MAX_RULE_LENGTH = 200  # characters, except in a list of coloured cells
NAME_SIMILARITY = 0.8
_TYPOGRAPHY = {
    "\xa0": " ",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "\ufe0f": "",
    "\u200b": "",
    "\ufeff": "",
}
_LETTER = re.compile(r"[^\W\d_]")
_MARKUP = re.compile(r'\s*(```|"?sep=)')
_NUMBER = r"[-+−]?(?:\d[\d.,/]*|\.\d+)(?:e[-+]?\d+)? ?%?"
_FRACTION = r"[-−].*|0?[.,]\d.*|.*[%/].*"
_PAIR = re.compile(
    r"(?P<name>[^\W\d_][\w -]{0,60}?)(?P<separator>\s*[=:,;\t][=:,;\s]*| +(?=[-+−.(\d]|\S+$))"
    r"(?P<value>.*)"
)
_TIMED_CHANGE = re.compile(r"at[\s,;]+step[\s,;:=]+(\d[\d,]{0,20}):?", re.IGNORECASE)
# The value of `name = ...` opens a grid: a literal, an array constructor or a multi-line string.
_GRID_VALUE = re.compile(r"=\s*(\[\s*([\[\"']|$)|[\w.]+\(|r?\"{3}|r?'{3})")
_SEQUENCE_VALUE = re.compile(r"=\s*[\[({]")
_DTYPE = re.compile(r"\s*dtype=")


@dataclass(frozen=True)
class ColourLine:
    step: int
    line_number: int
    colour: str
    cells: str


@dataclass
class Sections:
    """`grids` maps the step of each timed change, and 0, to its lines, titles included."""

    grids: dict[int, list[Line]] = field(default_factory=lambda: {0: []})
    rules: dict[str, str] = field(default_factory=dict)
    colours: list[ColourLine] = field(default_factory=list)
    rule_lines: set[int] = field(default_factory=set)

    @property
    def needs_native_symbols(self) -> bool:
        """Whether it uses a feature that only mazebench's own symbols support."""
        is_heading = Rules.from_values(self.rules).moves == "heading"
        return is_heading or bool(self.colours) or len(self.grids) > 1


def split_sections(text: str) -> Sections:
    """Return the sections of `text`; raise InputError for a line that is in none and is no note."""
    for character, replacement in _TYPOGRAPHY.items():
        text = text.replace(character, replacement)
    sections, step = Sections(), 0
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line or _MARKUP.match(line):
            continue
        content = line.replace('"', "").strip(",; \t")
        if not _LETTER.search(content):
            sections.grids[step].append((line_number, line))
        elif change := _TIMED_CHANGE.fullmatch(content):
            if (step := int(change[1].replace(",", ""))) in sections.grids:
                raise InputError(f"line {line_number}: there already is a grid for step {step}")
            sections.grids[step] = []
        elif rule := _match_rule(line, content):
            with add_error_context(f"line {line_number}"):
                _add_rule(sections, step, line_number, *rule)
        elif len(content) <= MAX_RULE_LENGTH and _mentions_rule(content):
            raise create_line_error(
                (line_number, line),
                'mentions a rule; write the rule on its own line, as in "slip = 0.2", or delete it',
            )
        elif not _is_note(content):
            sections.grids[step].append((line_number, line))
    return sections


def apply_rules(defaults: Rules, values: Mapping[str, str]) -> Rules:
    """Return `defaults` with `values` set; reject a value that the resulting rules ignore."""
    rules = Rules.from_values(defaults.model_dump(exclude_defaults=True) | dict(values))
    for name in values:
        if not rules.is_active(name) and getattr(rules, name) != Rules.model_fields[name].default:
            raise InputError(f"{name} has no meaning where moves = {rules.moves}")
    return rules


def _compile_embedded_rule() -> re.Pattern[str]:
    numeric_names = [name for name in Rules.model_fields if not Rules.get_choices(name)]
    names = "|".join([*numeric_names, *load_legends()["text"]["rule_synonyms"]])
    choices = (
        rf"{name}\W{{1,4}}{value}"
        for name in Rules.model_fields
        for value in Rules.get_choices(name)
    )
    pattern = (
        rf"\b(?:(?:{names})(?:\W{{1,4}}(?:is|of|to|probability))?\W{{1,5}}\d|{'|'.join(choices)})"
    )
    return re.compile(pattern.replace("_", "[ _-]"), re.IGNORECASE)


_EMBEDDED_RULE = _compile_embedded_rule()


def _mentions_rule(content: str) -> bool:
    """Whether a title, a note, a comment or a row has a rule inside it."""
    comment = re.fullmatch(r"(?:#+|//|%|[-*]) +(.*)", content)
    return bool(_EMBEDDED_RULE.search(content) or (comment and _match_rule(comment[1], comment[1])))


def _is_note(content: str) -> bool:
    """Whether `content` is a note label, a colon, and then nothing or words that are no grid."""
    label, colon, text = content.partition(":")
    is_label = bool(colon) and label.strip().lower() in load_legends()["text"]["note_labels"]
    return is_label and not re.search(r"[\[{]|[#.01]{5}", text)


def _match_rule(line: str, content: str) -> tuple[str, str] | None:
    """Return the name and value of a line that has the form of a rule, known or not."""
    if not content[:1].isalpha() or _is_note(content) or _DTYPE.match(content):
        return None
    if not (pair := _PAIR.match(re.split(r"\s#\s+\w\w", content, maxsplit=1)[0].rstrip())):
        return None
    name = re.sub("[ -]+", "_", pair["name"].strip().lower())
    separator, value = pair["separator"].strip(" "), pair["value"].strip("' ")
    if (colour := name.replace("gray", "grey")) in COLOURS:
        return (colour, value) if "=" in separator or re.match(r"\(?\d", value) else None
    if len(content) > MAX_RULE_LENGTH or _GRID_VALUE.search(line):
        return None
    return (name, value) if _has_rule_form(name, separator, value, line) else None


def _has_rule_form(name: str, separator: str, value: str, line: str) -> bool:
    is_number = bool(re.fullmatch(_NUMBER, value, re.IGNORECASE))
    is_flag = value.lower() in ("true", "false", "yes", "no", "on", "off")
    is_assignment = separator in ("=", ":", ":=")
    if name in Rules.model_fields:
        return is_assignment or is_number or not re.search(r"[\s,;]", value)
    if _is_rule_name(name) and is_assignment:
        return True
    if separator == "=":
        return is_number or (
            len(name) > 1 and value[:1].isalnum() and not _SEQUENCE_VALUE.search(line)
        )
    if separator == ":":
        return len(name) > 1 and (is_number or is_flag)
    if not is_number or len(set(name) - {"_"}) < 3 or min(map(len, name.split("_"))) < 2:
        return False  # a row of a table
    if separator and len(re.findall("[,;\t]", value)) > (separator != ","):
        return False
    return bool(separator or _is_rule_name(name) or re.fullmatch(_FRACTION, value))


def _is_rule_name(name: str) -> bool:
    """Whether `name` resembles a rule's name, or contains a word that settings are named with."""
    vocabulary = load_legends()["text"]
    names = [*Rules.model_fields, *vocabulary["rule_synonyms"]]
    has_keyword = not set(name.split("_")).isdisjoint(vocabulary["rule_keywords"])
    return has_keyword or bool(get_close_matches(name, names, cutoff=NAME_SIMILARITY))


def _add_rule(sections: Sections, step: int, line_number: int, name: str, value: str) -> None:
    sections.rule_lines.add(line_number)
    if name in COLOURS:
        sections.colours.append(ColourLine(step, line_number, name, value))
        return
    if name in sections.rules:
        raise InputError(f"{name} is given twice")
    if name not in Rules.model_fields:
        raise _create_unknown_rule_error(name)
    sections.rules[name] = value
    Rules.from_values(sections.rules)


def _create_unknown_rule_error(name: str) -> InputError:
    if synonym := load_legends()["text"]["rule_synonyms"].get(name):
        return InputError(f'unknown setting "{name}": did you mean "{synonym}"?')
    if name in ("start", "goal", "end", "exit"):
        return InputError(
            f'unknown setting "{name}": delete the line, and mark the cell with S or G '
            "or pass --start and --goal"
        )
    return create_unknown_name_error("setting", name, Rules.model_fields)
