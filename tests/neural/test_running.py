import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vicinal import VicinalError
from vicinal.neural import Encoder, Reranker, tokenising
from vicinal.neural.tokenising import Tokeniser

ANIMALS = ["cat", "dog", "owl", "fox", "hen", "pig", "cow", "bee"]
sentences = st.lists(st.sampled_from(ANIMALS), max_size=150).map(" ".join)


@pytest.fixture(scope="module")
def tokeniser(tiny):
    return Tokeniser(tiny / "encoder/tokenizer.json", 32, False)


def test_a_vector_does_not_depend_on_its_batch_or_threads(english):
    texts = [
        f"{a} and {b}{' too' * (len(a + b) + i % 3)}"
        for a in ANIMALS
        for i, b in enumerate(ANIMALS)
    ]
    alone = np.array([english.encode(text, threads=1) for text in texts])
    assert np.array_equal(english.encode(texts, threads=2), alone)
    assert english.encode([]).shape == (0, 384)


@given(sentences, sentences)
def test_windows_fit_and_cover_every_token_in_order(tokeniser, title, text):
    whole = np.concatenate(tokeniser._ids([title, text])).tolist()
    rows = [row.ids[1:-1].tolist() for row in tokeniser.windows([f"{title} "], [text])[0]]
    assert {len(row) for row in rows} == {len(rows[0])}
    assert len(rows[0]) <= 30
    if len(whole) <= 30:
        assert rows == [whole]
        return
    kept = min(len(title.split()), 7)
    head, rest, size = whole[:kept], whole[kept:], len(rows[0]) - kept
    starts = [n * (len(rest) - size) // (len(rows) - 1) for n in range(len(rows))]
    assert rows == [head + rest[start : start + size] for start in starts]
    assert max(np.diff(starts)) < size


@given(st.lists(sentences, max_size=4))
def test_tokenising_in_pieces_changes_nothing(tokeniser, texts):
    expected = [ids.tolist() for ids in tokeniser._ids(texts)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokenising, "_PIECE", 13)
        assert [ids.tolist() for ids in tokeniser._ids(texts)] == expected


def test_a_long_string_with_no_spaces_is_tokenised_in_small_pieces(tiny):
    encoder, text = Encoder(tiny / "encoder"), "x" * 5_000_000
    tracemalloc.start()
    vectors = encoder.encode([text], whole=True), encoder.encode([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * len(text)
    assert np.isfinite(vectors).all()
    assert max(len(piece) for _, piece in tokenising._numbered_pieces([text])) <= 1 << 14


def test_the_end_of_a_long_text_counts_only_when_asked(tiny):
    encoder, reranker = Encoder(tiny / "encoder"), Reranker(tiny / "reranker")
    texts = ["cat " * 60 + end * 20 for end in ("dog ", "owl ")]
    assert np.array_equal(*encoder.encode(texts))
    assert not np.allclose(*encoder.encode(texts, whole=True))
    pairs = [("cat", text) for text in ("cat " * 60 + f"{end} " * 30 for end in ANIMALS)]
    assert len(set(reranker.score(pairs))) == 1 < len(set(reranker.score(pairs, whole=True)))


def test_marks_and_broken_characters_are_only_text(tokeniser):
    (row,) = tokeniser.cut(["cat [SEP] \ud800 dog"])
    assert row.ids.tolist().count(row.ids[-1]) == 1


def test_prefixes(altered):
    model = altered(
        {"config_sentence_transformers.json": {"prompts": {"query": "cat ", "passage": "dog "}}}
    )
    encoder, own = Encoder(model), Encoder(model, query_prefix="hen ")
    assert np.array_equal(encoder.encode("owl", "query"), encoder.encode("cat owl"))
    assert np.array_equal(encoder.encode("owl", "passage", whole=True), encoder.encode("dog owl"))
    assert np.array_equal(own.encode("owl", "query"), encoder.encode("hen owl"))
    assert Encoder(altered({}, to="e5-small-v2")).prefixes == ("query: ", "passage: ", "query: ")


def test_a_model_that_8_bits_spoil_runs_in_full_precision(altered, monkeypatch):
    monkeypatch.setattr("vicinal.neural.network._MOST_ERROR", 1e-4)
    assert Encoder(altered({})).precision == "float32"


MODULE = {"idx": 2, "name": "2", "path": "2_More"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"modules.json": [MODULE | {"type": "sentence_transformers.models.LSTM"}]}, "its LSTM"),
        ({"modules.json": [MODULE | {"type": "custom.Module"}]}, "code of its own"),
        ({"modules.json": [{"path": "../x", "type": "sentence_transformers.Dense"}]}, "foreign"),
        ({"modules.json": [{}]}, "not readable"),
        ({"1_Pooling/config.json": {"pooling_mode": "median"}}, "cannot pool by median"),
        (
            {
                "1_Pooling/config.json": {"include_prompt": False},
                "config_sentence_transformers.json": {"prompts": {"query": "cat "}},
            },
            "prompt out of the pooling",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused(altered, changes, cause):
    with pytest.raises(VicinalError, match=cause):
        Encoder(altered(changes))


def test_remote_code_is_never_run(altered):
    model = altered({"config.json": {"auto_map": {"AutoModel": "own.Model"}}}, "bare")
    (model / "own.py").write_text("open('ran', 'w')")
    with pytest.raises(VicinalError, match="code of its own"):
        Encoder(model)
    assert not Path("ran").exists()


def test_a_missing_extra_is_named(altered, monkeypatch):
    model = altered({"config.json": {"changed": True}}, "bare")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(VicinalError, match=r'no ONNX file.*pip install "vicinal\[train\]"'):
        Encoder(model)


def test_damaged_weights_are_named(tiny):
    shutil.copytree(tiny / "encoder", "cut")
    Path("cut/onnx/model.onnx").write_bytes(b"no graph")
    with pytest.raises(VicinalError, match="cut: it could not be prepared"):
        Encoder("cut")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tiny: Encoder(tiny / "reranker"), "use it to rerank"),
        (lambda tiny: Reranker(tiny / "encoder"), "no cross-encoder"),
        (lambda tiny: Encoder(tiny / "absent"), "it is no folder"),
        (lambda tiny: Encoder(tiny), "no weights"),
        (lambda tiny: Encoder(7), "hub name or a folder"),
        (lambda tiny: Encoder(tiny / "encoder", precision="half"), "precision must be"),
        (lambda tiny: Encoder(tiny / "encoder").encode(["a", None]), r"texts\[1\] must be"),
        (lambda tiny: Encoder(tiny / "encoder").encode("a", "title"), "role must be"),
        (lambda tiny: Reranker(tiny / "reranker").score(["ab"]), r"pairs\[0\] must be"),
        (lambda tiny: Reranker(tiny / "reranker").score([("a",)]), "two strings"),
    ],
)
def test_bad_input_names_the_cause(tiny, call, cause):
    with pytest.raises(VicinalError, match=cause):
        call(tiny)
