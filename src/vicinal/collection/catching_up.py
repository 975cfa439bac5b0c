"""Encoding what commits have left pending. It holds the writer's lock only to save its work."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from vicinal.collection.commit import Commit
from vicinal.collection.encoded import Encoded
from vicinal.collection.segment import Part
from vicinal.collection.snapshot import Snapshot
from vicinal.collection.supplying import Supplier, batches, encode
from vicinal.collection.vectors import Keyed

CHECKPOINT_SECONDS = 10.0


def catch_up(
    latest: Callable[[], Snapshot],
    committing: Callable[[], AbstractContextManager[Commit]],
    threads: int,
    on_progress: Callable[[int, int], None],
) -> int:
    """A segment at a time. Returns how many passages were encoded."""
    done = 0
    while (snapshot := latest()).pending and isinstance(encoded := snapshot.semantics, Encoded):
        part, *later = snapshot.pending
        supplier, made = Supplier(encoded, snapshot.parts), list[Keyed]()
        total = done + supplier.count_lacking(part) + sum(map(Part.passage_count, later))

        def save(made: list[Keyed], encoded: Encoded = encoded) -> bool:
            with committing() as commit:
                if is_wanted := encoded.shares_vectors_with(commit.semantics):
                    commit.offer(Keyed.join(made, encoded.dimensions))
            made.clear()
            return is_wanted

        try:
            due = time.monotonic() + CHECKPOINT_SECONDS
            for batch in batches(supplier.lacking(part)):
                on_progress(done, total)
                made.append(encode(encoded.encoder(), batch, threads))
                done += len(batch)
                if time.monotonic() > due:
                    if not save(made):
                        break
                    due = time.monotonic() + CHECKPOINT_SECONDS
        finally:
            save(made)  # after Ctrl-C too
    return done
