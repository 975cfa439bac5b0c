"""Giving segments their vectors from a model or a user, and never encoding a text twice."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import TYPE_CHECKING

import numpy as np

from vicinal.collection.digests import BLANK, digests_in
from vicinal.collection.documents import passage_bytes
from vicinal.collection.encoded import Encoded
from vicinal.collection.segment import Part
from vicinal.collection.stock import Stock
from vicinal.collection.vectors import Keyed, Vectors
from vicinal.kernels.distances import unit_rows
from vicinal.kernels.types import I64
from vicinal.store.folders import Folder
from vicinal.utf8 import decode

if TYPE_CHECKING:
    from vicinal.neural import Encoder

#: Up to this many bytes of new text are encoded in the commit that adds them: a few seconds' work.
AT_ONCE = 256 << 10

#: A passage's digest, title and text.
Lacking = tuple[int, bytes, bytes]


class Supplier:
    """For one commit, or one look at a snapshot."""

    def __init__(
        self,
        encoded: Encoded,
        parts: Sequence[Part],
        offered: Sequence[Keyed] = (),
        departed: Sequence[Vectors] = (),
    ) -> None:
        self._encoded, self._made = encoded, list(offered)
        self._files = [*encoded.spare, *(part.vectors for part in parts if part.vectors)]
        self._stock = Stock(encoded.dimensions)
        self._stock.add(reversed(offered))
        if encoded.model:
            self._stock.add_files([*self._files, *departed])
        else:
            self._stock.add_live(parts)  # a deleted document's vector is gone with it
        self._departed = departed

    def lacking(self, part: Part) -> Iterator[Lacking]:
        """Each of its live texts that has no vectors anywhere, once."""
        if len(wanted := self._wanted(part)):
            is_wanted = np.zeros(part.segment.firsts[-1], np.bool_)
            is_wanted[wanted] = True
            records, digests = part.segment.records(), self._digests(part)[wanted].tolist()
            passages = ((record[1], text) for record in records for text in passage_bytes(record))
            for digest, passage in zip(digests, compress(passages, is_wanted), strict=True):
                yield digest, *passage

    def count_lacking(self, part: Part) -> int:
        return len(self._wanted(part))

    def encode_if_little(self, parts: Sequence[Part], threads: int) -> None:
        """The model is loaded even for much, so that a commit fails where it would fail later."""
        first = next(batches(chain.from_iterable(map(self.lacking, parts))), [])
        if first and self._encoded.model:
            encoder = self._encoded.encoder()
            if sum(map(_size, first)) <= AT_ONCE:
                self._keep(
                    encode(encoder, list({each[0]: each for each in first}.values()), threads)
                )

    def complete(self, part: Part, folder: Folder, threads: int) -> Part:
        """With its vectors, however long a model takes to make them."""
        encoder = self._encoded.encoder()
        made = [encode(encoder, batch, threads) for batch in batches(self.lacking(part))]
        self._keep(Keyed.join(made, self._encoded.dimensions))
        return self.supply(part, folder, threads)

    def supply(self, part: Part, folder: Folder, threads: int) -> Part:
        """With its vectors, if they are all at hand."""
        if not self._encoded.dimensions or self.count_lacking(part):
            return part
        keyed = self._stock.gather(self._digests(part))
        return part._replace(vectors=Vectors.write(folder, keyed, threads))

    def spare(self, parts: Sequence[Part], folder: Folder, is_strict: bool) -> tuple[Vectors, ...]:
        """What must be kept for those of the commit's parts that are pending.

        With `is_strict`, that is no vector of any other text.
        """
        if not self._encoded.model or not (pending := [p for p in parts if not p.vectors]):
            return ()
        owned, held = [part.vectors for part in parts if part.vectors], Stock(0)
        held.add_files(owned)
        if is_strict:
            digests = np.concatenate([self._digests(p)[p.live_passages()] for p in pending])
            digests = np.unique(digests[self._stock.has(digests) & ~held.has(digests)])
            return (Vectors.write_spare(folder, self._stock.gather(digests)),)

        def is_needed(keyed: Keyed) -> bool:
            return not held.has(keyed.digests[np.diff(keyed.firsts) > 0]).all()

        made = [*self._made, *(file.keyed for file in self._departed)]
        kept = [file for file in self._files if file not in owned and is_needed(file.keyed)]
        return (*kept, *(Vectors.write_spare(folder, each) for each in filter(is_needed, made)))

    def _keep(self, made: Keyed) -> None:
        self._made.append(made)
        self._stock.add([made])

    def _digests(self, part: Part) -> I64:
        return digests_in(part.segment, not self._encoded.model)

    def _wanted(self, part: Part) -> I64:
        if not self._encoded.model:
            return np.empty(0, np.int64)
        digests = self._digests(part)
        wanted = np.flatnonzero(
            part.live_passages() & (digests != BLANK) & ~self._stock.has(digests)
        )
        return np.sort(wanted[np.unique(digests[wanted], return_index=True)[1]])


def batches(passages: Iterable[Lacking]) -> Iterator[list[Lacking]]:
    """Each but the last has just over `AT_ONCE` bytes."""
    batch, size = [], 0
    for passage in passages:
        batch.append(passage)
        if (size := size + _size(passage)) > AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(passage: Lacking) -> int:
    return len(passage[1]) + len(passage[2])


def encode(encoder: "Encoder", passages: Sequence[Lacking], threads: int) -> Keyed:
    titled = [(decode(title), decode(text)) for _, title, text in passages]
    vectors, counts = encoder.encode_passages(titled, threads)
    return Keyed.of(np.array([each[0] for each in passages], np.int64), counts, unit_rows(vectors))
