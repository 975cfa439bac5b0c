"""Training on labelled pairs: a bi-encoder, with or without a layer over it, or a cross-encoder."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, normalize

from vicinal.errors import InputError, describe, iterable, number, string_pairs
from vicinal.matching import Matcher, agreement
from vicinal.matching.pairs import ANY_LANGUAGE
from vicinal.neural import Encoder
from vicinal.neural.fetching import RERANKERS, locate
from vicinal.neural.pair_layer import PairLayer
from vicinal.store.folders import PathLike
from vicinal.training import models
from vicinal.training.loop import Schedule, fit
from vicinal.training.runs import Report, hold_out, running

#: Two texts, and how well they match: 1 or 0, or a grade on any scale.
Pair = tuple[str, str, float]

_STEEPNESS = 6  # of a new layer, in logits for the distance between unrelated texts


def train_pairs(
    pairs: Iterable[Pair],
    output: PathLike,
    model: PathLike = ANY_LANGUAGE,
    *,
    layer: bool = False,
    dev: Iterable[Pair] | None = None,
    schedule: Schedule | None = None,
) -> Report:
    """Make a bi-encoder's cosines follow the labels; or else a new `layer` over u, v, |u − v|."""
    schedule = (schedule or Schedule()).checked()
    train, held = _split(pairs, dev, schedule.seed)
    with running(output, schedule, len(train), len(held)) as report:
        encoder = Encoder(model)
        report.measure, report.before = score_pairs(model, held)
        network = models.load_encoder(encoder, schedule.device)
        head = _Layer(encoder.dimensions).to(network.device)

        def loss_of(batch: list[Pair]) -> torch.Tensor:
            firsts, seconds, labels = zip(*batch, strict=True)
            vectors = models.forward(network, firsts + seconds, encoder.prefixes.plain)
            (u, v), wanted = normalize(vectors).chunk(2), vectors.new_tensor(labels)
            if layer:
                return binary_cross_entropy_with_logits(head(u, v), wanted)
            return mse_loss((u * v).sum(1), wanted)

        fit(network, train, loss_of, schedule, list(head.parameters()) if layer else ())
        models.save(network, report.output, head.trained().save if layer else lambda _: None)
        report.after = score_pairs(report.output, held)[1]
    return report


def train_cross_encoder(
    pairs: Iterable[Pair],
    output: PathLike,
    model: PathLike = ANY_LANGUAGE,
    *,
    dev: Iterable[Pair] | None = None,
    schedule: Schedule | None = None,
) -> Report:
    """Teach a model to score both texts together. A bi-encoder's score before is by its cosine."""
    schedule = (schedule or Schedule()).checked()
    train, held = _split(pairs, dev, schedule.seed)
    with running(output, schedule, len(train), len(held)) as report:
        files = locate(model, RERANKERS)
        report.measure, report.before = score_pairs(files.name, held)
        network = models.load_cross_encoder(files, schedule.device)

        def loss_of(batch: list[Pair]) -> torch.Tensor:
            logits = models.forward(network, [pair[:2] for pair in batch]).view(-1)
            return binary_cross_entropy_with_logits(
                logits, logits.new_tensor([p[2] for p in batch])
            )

        named = network.transformers_model.named_parameters()
        fit(network, train, loss_of, schedule, [p for name, p in named if "classifier" in name])
        models.save(network, report.output, lambda _: None)
        report.after = score_pairs(report.output, held)[1]
    return report


def score_pairs(model: PathLike, pairs: Sequence[Pair]) -> tuple[str, float]:
    return agreement(Matcher(model).score([pair[:2] for pair in pairs]), [p[2] for p in pairs])


def checked_pairs(name: str, given: Any) -> list[Pair]:
    """With the labels scaled to run from 0 to 1."""
    rows = [list(iterable(f"{name}[{i}]", row)) for i, row in enumerate(iterable(name, given))]
    for place, row in enumerate(rows):
        if len(row) != 3:
            raise InputError(f"{name}[{place}] must be two texts and a label, not {describe(row)}")
    firsts, seconds = string_pairs(name, [row[:2] for row in rows])
    labels = [number(f"the label of {name}[{i}]", row[2]) for i, row in enumerate(rows)]
    if (low := min(labels, default=0)) == (high := max(labels, default=0)):
        raise InputError(f"{name} must have both matching and other pairs, with different labels")
    return list(zip(firsts, seconds, [(x - low) / (high - low) for x in labels], strict=True))


def _split(pairs: Any, dev: Any, seed: int) -> tuple[list[Pair], list[Pair]]:
    checked = checked_pairs("pairs", pairs)
    if dev is not None:
        return checked, checked_pairs("dev", dev)
    for attempt in range(seed, seed + 100):  # a few held-out pairs may all have one label
        train, held = hold_out(checked, attempt, lambda pair: frozenset(pair[:2]))
        if all(len({pair[2] for pair in side}) > 1 for side in (train, held)):
            return train, held
    raise InputError("too few pairs have a label other than the commonest, so none can be held out")


class _Layer(torch.nn.Module):
    """It starts as a function of the distance, so it knows at once what the encoder knows."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        weights = torch.zeros(3, dimensions)
        weights[2] = -_STEEPNESS / dimensions**0.5
        self.weights = torch.nn.Parameter(weights)
        self.bias = torch.nn.Parameter(torch.tensor([0.7 * _STEEPNESS]))

    def forward(self, u: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return torch.cat([u, v, (u - v).abs()], 1) @ self.weights.view(-1) + self.bias

    def trained(self) -> PairLayer:
        return PairLayer(self.weights.numpy(force=True), self.bias.numpy(force=True))
