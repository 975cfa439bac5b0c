import json
from pathlib import Path

import pytest

from vicinal import Collection
from vicinal.matching import Matcher

ANIMALS = ["cat", "dog", "owl", "fox", "hen", "pig"]
PAIRS = [(f"the {a}", f"a {b}", int(a == b)) for a in ANIMALS for b in ANIMALS]


@pytest.fixture
def pairs():
    Path("pairs.csv").write_text(
        "\n".join(",".join(map(str, row)) for row in [("a", "b", "label"), *PAIRS])
    )
    return "pairs.csv"


def test_index_search_and_rerank(vicinal, english, sample):
    assert vicinal("index", "docs", sample / "en", "--semantic", "all-MiniLM-L6-v2").status == 0
    assert vicinal("index", "docs", sample / "en", "--semantic", "English").status == 0
    assert vicinal("info", "docs", "--json").rows()[0]["semantic"] == english.name
    for extra in ([], ["--rerank", "english"], ["--semantic", "english"]):
        hits = vicinal("search", "docs", "spiny mammal", "--json", *extra).rows()
        assert hits[0]["id"].endswith("hedgehogs.md")
    assert "other settings" in vicinal("search", "docs", "owl", "--semantic", "lsi").err


def test_index_finishes_what_was_left_pending(vicinal, tiny, sample, monkeypatch):
    monkeypatch.setattr("vicinal.collection.supplying.AT_ONCE", 1)
    Collection.create("docs", semantic=tiny / "encoder").add("an old owl", wait=False)
    assert "to encode   1 passage" in vicinal("info", "docs").out
    assert "Keyword search works meanwhile" in vicinal("index", "docs", sample / "en").err
    assert vicinal("info", "docs", "--json").rows()[0]["pending"] == 0


def test_match_scores_two_texts_or_a_table(vicinal, tiny, pairs):
    model = tiny / "encoder"
    assert vicinal("match", "owl\x1b[2J", "owl\x1b[2J", "--model", model).out.startswith(
        " 1.0000  owl\ufffd"
    )
    done = vicinal("match", pairs, "--model", model, "--by", "euclidean", "--json")
    expected = Matcher(model, "euclidean").score(pair[:2] for pair in PAIRS)
    assert [row["score"] for row in done.rows()] == expected.tolist()
    assert "ROC AUC against the labels" in done.err


def test_match_finds_duplicates_in_lines_and_in_a_collection(vicinal, tiny):
    Path("lines.txt").write_text("the red fox\n\nan owl sings\nThe  red fox\n")
    options = "--duplicates", "--threshold", "0.999", "--json"
    (row,) = vicinal("match", "lines.txt", "--model", tiny / "encoder", *options).rows()
    assert (row["id"], row["original"]) == ("line 4", "line 1")
    docs = Collection.create("docs", semantic=tiny / "encoder")
    docs.add({"id": i, "text": text} for i, text in enumerate(["a cat", "old owl", "A cat"]))
    assert "2  repeats  0" in vicinal("match", "docs", *options[:-1]).out


@pytest.mark.parametrize(
    ("method", "data", "options", "measure"),
    [
        ("pairs", "pairs.csv", ["--layer", "--dev", "pairs.csv"], "ROC AUC"),
        ("triplets", "beir", [], "accuracy"),
        ("contrastive", "beir/corpus.jsonl", ["--synonyms", "synonyms.txt"], "MRR"),
    ],
)
def test_train(vicinal, tiny, pairs, method, data, options, measure):
    Path("synonyms.txt").write_text("cat, dog")
    Path("beir").mkdir()
    rows = [json.dumps({"_id": str(i), "text": f"{a} {b}"}) for i, (a, b, _) in enumerate(PAIRS)]
    for name in ("corpus", "queries"):
        Path(f"beir/{name}.jsonl").write_text("\n".join(rows))
    Path("beir/qrels-train.tsv").write_text("\n".join(f"{i}\t{i}\t1" for i in range(len(rows))))
    done = vicinal("train", method, data, "out", "--model", tiny / "encoder", "--json", *options)
    assert done.rows()[0]["measure"] == measure
    assert vicinal("search", "beir/corpus.jsonl", "owl", "--semantic", "out", "--json").rows()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "magic", "pairs.csv", "out"], "METHOD must be one of"),
        (["train", "triplets", "pairs.csv", "out"], "must have 3 columns"),
        (["train", "triplets", "pairs.csv", "out", "--layer"], "--layer is only for"),
        (["match", "absent.csv"], "absent.csv"),
        (["match", "a", "b", "--duplicates"], "takes one path"),
        (["index", "docs", "pairs.csv", "--semantic", "lis"], "semantic must be lsi"),
    ],
)
def test_bad_input_names_the_cause(vicinal, pairs, arguments, cause):
    done = vicinal(*arguments)
    assert (done.status, cause in done.err) == (1, True)


def test_a_copy_of_a_file_is_a_duplicate_whatever_its_name(vicinal, tiny):
    Path("notes").mkdir()
    for name in ("a.txt", "the old red fox runs.txt"):
        Path("notes", name).write_text("an owl")
    vicinal("index", "docs", "notes", "--semantic", tiny / "encoder")
    assert len(vicinal("match", "docs", "--duplicates", "--threshold", 1, "--json").rows()) == 1
