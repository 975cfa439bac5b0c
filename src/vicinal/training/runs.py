"""What every method of training does before and after: checking, holding out, and scoring."""

import os
import random
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from vicinal.errors import InputError, StoreError
from vicinal.neural.exporting import quietly
from vicinal.store.folders import PathLike
from vicinal.training.loop import Example, Schedule

FEWEST = 10  # examples

_HELD_OUT = 0.1
_MOST_HELD_OUT = 1000


@dataclass
class Report:
    """The scores are those of held-out examples, with the model run as a search runs it."""

    output: Path
    trained_on: int
    held_out: int
    measure: str = ""
    before: float = 0
    after: float = 0
    seconds: float = 0


def hold_out(
    examples: Sequence[Example], seed: int, group_of: Callable[[Example], Hashable]
) -> tuple[list[Example], list[Example]]:
    """Those to train on, and those to score. No group is on both sides."""
    groups = list(dict.fromkeys(map(group_of, examples)))
    if len(groups) < FEWEST:
        raise InputError(f"training needs {FEWEST} different examples, and there are {len(groups)}")
    count = min(max(round(_HELD_OUT * len(groups)), 2), _MOST_HELD_OUT)
    held = set(random.Random(seed).sample(groups, count))
    return (
        [each for each in examples if group_of(each) not in held],
        [each for each in examples if group_of(each) in held],
    )


@contextmanager
def running(
    output: PathLike, schedule: Schedule, trained_on: int, held_out: int
) -> Iterator[Report]:
    """The seed applies within, and the caller's own random numbers go on as they would have."""
    path, start = Path(output).expanduser().absolute(), time.monotonic()
    if not (trained_on and held_out):
        raise InputError(f"there are no examples to {'score' if trained_on else 'train on'}")
    try:
        if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{output} exists already, and is left as it is")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise StoreError(f"cannot write to {path.parent}")
        with torch.random.fork_rng(), quietly():
            torch.manual_seed(schedule.seed)
            yield (report := Report(path.resolve(), trained_on, held_out))
    except OSError as error:
        raise StoreError(f"cannot write {output}: {error.strerror or error}") from error
    report.seconds = time.monotonic() - start
