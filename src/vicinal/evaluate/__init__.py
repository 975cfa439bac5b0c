"""Measuring rankings against people's judgements, and against each other."""

from vicinal.evaluate.agreement import spearman
from vicinal.evaluate.beir import JudgedSet, read_beir
from vicinal.evaluate.runs import Run, measure, run_queries, write_trec_run

__all__ = ["JudgedSet", "Run", "measure", "read_beir", "run_queries", "spearman", "write_trec_run"]
