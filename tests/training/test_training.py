"""Each method must teach a tiny model of random weights a tiny task."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch

from vicinal import Collection, VicinalError
from vicinal.matching import Matcher
from vicinal.neural import Encoder
from vicinal.training import (
    Schedule,
    mine_triplets,
    train_contrastive,
    train_cross_encoder,
    train_pairs,
    train_triplets,
)
from vicinal.training.editing import Editor
from vicinal.training.triplets import triplet_loss

QUICK = Schedule(epochs=20, learning_rate=5e-3, device="cpu")
KIN = {"cat": "dog", "owl": "hen", "pig": "cow", "bee": "ant"}
TEMPLATES = [
    f"{a} {b} {{}} {c}" for a in ("the", "a") for b in ("red", "old") for c in ("runs", "eats")
]
_draw = random.Random(0).choice
PAIRS = [
    (_draw(TEMPLATES).format(one), _draw(TEMPLATES).format(other), int(other == KIN[one]))
    for one in list(KIN) * 20
    for other in (KIN[one], _draw([kin for kin in KIN.values() if kin != KIN[one]]))
]


@pytest.mark.parametrize("layer", [False, True])
def test_pairs(tiny, layer):
    report = train_pairs(PAIRS, "out", tiny / "encoder", layer=layer, schedule=QUICK)
    assert report.before < 0.8 < 0.95 < report.after
    assert report.trained_on + report.held_out == len(PAIRS)
    assert Matcher("out").by == ("layer" if layer else "cosine")
    docs = Collection.create(semantic="out")
    docs.add({"id": kin, "text": f"a red {kin} runs"} for kin in KIN.values())
    assert docs.search("the old owl eats", 1, "semantic").ids == ["hen"]


def test_cross_encoder(tiny):
    pairs = [(first, second, int("hen" in second)) for first, second, _ in PAIRS]
    report = train_cross_encoder(pairs, "out", tiny / "encoder", schedule=QUICK)
    assert report.before < 0.9 < 0.95 < report.after
    docs = Collection.create()
    docs.add({"id": kin, "text": f"a red {kin} runs"} for kin in KIN.values())
    assert docs.search("the red cat runs", 1, rerank="out").ids == ["hen"]


def test_triplets_and_the_seed(altered):
    model = altered({"config_sentence_transformers.json": {"prompts": {"query": "new "}}})
    triplets = [(a, b, c) for (a, b, _), (_, c, _) in zip(PAIRS[::2], PAIRS[1::2], strict=True)]
    state = torch.get_rng_state()
    for name, seed in (("out", 0), ("same", 0), ("other", 1)):
        report = train_triplets(
            triplets[:60], name, model, dev=triplets[60:], schedule=QUICK._replace(seed=seed)
        )
        assert report.before < 0.8 < report.after
    weights = [Path(name, "model.safetensors").read_bytes() for name in ("out", "same", "other")]
    assert weights[0] == weights[1] != weights[2]
    assert torch.equal(state, torch.get_rng_state())
    assert Encoder("out").prefixes == ("new ", "", "")


def test_the_triplet_loss_has_the_reference_values():
    anchor, one, other = torch.tensor([[[1.0, 0]], [[3, 4]], [[4, 3]]])
    assert triplet_loss(anchor, one, other) == pytest.approx(0.3)
    assert triplet_loss(anchor, other, one) == 0


@pytest.mark.parametrize("by", ["dropout", "rows", "edits"])
def test_contrastive(tiny, by):
    words = [*KIN, *KIN.values(), "fox", "elk", "red", "old"]
    texts = [f"{a} {b} {a} {b} {b} {a} {b} {a}" for a in words for b in words]
    report = train_contrastive(
        texts, "out", tiny / "encoder", by=by, schedule=QUICK._replace(epochs=4)
    )

    def spread(model):
        vectors = Encoder(model).encode(texts)
        return 1 - np.linalg.norm((vectors / np.linalg.norm(vectors, axis=1)[:, None]).mean(0))

    assert spread("out") > 2 * spread(tiny / "encoder")
    assert (report.measure, report.held_out) == ("MRR", 14)


def test_edits_add_stop_words_and_swap_whole_synonyms():
    editor = Editor(["a big cat"], [["big", "Large"], ["猫", "小猫"]], None, 0)
    edits = [editor.edit("big cats bigger").split() for _ in range(50)]
    assert all(len(words) == 4 and words[-1] == "bigger" for words in edits)
    assert {"big", "Large"} <= {word for words in edits for word in words}
    assert any("小" in editor.edit("我有猫") for _ in range(50))
    assert Editor([], [], ["же"], 0).edit("кот") == "же кот"


def test_mined_negatives_are_first_hits_that_are_not_relevant():
    docs = Collection.create()
    docs.add(
        [
            {"id": "good", "title": "T", "passages": ["on bees", "on owls"]},
            {"id": "hard", "text": "owls"},
            "cats",
        ]
    )
    judged = {"q": {"good": 1, "hard": 0, "absent": 2}, "none": {"absent": 1}}
    found = mine_triplets(docs, {"q": "owl", "none": "owl", "unjudged": "cat"}, judged)
    assert found == [("owl", "T on owls", "owls")]


@pytest.mark.parametrize(
    ("pairs", "settings", "cause"),
    [
        (PAIRS[:4], {}, "needs 10 different examples"),
        (PAIRS[::2], {}, "different labels"),
        ([("a", "b")], {}, "two texts and a label"),
        ([("a", "b", "yes")], {}, r"label of pairs\[0\]"),
        (PAIRS, {"epochs": 0}, "epochs must be"),
        (PAIRS, {"device": "abacus"}, "no device 'abacus'"),
    ],
)
def test_bad_input_names_the_cause(tiny, pairs, settings, cause):
    with pytest.raises(VicinalError, match=cause):
        train_pairs(pairs, "out", tiny / "encoder", schedule=Schedule(**settings))
    assert not Path("out").exists()


def test_a_folder_that_is_in_use_is_left_as_it_is(tiny):
    with pytest.raises(VicinalError, match="exists already"):
        train_pairs(PAIRS, tiny / "encoder", tiny / "encoder")
