"""Whole processes: `--help`, one search of the large collection, and the first run ever."""

import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.inputs import corpus_file
from benchmarks.measuring import Report, best_times, run_process

_VICINAL = Path(sys.executable).with_name("vicinal")
_ONE_KERNEL = """
import numba, numpy

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
"""


def run(report: Report, scratch: Path, names: list[str]) -> None:
    (script := scratch / "one_kernel.py").write_text(_ONE_KERNEL)
    run_process([_VICINAL, "index", scratch / "large", corpus_file("en")])
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "--help": [_VICINAL, "--help"],
        "one kernel": [sys.executable, script],
        "search": [_VICINAL, "search", scratch / "large", "how does a kernel schedule threads"],
    }
    times = best_times(
        {n: lambda c=command: partial(run_process, c) for n, command in commands.items()}, 10
    )
    for ours, theirs, target in (("--help", "import numpy", 2), ("search", "one kernel", 1.5)):
        figures = f"{times[ours]:.3f} s, {theirs} {times[theirs]:.3f} s"
        report.at_most(f"vicinal {ours}", times[ours] / times[theirs], target, figures)

    sample = Path(__file__).parents[1] / "sample"
    start = time.perf_counter()
    run_process(
        [_VICINAL, "search", sample, '"the winter" hedge*'], VICINAL_CACHE=str(scratch / "cache")
    )
    report.at_most("first run ever, s", time.perf_counter() - start, 20)
