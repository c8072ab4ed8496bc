import pytest

import mazebench
from mazebench import Demonstration, InputError
from mazebench.io.demonstration_jsonl import read_demonstrations, write_demonstrations


def test_demonstrations_round_trip(tmp_path):
    demos = [
        demo.replace_fields(rank=1, by="é\u2028<b>") for demo in mazebench.demonstrate("icy-bridge")
    ]
    write_demonstrations(demos, tmp_path / "d.jsonl")
    assert list(read_demonstrations(tmp_path / "d.jsonl")) == demos


def test_bom_title_and_loose_formatting_are_accepted(tmp_path):
    text = '\ufeffMy walks\r\n\r\n {"Seed": 3, "ACTIONS": [2, 1]}, \r\n\r\n{"actions": [0]}\r\n```'
    (path := tmp_path / "d.jsonl").write_bytes(text.encode())
    expected = Demonstration(seed=3, actions=(2, 1)), Demonstration(actions=(0,))
    assert read_demonstrations(path) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"actions": [1]}\n{"actions": [7]}', "line 2: actions.0: should be less than 7"),
        ('{"actions": [1]}\n{"actions": [1', "line 2: not one JSON object"),
        ('{"actions": [1], "rnak": 1}', 'did you mean "rank"'),
        ('{"actions": [1], "rank": 1}\n{"actions": [1]}', "line 2: no rank"),
        ('[1, 1]\n{"actions": [1]}', "line 1: not one JSON object"),
        ('{"seed": 1}', "actions: Field required"),
        ("\n", "must hold 1 to"),
    ],
)
def test_invalid_line_error_names_line(text, message, tmp_path):
    (path := tmp_path / "d.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_demonstrations(path)


def test_a_source_is_read_in_any_letter_case(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"actions": [5], "Source": " Scripted", "stage": 2}')
    assert read_demonstrations(path) == (Demonstration(actions=(5,), source="scripted", stage=2),)
