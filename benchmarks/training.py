"""What each method of training gains on a test split, which nothing else reads."""

import json
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.inputs import DATA
from benchmarks.measuring import Report
from vicinal.matching import Matcher, agreement
from vicinal.readers.examples import read_examples

MINILM, DISTILBERT = "all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"
TEXTS = "--text-field text_a --text-field text_b --limit 3000 --epochs 1 --batch-size 32"
#: For each output: the method, the set, the model to start from, options, and the model to beat.
RUNS = {
    "cosine-ru": ("pairs", "stsb-ru", "multilingual", "--epochs 1", "multilingual"),
    "cosine": ("pairs", "sick-en", MINILM, "", MINILM),
    "layer": ("pairs", "sick-en", MINILM, "--layer", MINILM),
    "cross": ("cross-encoder", "sick-en", MINILM, "", "cosine"),
    "dropout": ("contrastive", "stsb-en", DISTILBERT, f"{TEXTS} --by dropout", DISTILBERT),
    "rows": ("contrastive", "stsb-en", DISTILBERT, f"{TEXTS} --by rows", DISTILBERT),
    "edits": ("contrastive", "stsb-en", DISTILBERT, f"{TEXTS} --by edits", DISTILBERT),
    "labels": ("pairs", "stsb-en", DISTILBERT, "--limit 300", DISTILBERT),
    "both": ("pairs", "stsb-en", "rows", "--limit 300", "labels"),
    "triplets": ("triplets", "scifact", MINILM, "--epochs 1", MINILM),
}


def run(report: Report, scratch: Path, names: list[str]) -> None:
    def vicinal(*arguments: object) -> dict:
        command = [sys.executable, "-m", "vicinal", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def found(model: str) -> str:
        return str(scratch / model) if model in RUNS else model

    @cache
    def tested(model: str, name: str) -> float:
        if (folder := DATA / "retrieval" / name).exists():
            return vicinal("eval", folder, "--semantic", found(model), "--mode", "semantic")[
                "nDCG@10"
            ]
        pairs, labels = read_examples(DATA / "pairs" / name / "test.tsv.gz", 2)
        return agreement(Matcher(found(model)).score(pairs), labels)[1]

    for output, (method, name, model, options, rival) in RUNS.items():
        data, dev = DATA / "retrieval" / name, []
        if method != "triplets":
            data, dev = (
                (folder := DATA / "pairs" / name) / "train.tsv.gz",
                ["--dev", folder / "dev.tsv.gz"],
            )
        done = vicinal(
            "train",
            method,
            data,
            found(output),
            "--model",
            found(model),
            *dev,
            *shlex.split(options),
        )
        figures = "held out {before:.4f} to {after:.4f} {measure}, {seconds:.0f} s".format(**done)
        report.at_least(
            f"{output} on {name}, over {rival}",
            tested(output, name),
            tested(rival, name) + 0.001,
            figures,
        )
