"""Rows whose names or values could be taken for something else."""

import json
from pathlib import Path

import pytest

from vicinal.readers import Options, Reading, read_documents


def read(name, content, **options):
    problems = []
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = Reading(Path(name), "f", Options(**options).checked(), None, problems.append)
    return [document for _, document in read_documents(reading)], list(map(str, problems))


def test_a_renamed_column_takes_a_free_name():
    (row,), _ = read("a.csv", "body,text_,text\nowls hunt,first,second", text_field="body")
    assert row == {"id": "f:1", "text": "owls hunt", "text_": "first", "text__": "second"}


@pytest.mark.parametrize("step", [1, -1])
def test_each_row_shows_whether_its_passages_are_such(step):
    rows = [{"text": "a b", "passages": "many"}, {"text": "a b", "passages": ["a", "b"]}]
    found, _ = read("a.jsonl", "\n".join(map(json.dumps, rows[::step])))
    assert [row.get("passages_") or row["passages"] for row in found[::step]] == [
        "many",
        ["a", "b"],
    ]
    assert ["passages" in row for row in found[::step]] == [False, True]


def test_part_numbers_stay_text_and_an_id_of_nan_is_none():
    found, _ = read("a.csv", "text,part,size\nan owl,12E-34,1.5E+03\na fox,45E+11,2E-01")
    assert [(row["part"], row["size"]) for row in found] == [("12E-34", 1500), ("45E+11", 0.2)]
    found, _ = read("a.jsonl", '{"id": NaN, "text": "a"}\n' * 2)
    assert [row["id"] for row in found] == ["f:1", "f:2"]


def test_a_damaged_line_far_into_json_lines_spoils_only_itself():
    line = b'{"text": "%s"}\n' % (b"owl " * 25_000)
    found, problems = read("a.jsonl", line * 90 + b'{"text": "caf\xe9"}\n' + line * 2)
    assert len(found) == 92
    assert [problem.partition(":")[0] for problem in problems] == ["a.jsonl, line 91"]
