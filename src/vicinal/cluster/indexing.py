"""A sync whose files are read and indexed by workers, and published in one commit.

Only the driver can tell that an id is in two shares. So a worker guesses which of its records are
wanted, and builds segments of those. Where it has guessed wrongly, it builds them again.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import xxhash

from vicinal.cluster.link import Link, UnseenError
from vicinal.cluster.partitions import Partitions
from vicinal.cluster.shares import Share, divide, read_share, refuse_stdin
from vicinal.collection.building import build_segments
from vicinal.collection.commit import Commit
from vicinal.collection.documents import Record
from vicinal.collection.encoded import Encoded
from vicinal.collection.segment import Part
from vicinal.collection.supplying import Supplier
from vicinal.errors import ClusterError
from vicinal.ingest.admitting import Docket, Gate, Intake
from vicinal.ingest.holdings import Holdings
from vicinal.ingest.run import Errand, Run
from vicinal.kernels.types import Mask
from vicinal.store.folders import Folder
from vicinal.text.analyzer import Analyzer

_ENCODED_SHARES = 8  # for each thread. Encoding is slow, so a lost task should be small.


class _Order(NamedTuple):
    """What is the same for every share."""

    folder: Folder
    analyzer: Analyzer
    encoded: Encoded | None  # if a model makes the vectors
    held: Sequence[Part]
    time_limit: float


class _Draft(NamedTuple):
    parts: list[Part]
    wanted: list[Mask]  # for each parcel
    digest: int  # of all that was read


class ClusterRun(Run):
    def __init__(self, link: Link, commit: Commit, errand: Errand) -> None:
        refuse_stdin(errand.found)
        super().__init__(commit, errand)
        self._link, self._commit = link, commit

    def carry_out(self) -> None:
        commit = self._commit
        if self._is_untidy():
            self._tidy(commit)
            self._holdings = Holdings(commit.parts)
        if self._changes.unread:
            commit.adopt(self._built(gate := self._gate()))
            self._settle(commit, gate)

    def _built(self, gate: Gate) -> list[Part]:
        link, commit, jobs = self._link, self._commit, self._jobs()
        semantics = commit.semantics
        encoded = semantics if isinstance(semantics, Encoded) and semantics.model else None
        order = _Order(
            commit.folder, commit.analyzer, encoded, commit.parts, self._errand.time_limit
        )
        shares = divide(link, jobs, self._changes.unread, _ENCODED_SHARES if encoded else 1)
        drafts = list[_Draft]()

        def dockets() -> Iterator[Docket]:
            for draft, stripped in Partitions.of(link, shares).map(partial(_guess, order)):
                drafts.append(draft)
                yield from stripped

        verdicts = iter([is_wanted for _, is_wanted in self._admitted(dockets(), jobs, gate)])
        wrong = {}
        for i, draft in enumerate(drafts):
            wanted = list(islice(verdicts, len(draft.wanted)))
            if not all(map(np.array_equal, wanted, draft.wanted)):
                wrong[i] = shares[i], draft._replace(wanted=wanted)
        mended = Partitions.of(link, wrong.values()).map(partial(_mend, order))
        for i, draft in zip(wrong, mended, strict=True):
            drafts[i] = draft
        return [part for draft in drafts for part in draft.parts]


def _guess(order: _Order, share: Share) -> tuple[_Draft, list[Docket]]:
    """The dockets are without their records."""
    intake = Intake("", Gate(Holdings(order.held), lambda key: None))
    wanted, stripped = list[Mask](), list[Docket]()

    def batches() -> Iterator[Iterator[Record]]:
        for docket in map(Docket.of, read_share(share, order.time_limit)):
            wanted.append(intake.admit(docket))
            stripped.append(docket.without_records())
            yield docket.records(wanted[-1])

    return _Draft(_build(order, batches(), ()), wanted, _digest(stripped)), stripped


def _mend(order: _Order, task: tuple[Share, _Draft]) -> _Draft:
    (share, draft), stripped = task, list[Docket]()

    def batches() -> Iterator[Iterator[Record]]:
        dockets = map(Docket.of, read_share(share, order.time_limit))
        for docket, is_wanted in zip(dockets, draft.wanted, strict=False):
            stripped.append(docket.without_records())
            yield docket.records(is_wanted)

    parts = _build(order, batches(), draft.parts)
    if _digest(stripped) != draft.digest:
        raise ClusterError(f"{share[0].path} or a later file changed while being read; try again")
    return draft._replace(parts=parts)


def _build(order: _Order, batches: Iterator[Iterator[Record]], stock: Sequence[Part]) -> list[Part]:
    folder, analyzer, encoded, held, _ = order
    if not folder.stamp():
        raise UnseenError(str(folder.path))
    parts = map(Part, build_segments(chain.from_iterable(batches), folder, analyzer, 1, False))
    if not encoded:
        return list(parts)
    supplier = Supplier(encoded, [*held, *stock])
    return [supplier.complete(part, folder, 1) for part in parts]


def _digest(dockets: list[Docket]) -> int:
    digest = xxhash.xxh3_64()
    for ids, origins, _, parcel in dockets:
        digest.update(b"".join([*ids.to_list(), origins.tobytes(), b"%a" % (parcel.checksum,)]))
    return digest.intdigest()
