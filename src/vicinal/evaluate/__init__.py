"""Measuring rankings, mappings and classifiers."""

from vicinal.evaluate.beir import JudgedSet, read_beir
from vicinal.evaluate.classes import Confusion, confusion
from vicinal.evaluate.comparing import Trial, compare, smallest
from vicinal.evaluate.mappings import Assessment, Yardstick, assess, distortion, stress
from vicinal.evaluate.orderings import spearman
from vicinal.evaluate.runs import Run, measure, run_queries, write_trec_run

__all__ = [
    "Assessment",
    "Confusion",
    "JudgedSet",
    "Run",
    "Trial",
    "Yardstick",
    "assess",
    "compare",
    "confusion",
    "distortion",
    "measure",
    "read_beir",
    "run_queries",
    "smallest",
    "spearman",
    "stress",
    "write_trec_run",
]
