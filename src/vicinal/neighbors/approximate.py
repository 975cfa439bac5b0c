"""What `Graph` and `Forest` share: all but how they choose the nodes to look at."""

from abc import abstractmethod
from collections import deque
from functools import partial
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from vicinal.errors import InputError, number, positive
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.types import I64
from vicinal.neighbors.calibration import least_effort
from vicinal.neighbors.contract import Index, Request
from vicinal.neighbors.dense_scan import TILE, DenseScan
from vicinal.neighbors.estimating import QUERIES, Desk, take_points
from vicinal.neighbors.metrics import INNER_PRODUCT
from vicinal.neighbors.rescoring import rescore
from vicinal.neighbors.sketch import Draft, Sketch
from vicinal.store.arrays import ArrayFile, Arrays

_HELD_OUT = 1000
_STRANGENESS = (
    5  # times as many misses for queries unlike the rows, as questions are unlike answers
)
_K = 10  # that recall is meant for


class Approximate(Index):
    """Estimates the distances of some rows from short codes, and measures the best exactly.

    It scans all rows where that is no slower: if they are few, or a mask leaves few. So it does
    for range queries.
    """

    #: How many steps a search for ten rows takes, unless it is told otherwise.
    effort: int

    _ROWS_PER_STEP: ClassVar[int]  # that a scan reads in the same time
    _scan: DenseScan
    _sketch: Sketch | None  # None if there are no rows
    _desks: deque[Desk]  # that no thread is using

    def calibrate(self, recall: float, queries: Any = None, threads: int | None = None) -> int:
        """Set `effort` to the least that finds this share of the ten nearest rows, and return it.

        Give some hundreds of real queries if you have them. Otherwise rows stand in for them.
        """
        wanted, index, allowed = number("recall", recall, 0, 1), self, None
        if queries is not None:
            if not (queries := self._queries(queries)).shape[0]:
                raise InputError("there are no queries to calibrate on")
        elif self._sketch:
            nodes, rows, allowed = self._sketch.hold_out(_HELD_OUT)
            queries, index = self._scan.vectors[rows, : self.dimensions], self._bypassing(nodes)
            wanted = 1 - (1 - wanted) / _STRANGENESS
        search = partial(index.search, queries, _K, threads, allowed=allowed)
        self.effort = least_effort(search, wanted, self._size // self._ROWS_PER_STEP + 1)
        return self.effort

    def _bypassing(self, nodes: I64) -> Self:
        """This index, as it would search if it had not been built on these nodes."""
        return self

    @abstractmethod
    def _arrange(self, draft: Draft, rng: np.random.Generator, threads: int, size: int) -> None:
        """Build the structure. What `size` means is up to it."""

    @abstractmethod
    def _explore(self, desk: Desk, effort: int, beams: I64) -> None:
        """Fill the beam of each of a desk's queries."""

    @abstractmethod
    def _structure(self) -> Arrays: ...

    @abstractmethod
    def _restore_structure(self, file: ArrayFile, sketch: Sketch) -> None: ...

    def _build(self, matrix: Any, size: int, recall: float, seed: int, threads: int | None) -> None:
        number("recall", recall, 0, 1)
        rng, threads = np.random.default_rng(positive("seed", seed, 0)), thread_count(threads)
        self._scan = DenseScan.of(matrix, self._metric, threads)
        self._sketch, self._desks, self.effort = None, deque(), 1
        if self._size:
            draft = Draft.of(self._scan.vectors, self._scan.mean, rng, threads)
            self._arrange(draft, rng, threads, size)
            is_direction = self._metric == INNER_PRODUCT
            self._sketch = draft.sketch.for_inner_products() if is_direction else draft.sketch
            self.calibrate(recall, None, threads)

    def _fill(self, request: Request, widening: int = 1) -> None:
        queries, heaps, allowed, threads, effort = request
        k = heaps.shape[1]
        if effort is None:
            effort = max(self.effort + max(k - _K, 0), self.effort * k // (4 * _K))
        # A mask thins out what is found, so as much more must be looked at.
        count = int(np.count_nonzero(allowed)) if len(allowed) else self._size
        breadth = widening * self._size / max(count, 1)
        if breadth * max(effort, k / 2) * self._ROWS_PER_STEP >= min(self._size, TILE * count):
            self._scan.fill(request, self._metric)
            return
        attempt, blocks = (
            partial(self._attempt, request, effort, breadth),
            row_slices(len(heaps), QUERIES),
        )
        if failed := list(chain(*map_threads(attempt, blocks, threads))):
            again = Request(queries[failed], heaps[failed], allowed, threads, effort)
            self._fill(again, 4 * widening)
            heaps[failed] = again.heaps

    def _attempt(self, request: Request, effort: int, breadth: float, block: slice) -> list[int]:
        """Search for a block of queries, and return those for which too little was found."""
        assert self._sketch
        try:
            desk = self._desks.pop()
        except IndexError:
            desk = Desk(self._sketch)
        scan, metric, heaps = self._scan, self._metric, request.heaps[block]
        points = scan.points(request.queries[block], metric)
        beams = desk.beams(len(heaps), int(max(effort, heaps.shape[1] * 5 // 4 + 4) * breadth))
        take_points(desk.address, points, metric == INNER_PRODUCT)
        self._explore(desk, int(effort * breadth), beams)
        bits = rescore(
            desk.address, scan.vectors, points, beams, request.allowed, metric, effort, heaps
        )
        self._desks.append(desk)
        return [block.start + i for i in range(len(heaps)) if bits >> i & 1] if bits else []

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        arrays = dict(self._scan.to_arrays())
        if self._sketch:
            arrays |= {**self._sketch.to_arrays(), **self._structure()}
        return arrays, {"effort": self.effort}

    def _restore(self, file: ArrayFile) -> None:
        self._scan = DenseScan.from_file(file, self._size, self.dimensions, self._metric)
        self._sketch, self._desks = None, deque()
        self.effort = positive("effort", file.notes["effort"])
        if self._size:
            self._sketch = Sketch.from_file(file, self._size, self._scan.mean)
            self._restore_structure(file, self._sketch)
