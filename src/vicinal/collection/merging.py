"""Which segments to write again as one.

Only neighbours merge, which keeps documents in the order of insertion. Segments of like size
merge `_FAN_IN` at a time, so a document is rewritten once for each tier that it climbs.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby

from vicinal.collection.building import SEGMENT_SIZE
from vicinal.collection.segment import Part

_FAN_IN = 8
_SMALLEST_TIER = 4 << 10  # bytes
_MOST_DELETED = 0.3


def next_merge(parts: Sequence[Part]) -> slice | None:
    """A run of segments that routine upkeep should rewrite, if there is one."""
    for i, part in enumerate(parts):
        if len(part.deleted) > _MOST_DELETED * part.segment.size:
            return slice(i, i + 1)
    for run in _runs([not _is_large(part) for part in parts]):
        # A small segment behind a larger one counts in that one's tier, or it would be stranded.
        tiers = list(accumulate(map(_tier, reversed(parts[run])), max))[::-1]
        for tier in sorted(set(tiers)):
            if (count := tiers.count(tier)) >= _FAN_IN:
                first = run.start + tiers.index(tier)
                return slice(first, first + count)
    return None


def compaction(parts: Sequence[Part]) -> list[slice]:
    """The runs to rewrite so that nothing deleted is left, and no two neighbours are small."""
    runs = _runs([len(part.deleted) > 0 or not _is_large(part) for part in parts])
    return [run for run in runs if run.stop - run.start > 1 or len(parts[run.start].deleted)]


def _runs(is_member: list[bool]) -> list[slice]:
    groups = groupby(range(len(is_member)), is_member.__getitem__)
    runs = [list(members) for member, members in groups if member]
    return [slice(run[0], run[-1] + 1) for run in runs]


def _is_large(part: Part) -> bool:
    """Merging these would cost much and gain nothing: search hardly notices their number."""
    return part.weight * 4 >= SEGMENT_SIZE


def _tier(part: Part) -> int:
    return int(math.log(max(part.weight / _SMALLEST_TIER, 1), _FAN_IN))
