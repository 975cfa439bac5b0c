"""Training with no labels: a text must pick out a disturbed copy of itself (Gao et al., SimCSE)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from vicinal.errors import InputError, one_of, strings
from vicinal.kernels.distances import unit_rows
from vicinal.matching.pairs import ANY_LANGUAGE
from vicinal.neural import Encoder
from vicinal.store.folders import PathLike
from vicinal.training import models
from vicinal.training.editing import Editor
from vicinal.training.loop import Schedule, fit
from vicinal.training.pairs import Pair, checked_pairs, score_pairs
from vicinal.training.runs import Report, hold_out, running

DISTURBANCES = ("dropout", "rows", "edits")

_TEMPERATURE = 0.05
_DROPPED_ROWS = 0.15


def train_contrastive(
    texts: Iterable[str],
    output: PathLike,
    model: PathLike = ANY_LANGUAGE,
    *,
    by: str = "dropout",
    synonyms: Iterable[Iterable[str]] = (),
    stop_words: Iterable[str] | None = None,
    dev: Iterable[Pair] | None = None,
    schedule: Schedule | None = None,
) -> Report:
    """The copy differs `by` dropout alone, by dropped token rows too, or by edits to its text.

    Edits add `stop_words`, and swap words within each group of `synonyms`. With no labelled `dev`
    pairs, the score is how well the first half of a held-out text finds its second half.
    """
    schedule, by = (schedule or Schedule()).checked(), one_of("by", by, DISTURBANCES)
    train = list(dict.fromkeys(filter(None, map(str.strip, strings("texts", texts)))))
    editor = Editor(train, synonyms, stop_words, schedule.seed)
    if by != "edits" and (editor.has_synonyms or stop_words is not None):
        raise InputError("synonyms and stop words are for training by edits")
    labelled = None if dev is None else checked_pairs("dev", dev)
    train, held = (train, []) if labelled else hold_out(train, schedule.seed, str)

    def score(name: PathLike) -> tuple[str, float]:
        return score_pairs(name, labelled) if labelled else ("MRR", _halves(Encoder(name), held))

    with running(output, schedule, len(train), len(labelled or held)) as report:
        encoder, (report.measure, report.before) = Encoder(model), score(model)
        network, prefix = models.load_encoder(encoder, schedule.device), encoder.prefixes.plain

        def loss_of(batch: list[str]) -> torch.Tensor:
            if by == "rows":
                vectors = models.forward(network, batch, prefix)
                copies = models.forward(network, batch, prefix, _drop_rows)
            else:
                edited = list(map(editor.edit, batch)) if by == "edits" else batch
                vectors, copies = models.forward(network, batch + edited, prefix).chunk(2)
            cosines = normalize(vectors) @ normalize(copies).T
            return cross_entropy(
                cosines / _TEMPERATURE, torch.arange(len(batch), device=cosines.device)
            )

        fit(network, train, loss_of, schedule)
        models.save(network, report.output, lambda _: None)
        report.after = score(report.output)[1]
    return report


def _drop_rows(features: dict[str, Any]) -> None:
    """A token that is masked is neither attended to nor pooled. The first always stays."""
    mask = features["attention_mask"]
    mask[:, 1:] *= torch.rand(mask[:, 1:].shape) >= _DROPPED_ROWS


def _halves(encoder: Encoder, texts: Sequence[str]) -> float:
    cuts = [max(text.rfind(" ", 0, len(text) // 2 + 1), 0) or len(text) // 2 for text in texts]
    halves = [(text[:cut], text[cut:]) for text, cut in zip(texts, cuts, strict=True)]
    firsts, seconds = (unit_rows(encoder.encode(side)) for side in zip(*halves, strict=True))
    cosines = firsts @ seconds.T
    return float(np.mean(1 / (cosines >= cosines.diagonal()[:, None]).sum(axis=1)))
