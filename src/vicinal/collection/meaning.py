"""What a snapshot makes of a query's meaning: its vector, and how much that counts."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vicinal.collection.encoded import Encoded
from vicinal.collection.latent import Latent
from vicinal.collection.snapshot import Snapshot
from vicinal.collection.space import Space
from vicinal.errors import InputError
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.types import F32
from vicinal.postings.plans import Plan
from vicinal.postings.searcher import Searcher
from vicinal.postings.syntax import without_syntax
from vicinal.text.analyzer import PREFIX

if TYPE_CHECKING:
    from vicinal.neural import Encoder

_LATENT_SHARE = 0.45  # of a hybrid score
_ENCODED_SHARE = 0.7
_LONE_CLOSENESS = 0.5  # what the best passage by words is taken to have, if it has no vector


class Meaning:
    def __init__(self, snapshot: Snapshot, searcher: Searcher, space: Space) -> None:
        self._semantics, self._searcher, self.space = snapshot.semantics, searcher, space
        self._card = self._semantics.model if isinstance(self._semantics, Encoded) else None
        self.baseline = self._card.baseline if self._card else 0
        if snapshot.pending:
            logging.getLogger("vicinal").warning(
                "%s passages have no vectors yet, and are found only by their words.",
                f"{snapshot.describe()['pending']:,}",
            )

    def of_queries(
        self, queries: Sequence[str], plans: Sequence[Plan], syntax: bool, threads: int | None
    ) -> F32:
        """Unit vectors; or zeros, for a query that has no words."""
        vectors = np.zeros((len(plans), self.space.dimensions), np.float32)
        worded = [number for number, plan in enumerate(plans) if plan.terms]
        if isinstance(self._semantics, Latent):
            if model := self._semantics.model:
                for number in worded:
                    vectors[number] = model.map_terms(self._spelled_out(plans[number]))
        elif not self._card:
            raise InputError("the collection has its user's own vectors, so a query needs one too")
        elif worded:
            texts = [without_syntax(queries[i]) if syntax else queries[i] for i in worded]
            encoded = self._encoder.encode(texts, "query", whole=True, threads=threads)
            vectors[worded] = unit_rows(encoded)
        return vectors

    def closeness(self, cosines: F32) -> F32:
        """From 0, for texts that have nothing to do with each other, to 1."""
        closeness: F32 = np.fmax(cosines - self.baseline, 0) / (1 - self.baseline)
        return closeness

    def shares(self, plan: Plan, best: float) -> tuple[float, float, float]:
        """Those of a hybrid `Question`, given the best score by words."""
        best = best or 1
        if isinstance(self._semantics, Latent):
            return (1 - _LATENT_SHARE) / best, _LATENT_SHARE, 0
        # Where most words are unknown, as in another language, the few that match say little.
        is_known = self._searcher.frequencies(list(plan.terms)) > 0
        words = (1 - _ENCODED_SHARE) * (is_known.sum() / len(is_known) if is_known.any() else 1)
        lone = (words + _ENCODED_SHARE * _LONE_CLOSENESS) * self.space.has_gaps
        return float(words / best), _ENCODED_SHARE, float(lone / best)

    @cached_property
    def _encoder(self) -> "Encoder":
        assert isinstance(self._semantics, Encoded)
        return self._semantics.encoder()

    def _spelled_out(self, plan: Plan) -> dict[str, float]:
        """Its terms, with each prefix's weight shared among the terms that it stands for."""
        found = dict(plan.terms)
        for prefix in (term for term in plan.terms if term.startswith(PREFIX)):
            meant = self._searcher.occurrences.terms_starting(prefix[1:])
            for term in (term.decode(errors="replace") for term in meant):
                found[term] = found.get(term, 0) + plan.terms[prefix] / len(meant)
        return found
