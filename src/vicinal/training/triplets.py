"""Training on triplets of a query, a passage that answers it, and one that does not."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import normalize

from vicinal.collection import Collection
from vicinal.errors import InputError, iterable, positive, strings
from vicinal.kernels.distances import unit_rows
from vicinal.matching.pairs import ANY_LANGUAGE
from vicinal.neural import Encoder
from vicinal.neural.tokenising import head_of
from vicinal.store.folders import PathLike
from vicinal.training import models
from vicinal.training.loop import Schedule, fit
from vicinal.training.runs import Report, hold_out, running

Triplet = tuple[str, str, str]

MARGIN = 0.1

_HARD = 30  # the hits that negatives are drawn from


def train_triplets(
    triplets: Iterable[Triplet],
    output: PathLike,
    model: PathLike = ANY_LANGUAGE,
    *,
    dev: Iterable[Triplet] | None = None,
    schedule: Schedule | None = None,
) -> Report:
    """Bring each query nearer to its positive than to its negative, by `MARGIN` of cosine."""
    schedule, train = (schedule or Schedule()).checked(), _checked("triplets", triplets)
    if dev is None:
        train, held = hold_out(train, schedule.seed, lambda triplet: triplet[0])
    else:
        held = _checked("dev", dev)
    with running(output, schedule, len(train), len(held)) as report:
        encoder = Encoder(model)
        report.measure, report.before = "accuracy", _accuracy(encoder, held)
        network = models.load_encoder(encoder, schedule.device)

        def loss_of(batch: list[Triplet]) -> torch.Tensor:
            queries, positives, negatives = zip(*batch, strict=True)
            passages = models.forward(network, positives + negatives, encoder.prefixes.passage)
            return triplet_loss(
                models.forward(network, queries, encoder.prefixes.query), *passages.chunk(2)
            )

        fit(network, train, loss_of, schedule)
        models.save(network, report.output, lambda _: None)
        report.after = _accuracy(Encoder(report.output), held)
    return report


def triplet_loss(
    anchors: torch.Tensor, positives: torch.Tensor, negatives: torch.Tensor
) -> torch.Tensor:
    gaps = (normalize(anchors) * (normalize(negatives) - normalize(positives))).sum(1)
    return (gaps + MARGIN).relu().mean()


def mine_triplets(
    collection: Collection,
    queries: Mapping[str, str],
    judgements: Mapping[str, Mapping[str, int]],
    per_query: int = 2,
    seed: int = 0,
) -> list[Triplet]:
    """The negatives are hard ones: the collection's own first hits that are not judged relevant.

    `judgements` has the grade of each document, by query. The best grades become the positives.
    """
    per_query, drawer, triplets = positive("per_query", per_query), random.Random(seed), []
    judged = [query for query in queries if query in judgements]
    results = collection.search_many([queries[query] for query in judged], _HARD + per_query)
    for query, hits in zip(judged, results, strict=True):
        text, grades = queries[query], judgements[query]
        relevant = [id_ for id_, grade in grades.items() if grade > 0 and id_ in collection]
        relevant.sort(key=lambda id_: (-grades[id_], drawer.random()))
        others = [hit for hit in hits if grades.get(hit.id, 0) <= 0] if relevant else []
        for turn, hit in enumerate(drawer.sample(others, min(per_query, len(others)))):
            good = _best_passage(collection, text, relevant[turn % len(relevant)])
            if good != (bad := head_of(hit.title) + hit.passage.text):
                triplets.append((text, good, bad))
    return triplets


def _best_passage(collection: Collection, query: str, id_: str) -> str:
    document = collection.get(id_)
    assert document
    passages = document.passages
    passage = passages[0] if len(passages) == 1 else collection.explain(query, id_).passage
    return head_of(document.title) + passage.text


def _checked(name: str, given: Any) -> list[Triplet]:
    rows = [strings(f"{name}[{i}]", row) for i, row in enumerate(iterable(name, given))]
    for place, row in enumerate(rows):
        if len(row) != 3:
            raise InputError(f"{name}[{place}] must be three strings, not {len(row)}")
    return [(query, good, bad) for query, good, bad in rows]


def _accuracy(encoder: Encoder, triplets: Sequence[Triplet]) -> float:
    roles = zip(zip(*triplets, strict=True), ("query", "passage", "passage"), strict=True)
    queries, positives, negatives = (unit_rows(encoder.encode(*each)) for each in roles)
    return float(((queries * (positives - negatives)).sum(axis=1) > 0).mean())
