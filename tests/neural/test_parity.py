"""Sentence-transformers is the oracle."""

import sys

import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from vicinal.neural import Encoder, Reranker
from vicinal.neural.exporting import quietly

TEXTS = [
    "the red fox runs",
    "an OLD owl sleeps",
    "",
    " Ежи  спят\nвсю зиму. ",
    "刺猬冬天睡觉",
    "Ježci spí celou zimu",
    "the cat eats and the dog sings, " * 100,
]
PAIRS = [*zip(TEXTS, TEXTS[::-1], strict=True), (TEXTS[-1], TEXTS[-1][:2000]), (TEXTS[-1],) * 2]


def cosines(left, right):
    return (left * right).sum(1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)


def theirs(model, **settings):
    with quietly():
        return SentenceTransformer(str(model), device="cpu").encode(TEXTS, **settings)


@pytest.mark.parametrize(
    ("name", "role", "prompt"),
    [("all-MiniLM-L6-v2", "plain", ""), ("intfloat/e5-small-v2", "passage", "passage: ")],
)
def test_real_encoders(english, name, role, prompt):
    exact, usual = Encoder(name, precision="float32"), Encoder(name)
    expected = theirs(exact.name, prompt=prompt)
    np.testing.assert_allclose(exact.encode(TEXTS, role), expected, atol=1e-5)
    assert usual.precision == "int8"
    assert cosines(usual.encode(TEXTS, role), expected).min() > 0.98


def test_a_graph_from_the_hub_needs_no_pytorch(english, monkeypatch, tmp_path):
    monkeypatch.setattr("vicinal.neural.preparing.folder_for", lambda _: tmp_path / "prepared")
    monkeypatch.setitem(sys.modules, "torch", None)
    shipped = Encoder("Xenova/all-MiniLM-L6-v2").encode(TEXTS[:-1])
    assert cosines(shipped, english.encode(TEXTS[:-1])).min() > 0.99


def test_real_reranker(english):
    with quietly():
        expected = CrossEncoder(Reranker().name, device="cpu").predict(PAIRS)
    np.testing.assert_allclose(Reranker(precision="float32").score(PAIRS), expected, atol=1e-3)
    np.testing.assert_allclose(Reranker().score(PAIRS), expected, atol=0.5)


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {"1_Pooling/config.json": {"pooling_mode": mode}}
            for mode in modules.Pooling.POOLING_MODES
        ),
        {"1_Pooling/config.json": {"pooling_mode": ["max", "cls"]}},
        {"sentence_bert_config.json": {"max_seq_length": 16}},
        {"config_sentence_transformers.json": {"truncate_dim": 8}},
        {
            "config_sentence_transformers.json": {
                "prompts": {"any": "cat: "},
                "default_prompt_name": "any",
            }
        },
    ],
    ids=str,
)
def test_a_configuration_is_honoured(altered, changes):
    model = altered(changes)
    ours = Encoder(model, precision="float32").encode(TEXTS)
    np.testing.assert_allclose(ours, theirs(model), atol=1e-4)


def test_older_pooling_flags(altered):
    model = altered({})
    flags = '"pooling_mode_mean_tokens": true, "pooling_mode_cls_token": true'
    (model / "1_Pooling/config.json").write_text(f'{{"word_embedding_dimension": 32, {flags}}}')
    ours = Encoder(model, precision="float32").encode(TEXTS)
    np.testing.assert_allclose(ours, theirs(model), atol=1e-4)


def test_dense_layers_and_a_model_that_must_be_exported(tiny):
    with quietly():
        model = SentenceTransformer(str(tiny / "bare"), device="cpu")
        model.append(modules.Dense(32, 12, activation_function=torch.nn.Tanh()))
        model.append(modules.Normalize())
        model.save("dense", create_model_card=False)
    ours = Encoder("dense", precision="float32").encode(TEXTS)
    np.testing.assert_allclose(ours, theirs("dense"), atol=1e-4)


def test_a_new_reranker_gives_probabilities(tiny):
    with quietly():
        expected = CrossEncoder(str(tiny / "reranker"), device="cpu").predict(PAIRS[:-2])
    ours = Reranker(tiny / "reranker", precision="float32").score(PAIRS[:-2])
    np.testing.assert_allclose(ours, expected, atol=1e-5)
