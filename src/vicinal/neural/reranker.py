"""`Reranker`: pairs of texts to scores."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from vicinal.errors import string_pairs
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import F32
from vicinal.neural import network
from vicinal.neural.fetching import RERANKERS, locate
from vicinal.neural.probes import PROBES
from vicinal.neural.recipes import reranker_recipe
from vicinal.neural.tokenising import Row, Tokeniser, head_of
from vicinal.store.folders import PathLike


class Reranker:
    """A cross-encoder, which reads two texts together. Its arguments are those of `Encoder`."""

    def __init__(
        self, model: PathLike = "english", *, precision: str = "auto", revision: str | None = None
    ) -> None:
        self.files = locate(model, RERANKERS, revision)
        self._network = network.load(self.files, reranker_recipe, precision, _probes)
        self.name, self.precision = self.files.name, self._network.precision
        self.window = self._network.recipe.window

    def score(
        self, pairs: Iterable[Sequence[str]], *, whole: bool = False, threads: int | None = None
    ) -> F32:
        """How well each pair matches, such as a query and a passage. Higher is better.

        What does not fit the model's window is left out, unless `whole` asks for the best of
        windows that cover all the second text.
        """
        firsts, seconds = string_pairs("pairs", pairs)
        scores = np.empty(len(firsts), np.float32)
        for rows in row_slices(len(firsts)):
            if whole:
                untitled = [("", text) for text in seconds[rows]]
                scores[rows] = self.score_passages(firsts[rows], untitled, threads)
            else:
                tokens = self._network.tokeniser.cut_pairs(firsts[rows], seconds[rows])
                scores[rows] = self._network.run(tokens, threads)
        return scores

    def score_passages(
        self, queries: Sequence[str], titled: Sequence[tuple[str, str]], threads: int | None
    ) -> F32:
        """Each passage's title starts every one of its windows, and the best of them counts."""
        heads, texts = [head_of(title) for title, _ in titled], [text for _, text in titled]
        rows = self._network.tokeniser.pair_windows(queries, heads, texts)
        counts = np.array([*map(len, rows)])
        scores = self._network.run([*chain(*rows)], threads)
        return np.maximum.reduceat(scores, counts.cumsum() - counts)

    def __reduce__(self) -> tuple[Any, ...]:
        revision = self.files.revision
        return partial(Reranker, self.name, precision=self.precision, revision=revision), ()

    def __repr__(self) -> str:
        return f"<Reranker {self.name}, {self.precision}>"


def _probes(tokeniser: Tokeniser) -> list[Row]:
    questions, answers = zip(*PROBES, strict=True)
    return tokeniser.cut_pairs(questions * 2, answers + answers[::-1])
