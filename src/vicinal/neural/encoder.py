"""`Encoder`: texts to vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vicinal.errors import InputError, describe, one_of, strings
from vicinal.kernels.threads import row_slices
from vicinal.kernels.types import F32, I64
from vicinal.neural import network
from vicinal.neural.fetching import ENCODERS, locate
from vicinal.neural.probes import PROBES
from vicinal.neural.recipes import Prefixes, encoder_recipe
from vicinal.neural.tokenising import Row, Tokeniser, head_of
from vicinal.store.folders import PathLike


class Windows(NamedTuple):
    """The vectors of some texts, each of which has one or more in a row."""

    vectors: F32
    counts: I64


class Encoder:
    """A bi-encoder, by its name on the Hugging Face hub, its folder, "english" or "multilingual".

    `precision` is "float32", "int8", or "auto": 8 bits, unless a trial shows that they spoil this
    model. The prefixes replace those of the model's configuration.
    """

    def __init__(
        self,
        model: PathLike = "english",
        *,
        precision: str = "auto",
        revision: str | None = None,
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
    ) -> None:
        self.files = locate(model, ENCODERS, revision)
        self._network = network.load(self.files, encoder_recipe, precision, _probes)
        self.name, self.precision = self.files.name, self._network.precision
        self.window, _, _, self.prefixes, self.similarity = self._network.recipe
        for role, prefix in (("query", query_prefix), ("passage", passage_prefix)):
            if not isinstance(prefix, str | None):
                raise InputError(f"{role}_prefix must be a string, not {describe(prefix)}")
            if prefix is not None:
                self.prefixes = self.prefixes._replace(**{role: prefix})

    def encode(
        self,
        texts: Iterable[str] | str,
        role: str = "plain",
        *,
        whole: bool = False,
        threads: int | None = None,
    ) -> F32:
        """A row for each text, or a vector for one. The same text always gets the same vector.

        `role` is "query" or "passage" in a search, and chooses the prefix. What does not fit the
        model's window is left out, unless `whole` asks for the mean of windows that cover it all.
        """
        if isinstance(texts, str):
            return self.encode([texts], role, whole=whole, threads=threads).reshape(-1)
        listed, results = strings("texts", texts), []
        prefix = getattr(self.prefixes, one_of("role", role, Prefixes._fields))
        for rows in row_slices(len(listed)):
            if whole:
                results.append(
                    _means(self._windows([prefix] * len(listed[rows]), listed[rows], threads))
                )
            else:
                tokens = self._network.tokeniser.cut([prefix + text for text in listed[rows]])
                results.append(self._network.run(tokens, threads))
        return np.concatenate(results) if results else np.empty((0, self.dimensions), np.float32)

    def encode_passages(self, titled: Sequence[tuple[str, str]], threads: int | None) -> Windows:
        """Each passage's title starts every one of its windows."""
        heads = [self.prefixes.passage + head_of(title) for title, _ in titled]
        return self._windows(heads, [text for _, text in titled], threads)

    @property
    def dimensions(self) -> int:
        """The length of a vector."""
        return int(self._network.probed.shape[1])

    @cached_property
    def baseline(self) -> float:
        """The usual cosine of a query and an unrelated passage: from 0 to 0.8, by model."""
        questions, answers = zip(*PROBES, strict=True)
        left, right = self.encode(questions, "query"), self.encode(answers, "passage")
        cosines = left @ right.T / np.outer(*(np.linalg.norm(m, axis=1) for m in (left, right)))
        return float(cosines[~np.eye(len(cosines), dtype=bool)].mean().clip(0, 0.99))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or another process, loads the model for itself."""
        query, passage, _ = self.prefixes
        settings = {"query_prefix": query, "passage_prefix": passage, "precision": self.precision}
        return partial(Encoder, self.name, revision=self.files.revision, **settings), ()

    def __repr__(self) -> str:
        return f"<Encoder {self.name}, {self.precision}>"

    def _windows(self, heads: list[str], texts: list[str], threads: int | None) -> Windows:
        rows = self._network.tokeniser.windows(heads, texts)
        return Windows(self._network.run([*chain(*rows)], threads), np.array([*map(len, rows)]))


def _means(windows: Windows) -> F32:
    """Each as long as the vectors that it is made of, so those of a normalised model stay so."""
    vectors, counts = windows
    if len(vectors) == len(counts):
        return vectors
    firsts = counts.cumsum() - counts
    totals = np.add.reduceat(vectors, firsts)
    lengths = np.add.reduceat(np.linalg.norm(vectors, axis=1), firsts) / counts.astype(np.float32)
    means: F32 = totals * (lengths / np.linalg.norm(totals, axis=1).clip(1e-30))[:, None]
    return means


def _probes(tokeniser: Tokeniser) -> list[Row]:
    return tokeniser.cut([*chain(*PROBES)])
