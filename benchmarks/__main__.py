"""Measure vicinal against its targets. The exit status is 1 if any is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    approximate,
    building,
    classifying,
    clustering,
    features,
    interfaces,
    living,
    meaning,
    namespaces,
    neighbours,
    neural,
    quality,
    readers,
    refining,
    searching,
    serving,
    sharding,
    starting,
    training,
    vector_space,
    whole,
)
from benchmarks.inputs import WORKLOADS
from benchmarks.measuring import Report

JOBS = {
    "search": searching.run,
    "build": building.run,
    "scale": building.run_at_scale,
    "start": starting.run,
    "adds": living.run_adds,
    "sync": living.run_sync,
    "pdfs": living.run_pdfs,
    "quality": quality.run,
    "tfidf": vector_space.run_tfidf,
    "lsi": vector_space.run_lsi,
    "projection": vector_space.run_projection,
    "meaning": meaning.run,
    "model-scale": meaning.run_with_a_model,
    "flat": neighbours.run_flat,
    "kdtree": neighbours.run_kdtree,
    "approximate": approximate.run,
    "refine": refining.run,
    "classify": classifying.run,
    "serve": serving.run,
    "cluster": clustering.run,
    "cluster-memory": clustering.run_past_memory,
    "namespaces": namespaces.run,
    "shards": sharding.run,
    "features": features.run,
    "whole": whole.run,
    "readers": readers.run,
    "interfaces": interfaces.run,
    "models": neural.run_speed,
    "model-quality": neural.run_quality,
    "training": training.run,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
arguments = parser.parse_args()

report = Report()
for job in arguments.jobs:
    with tempfile.TemporaryDirectory() as scratch:
        JOBS[job](report, Path(scratch), arguments.workloads)
sys.exit(report.misses > 0)
