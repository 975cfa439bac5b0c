"""Timing, and reporting figures against their targets."""

import gc
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from vicinal.text import guessing

ROUNDS = 5

#: Does what is not to be timed, and returns what is.
Trial = Callable[[], Callable[[], object]]


def best_times(trials: Mapping[str, Trial], rounds: int = ROUNDS) -> dict[str, float]:
    """The least seconds that each takes. They run in turns, so noise falls on all alike."""
    best = dict.fromkeys(trials, float("inf"))
    for _ in range(rounds):
        for name, trial in trials.items():
            timed = trial()
            guessing._guess.cache_clear()  # or a round would reuse the last one's language
            gc.collect()
            start = time.perf_counter()
            timed()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def run_process(command: list[object], **variables: str) -> None:
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)


def folder_size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


class Report:
    def __init__(self) -> None:
        self.misses = 0

    def note(self, job: str, figures: str) -> None:
        print(f"     {job}: {figures}", flush=True)

    def at_least(self, job: str, value: float, target: float, figures: str = "") -> None:
        self._row(value >= target, f"{job}: {value:.4g} (at least {target:.4g}) {figures}")

    def at_most(self, job: str, value: float, target: float, figures: str = "") -> None:
        self._row(value <= target, f"{job}: {value:.4g} (at most {target:.4g}) {figures}")

    def _row(self, is_met: bool, text: str) -> None:
        self.misses += not is_met
        print(f"{'ok  ' if is_met else 'MISS'} {text}", flush=True)
