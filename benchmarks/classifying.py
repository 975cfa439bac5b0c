"""`TextClassifier` beside scikit-learn's pipelines, on one thread."""

from functools import partial
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.inputs import DATA
from benchmarks.measuring import Report
from benchmarks.neighbours import race, shown
from vicinal.classify import TextClassifier
from vicinal.readers import read_documents


def labelled(name: str, split: str) -> tuple[list[str], list[str]]:
    rows = [row for _, row in read_documents(DATA / "classify" / name / f"{split}.jsonl.gz")]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def pipeline(model, **settings):
    return make_pipeline(TfidfVectorizer(sublinear_tf=True, **settings), model)


def run(report: Report, scratch: Path, names: list[str]) -> None:
    train, test = (labelled("20newsgroups", split) for split in ("train", "test"))
    models = {
        "vicinal": TextClassifier(threads=1),
        "LinearSVC": pipeline(LinearSVC()),
        "LogisticRegression": pipeline(LogisticRegression(C=30)),
    }
    times = race({name: partial(model.fit, *train) for name, model in models.items()})
    for peer, target in (("LinearSVC", 2), ("LogisticRegression", 8)):
        ratio = times[peer] / times["vicinal"]
        report.at_least(f"training, over {peer}", ratio, target, shown(times, 1, "s"))
    times = race({name: partial(model.predict, test[0]) for name, model in models.items()})
    report.at_least("predicting", times["LinearSVC"] / times["vicinal"], 4, shown(times, 1, "s"))
    scores = {name: model.score(*test) for name, model in models.items()}
    report.at_least("20 newsgroups", scores["vicinal"], 0.865, shown(scores, 1, ""))
    losses = {
        n: log_loss(test[1], m.predict_proba(test[0]))
        for n, m in models.items()
        if n != "LinearSVC"
    }
    report.note("its log loss", shown(losses, 1, ""))
    seeds = [TextClassifier(random_state=seed).fit(*train).score(*test) for seed in range(1, 6)]
    report.note("with five other seeds", f"{min(seeds):.4f} to {max(seeds):.4f}")
    report.at_least(
        "Samsung's features", TextClassifier("samsung-tfidf").fit(*train).score(*test), 0.7711
    )
    report.note("LSI", f"{TextClassifier('lsi').fit(*train).score(*test):.4f}")

    for name in ("sib200-ru", "sib200-cs", "sib200-zh"):
        train, test = labelled(name, "train"), labelled(name, "test")
        others = {
            "n-grams of characters": pipeline(LinearSVC(), analyzer="char_wb", ngram_range=(1, 4)),
            "multilingual": TextClassifier("multilingual"),
        }
        figures = shown({n: model.fit(*train).score(*test) for n, model in others.items()}, 1, "")
        ours, theirs = (
            m.fit(*train).score(*test) for m in (TextClassifier(), pipeline(LinearSVC()))
        )
        report.at_least(name, ours, theirs + 1e-4, figures)
