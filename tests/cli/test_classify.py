import json
from pathlib import Path

import pytest

from vicinal import Collection

ROWS = [
    ("Owls hunt mice", "birds"),
    ("An owl hoots", "birds"),
    ("Bread rises", "food"),
    ("Bake bread", "food"),
]
CSV = "text,label\n" + "\n".join(map(",".join, ROWS))


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, "utf-8")


@pytest.fixture
def model(vicinal):
    write({"clean.csv": CSV})
    assert vicinal("classify", "train", "model", "clean.csv").status == 0
    return "model"


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (
            {
                "data.csv": "Topics\n\nCategory;Text\nbirds;Owls hunt mice\n"
                "Birds ;An owl hoots\n;Stray\nfood;Bread rises\nfood;Bake bread"
            },
            [],
        ),
        (
            {"data.jsonl": "\n".join(json.dumps({"body": t, "subject": c}) for t, c in ROWS)},
            ["--label-field", "subject"],
        ),
        (
            {
                "data/birds/1.txt": "Owls hunt mice",
                "data/birds/2": "An owl hoots",
                "data/food/deep/secret.md": "Bread rises",
                "data/food/more/x.html": "<p>Bake bread",
                "data/README": "Stray",
            },
            [],
        ),
    ],
)
def test_however_the_texts_are_laid_out_the_model_is_the_same(vicinal, model, files, options):
    write(files)
    done = vicinal("classify", "train", "other", next(iter(files)).split("/")[0], *options)
    assert Path("other").read_bytes() == Path(model).read_bytes()
    assert ("Left out 1 text with no label" in done.err) == ("Stray" in str(files))
    assert done.out.startswith("birds  2  owl")


def test_predict(vicinal, model):
    (row,) = vicinal(
        "classify", "predict", model, "--text", "an old owl", "--explain", "--json"
    ).rows()
    assert (row["label"], list(row["terms"]), row["probability"] > 0.5) == ("birds", ["owl"], True)
    write({"new/a.txt": "fresh bread", "new/b.pdf": "no PDF"})
    done = vicinal("classify", "predict", model, "new")
    assert (done.status, done.out.split()[1:], "b.pdf" in done.err) == (3, ["food", "a.txt"], True)


def test_eval(vicinal, model):
    write({"test.csv": "text,label\nowl,BIRDS\nowl,food\nbread,food\nbread,$\\bad$ 茶\x1b"})
    done = vicinal("classify", "eval", model, "test.csv", "--json")
    (found,) = done.rows()
    assert (found["accuracy"], found["macro-F1"]) == (0.5, pytest.approx((2 / 3 + 1 / 2) / 3))
    assert found["confusion"] == [[0, 0, 1], [0, 1, 0], [0, 1, 1]]
    assert "not trained on 1 label" in done.err
    assert Path("confusion.png").read_bytes()[1:4] == b"PNG"
    assert "\x1b" not in vicinal("classify", "eval", model, "test.csv", "--plot", "a.svg").out


def test_stored_labels_filter_a_search_and_outlast_a_sync(vicinal, model):
    write({"notes/a.txt": "a new owl", "notes/b.txt": "new bread"})
    vicinal("index", "docs", "notes")
    (docs := Collection.open("docs")).add(
        {"id": "mine", "text": "new owl", "topic": "pets"}, vectors=[1, 0]
    )
    assert (
        "Labelled 2 documents"
        in vicinal("classify", "predict", model, "docs", "--store", "topic").err
    )
    assert "2 unchanged" in vicinal("index", "docs", "notes").err
    assert docs.search("new", where="topic = birds").ids == ["notes/a.txt"]
    assert [each.metadata["topic"] for each in docs] == ["birds", "food", "pets"]
    vicinal("classify", "predict", model, "docs", "--store", "topic", "--overwrite")
    assert (docs.get("mine").metadata, docs.vector("mine").tolist()) == ({"topic": "birds"}, [1, 0])
    assert vicinal("classify", "eval", model, "docs", "--json").rows()[0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ("text,stars\nan owl,1", ["train", "new", "a.csv"], "and title it has: stars"),
        ("text,label\nan owl,x\nbread,x", ["train", "new", "a.csv"], "two classes or more"),
        ("text,label\nan owl,0.5", ["train", "new", "a.csv"], "must name one class"),
        ("text,label\nan owl,n/a", ["train", "new", "a.csv"], "none of its texts has a label"),
        (CSV, ["train", "model", "a.csv"], "exists already"),
        (CSV, ["train", "new", "absent"], "No such file"),
        (CSV, ["predict", "a.csv", "--text", "owl"], "not saved by vicinal"),
        (CSV, ["predict", "model"], "either DATA or --text"),
        (CSV, ["predict", "model", "a.csv", "--store", "topic"], "needs a collection"),
    ],
)
def test_bad_input_names_the_cause(vicinal, model, content, arguments, cause):
    write({"a.csv": content})
    done = vicinal("classify", *arguments)
    assert (done.status, cause in done.err, Path("new").exists()) == (1, True, False), done.err


@pytest.mark.parametrize(
    ("labels", "where"),
    [
        (("true", "false"), "got = true"),
        (("1", "0"), "got > 0"),
        (("+", "-"), 'got = "+"'),
        (("1.1", "1.2"), 'got = "1.1"'),
    ],
)
def test_stored_labels_keep_their_type_and_owe_nothing_to_a_file_s_name(vicinal, labels, where):
    table = CSV.replace("birds", labels[0]).replace("food", labels[1])
    write({"a.csv": table, "notes/bake bread rises.txt": "an owl", "notes/b.txt": "bread"})
    vicinal("classify", "train", "model", "a.csv")
    vicinal("index", "docs", "notes")
    vicinal("classify", "predict", "model", "docs", "--store", "got")
    assert Collection.open("docs").search("owl bread", where=where).ids == [
        "notes/bake bread rises.txt"
    ]


def test_a_stray_field_does_not_override_the_folders(vicinal, model):
    stray = '{"text": "owl", "category": "night"}'
    write({"all/birds/a.txt": "owl", "all/birds/b.json": stray, "all/food/c.txt": "bread"})
    assert vicinal("classify", "eval", model, "all", "--json").rows()[0]["confusion"] == [
        [2, 0],
        [0, 1],
    ]


def test_a_table_with_no_header_loses_no_row(vicinal, model):
    write({"a.csv": CSV.partition("\n")[2]})
    assert "no header" in vicinal("classify", "predict", model, "a.csv").err
