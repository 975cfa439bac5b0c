import json
from pathlib import Path

import pytest

from vicinal import VicinalError
from vicinal.readers import Options
from vicinal.readers.examples import read_examples
from vicinal.readers.word_lists import read_word_groups

TEXTS = [("ёж спит", "a hedgehog sleeps"), ("owl", "1984")]


def write(name, content):
    Path(name).write_text(content, "utf-8")
    return Path(name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "text_a\ttext_b\tlabel\nёж спит\ta hedgehog sleeps\t4.5\nowl\t1984\t0\n"),
        (
            "a.csv",
            "My pairs\n\nID;Score;Left;Right\n1;4,5;ёж спит;a hedgehog sleeps\n\n2;0;owl;1984",
        ),
        (
            "a.csv",
            "Sentence2,sentence1,note,label\na hedgehog sleeps,ёж спит,by Ann,4.5\n1984,owl,,0",
        ),
        (
            "a.jsonl",
            json.dumps({"query": "ёж спит", "passage": "a hedgehog sleeps", "label": "4.5"})
            + '\n{"label": false, "passage": 1984, "query": "owl"}',
        ),
    ],
)
def test_however_pairs_are_saved_they_are_the_same(name, content):
    assert read_examples(write(name, content), 2) == (TEXTS, [4.5, 0])


def test_columns_can_be_named():
    path = write("a.csv", "x,y,z,same\none,two,three,Yes\nfour,five,six,no")
    found = read_examples(path, 2, Options(["z", "x"]), "same")
    assert found == ([("three", "one"), ("six", "four")], [1, 0])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "x,y,z,label\none,two,three,1", "must have 2 columns of text. It has: x, y, z"),
        ("a.csv", "text_a,text_b,stars\none,two,1", "no label column.*stars"),
        ("a.csv", "text_a,text_b,label\none,two,1\nthree,,0", "line 3: expected 2 texts"),
        ("a.csv", "text_a,text_b,label\none,two,1\nthree,four,", "line 3: a label must be"),
        ("a.csv", "text_a,text_b,label\n", "no rows"),
        ("a.md", "one two", "must be a table"),
    ],
)
def test_a_bad_table_names_the_cause(name, content, cause):
    with pytest.raises(VicinalError, match=cause):
        read_examples(write(name, content), 2, needs_labels=True)


@pytest.mark.parametrize(
    "content", ["big large\ncar auto", "# mine\nbig; large\n\ncar\tauto\nalone"]
)
def test_groups_of_synonyms(content):
    assert read_word_groups(write("a.txt", content)) == [["big", "large"], ["car", "auto"]]
