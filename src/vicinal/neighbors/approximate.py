"""What `Graph` and `Forest` share: all but how they choose the nodes to look at."""

from abc import abstractmethod
from functools import partial
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from vicinal.errors import InputError, number, positive
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.types import I64
from vicinal.neighbors.calibration import STRANGENESS, directions, hold_out, least_effort
from vicinal.neighbors.contract import Index, Request
from vicinal.neighbors.dense_scan import TILE, DenseScan
from vicinal.neighbors.estimating import QUERIES, Desk, Desks, take_points
from vicinal.neighbors.metrics import INNER_PRODUCT
from vicinal.neighbors.rescoring import rescore
from vicinal.neighbors.sketch import Draft, Sketch
from vicinal.store.arrays import ArrayFile, Arrays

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
    _desks: Desks

    def calibrate(self, recall: float, queries: Any = None, threads: int | None = None) -> int:
        """Set `effort` to the least that finds this share of the ten nearest rows, and return it.

        Give some hundreds of real queries if you have them. Otherwise rows stand in for them.
        """
        wanted, enough = number("recall", recall, 0, 1), self._size // self._ROWS_PER_STEP + 1

        def effort_for(index: Index, queries: Any, recall: float, allowed: Any = None) -> int:
            search = partial(index.search, queries, _K, threads, allowed=allowed)
            return least_effort(search, recall, enough)

        if queries is not None:
            if not (queries := self._queries(queries)).shape[0]:
                raise InputError("there are no queries to calibrate on")
            self.effort = effort_for(self, queries, wanted)
        elif self._sketch:
            rows = self._scan.vectors[:, : self.dimensions]
            queries, nodes, allowed = hold_out(self, self._sketch, rows, threads)
            stricter = 1 - (1 - wanted) / STRANGENESS
            effort = effort_for(self._bypassing(nodes), queries, stricter, allowed)
            if self._metric == INNER_PRODUCT:
                effort = max(effort, effort_for(self, directions(queries), (1 + wanted) / 2))
            self.effort = effort
        return self.effort

    def _bypassing(self, nodes: I64) -> Self:
        """This index, as it would search if it had not been built on these nodes."""
        return self

    @abstractmethod
    def _arrange(self, draft: Draft, rng: np.random.Generator, threads: int, richness: int) -> None:
        """Build the structure. `richness` is a graph's effort, or a forest's number of trees."""

    @abstractmethod
    def _explore(self, desk: Desk, effort: int, beams: I64) -> None:
        """Fill the beam of each of a desk's queries."""

    @abstractmethod
    def _structure(self) -> Arrays: ...

    @abstractmethod
    def _restore_structure(self, file: ArrayFile, sketch: Sketch) -> None: ...

    def _build(
        self, matrix: Any, richness: int, recall: float, seed: int, threads: int | None
    ) -> None:
        number("recall", recall, 0, 1)
        rng, threads = np.random.default_rng(positive("seed", seed, 0)), thread_count(threads)
        self._scan = DenseScan.of(matrix, self._metric, threads)
        self._sketch, self.effort = None, 1
        if self._size:
            draft = Draft.of(self._scan.vectors, self._scan.mean, rng, threads)
            self._arrange(draft, rng, threads, richness)
            is_direction = self._metric == INNER_PRODUCT
            self._sketch = draft.sketch.for_inner_products() if is_direction else draft.sketch
            self._desks = Desks(self._sketch)
            self.calibrate(recall, None, threads)

    def _fill(self, request: Request, widening: int = 1) -> None:
        queries, heaps, allowed, threads, effort = request
        k = heaps.shape[1]
        if effort is None:  # a step more for each further row, and in the long run a share more
            effort = max(self.effort + max(k - _K, 0), self.effort * k // (4 * _K))
        # A mask thins out what is found, so as much more must be looked at.
        count = int(np.count_nonzero(allowed)) if len(allowed) else self._size
        breadth = widening * self._size / max(count, 1)
        scanned = min(self._size, TILE * count)  # as a scan skips a tile with no allowed row
        if breadth * max(effort, k / 2) * self._ROWS_PER_STEP >= scanned:
            self._scan.fill(request, self._metric)
            return
        attempt = partial(self._attempt, request, effort, breadth)
        blocks = row_slices(len(heaps), QUERIES)
        if failed := list(chain(*map_threads(attempt, blocks, threads))):
            again = Request(queries[failed], heaps[failed], allowed, threads, effort)
            self._fill(again, 4 * widening)
            heaps[failed] = again.heaps

    def _attempt(self, request: Request, effort: int, breadth: float, block: slice) -> list[int]:
        """Search for a block of queries, and return those for which too little was found."""
        desk = self._desks.take()
        scan, metric, heaps = self._scan, self._metric, request.heaps[block]
        points = scan.points(request.queries[block], metric)
        places = max(effort, heaps.shape[1] * 5 // 4 + 4)  # some to spare, as estimates are noisy
        beams = desk.beams(len(heaps), int(places * breadth))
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
        self._sketch = None
        self.effort = positive("effort", file.notes["effort"])
        if self._size:
            self._sketch = Sketch.from_file(file, self._size, self._scan.mean)
            self._desks = Desks(self._sketch)
            self._restore_structure(file, self._sketch)
