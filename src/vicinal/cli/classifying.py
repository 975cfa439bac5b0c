"""`vicinal classify`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from vicinal.cli import reports
from vicinal.cli.options import (
    AsJson,
    LabelField,
    Language,
    Plot,
    Seed,
    expanded,
)
from vicinal.cli.outputs import check_new, check_plot, write_plot
from vicinal.cli.tables import reads_tables
from vicinal.cli.terminal import SOME_LEFT_OUT, counted, say
from vicinal.errors import InputError, SourceError
from vicinal.readers import Options
from vicinal.utf8 import legible

if TYPE_CHECKING:
    from vicinal.ingest.labelled import Texts

app = typer.Typer(help="Label texts by their content.", rich_markup_mode=None)

ModelFile = Annotated[
    Path, Argument(metavar="MODEL", callback=expanded, help="The classifier's file.")
]
Labelled = Annotated[
    Path,
    Argument(
        metavar="DATA",
        callback=expanded,
        help="A table or a collection with labels, or a folder with a folder for each class.",
    ),
]


@app.command()
@reads_tables
def train(
    model: ModelFile,
    data: Labelled,
    features: Annotated[
        str,
        Option(metavar="F", help="words, lsi, a neural model, or a preset such as samsung-tfidf."),
    ] = "words",
    balanced: Annotated[
        bool, Option("--balanced", help="Let each class count alike, however few its texts.")
    ] = False,
    validation: Annotated[
        float, Option(metavar="SHARE", help="Of the texts, to decide when to stop.")
    ] = 0.1,
    terms: Annotated[int, Option(metavar="N", min=0, help="The terms to show for each class.")] = 6,
    seed: Seed = 0,
    language: Language = None,
    label_field: LabelField = None,
    *,
    options: Options,
    as_json: AsJson = False,
) -> int:
    """Learn from labelled texts, and save the classifier in a new file.

    Example: vicinal classify train topics.model articles.csv
    """
    from vicinal.classify import TextClassifier

    check_new(model)
    texts, labels, status = _labelled(data, label_field, options)
    classifier = TextClassifier(
        features,
        language=language or "auto",
        class_weight="balanced" if balanced else None,
        validation=validation,
        random_state=seed,
    ).fit(texts, labels)
    classifier.save(model)
    top = classifier.top_terms(terms) if terms and classifier.has_terms else {}
    reports.show_classes(Counter(labels), top, as_json)
    accuracy = classifier.validation_accuracy_
    score = (
        "Too few were held out to score it"
        if accuracy is None
        else f"Its held-out accuracy is {accuracy:.3f}"
    )
    say(f"Trained {model} on {counted(len(texts), 'text')}. {score}.")
    return status


@app.command()
@reads_tables
def predict(
    model: ModelFile,
    data: Annotated[
        Path | None,
        Argument(metavar="[DATA]", help="A file, a folder or a collection; or - for JSON Lines."),
    ] = None,
    given: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="A text, in place of DATA. Repeat it for several."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Show the terms that speak for each label.")
    ] = False,
    store: Annotated[
        str | None, Option(metavar="FIELD", help="Put the labels in the collection, for --where.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Even in documents that have FIELD.")
    ] = False,
    *,
    options: Options,
    as_json: AsJson = False,
) -> int:
    """Label texts.

    Example: vicinal classify predict topics.model notes.vicinal --store topic
    """
    from vicinal.classify import TextClassifier
    from vicinal.collection import Collection
    from vicinal.collection.locations import is_collection
    from vicinal.ingest.labelled import Text, Texts

    if (data is None) == (given is None):
        raise InputError("give either DATA or --text")
    classifier, data = TextClassifier.load(model), data and expanded(data)
    if store is not None:
        if not (data and is_collection(data)):
            raise InputError("--store needs a collection; make one with vicinal index")
        done = (collection := Collection.open(data)).label(
            store, classifier.predict, overwrite=overwrite
        )
        kept = (
            f" The other {left:,} have a {store} already; see --overwrite."
            if (left := len(collection) - done)
            else ""
        )
        say(f"Labelled {counted(done, 'document')}.{kept}")
        return 0
    if data:
        found = _gathered(data, options)
    else:
        found = Texts(
            [Text(str(n), legible(text), {}) for n, text in enumerate(given or (), 1)], []
        )
    classes = classifier.classes_.tolist()
    for text, chances in zip(
        found.texts, classifier.predict_proba(t.text for t in found.texts), strict=True
    ):
        label = classes[chances.argmax()]
        terms = classifier.explain(text.text, label, 5) if explain else None
        reports.show_prediction(text.id, label, float(chances.max()), terms, as_json)
    return SOME_LEFT_OUT if found.problems else 0


@app.command("eval")
@reads_tables
def evaluate(
    model: ModelFile,
    data: Labelled,
    plot: Plot = None,
    label_field: LabelField = None,
    *,
    options: Options,
    as_json: AsJson = False,
) -> int:
    """Measure a classifier on labelled texts that it has not seen, and draw its confusion matrix.

    Example: vicinal classify eval topics.model test.csv
    """
    from vicinal.classify import TextClassifier
    from vicinal.evaluate import confusion
    from vicinal.evaluate.plotting import plot_confusion
    from vicinal.ingest.labelled import spelling_of

    check_plot(plot)
    classifier = TextClassifier.load(model)
    texts, labels, status = _labelled(data, label_field, options)
    known = list(map(str, classifier.classes_))
    spelled = {spelling_of(name): name for name in known}
    true = [
        name if name in known else spelled.get(spelling_of(name), name) for name in map(str, labels)
    ]
    if unknown := set(true) - set(known):
        say(f"It was not trained on {counted(len(unknown), 'label')}, such as {min(unknown)!r}.")
    found = confusion(true, list(map(str, classifier.predict(texts))))
    reports.show_confusion(found, as_json)
    write_plot(plot, "confusion", partial(plot_confusion, found))
    return status


def _labelled(
    path: Path,
    label_field: str | None,
    options: Options,
) -> tuple[list[str], list[Any], int]:
    """The texts that have labels, those labels, and an exit status."""
    from vicinal.ingest.labelled import labels_of

    found = _gathered(path, options, label_field)
    pairs = list(zip(found.texts, labels_of(path, found.texts, label_field), strict=True))
    if not (kept := [(text.text, label) for text, label in pairs if label is not None]):
        raise SourceError(path, None, "none of its texts has a label")
    if bare := [text.id for text, label in pairs if label is None]:
        say(f"Left out {counted(len(bare), 'text')} with no label, such as {bare[0]}.")
    return (
        [text for text, _ in kept],
        [label for _, label in kept],
        SOME_LEFT_OUT if found.problems else 0,
    )


def _gathered(path: Path, options: Options, label_field: str | None = None) -> "Texts":
    from vicinal.ingest.labelled import gather

    found = gather(path, options, label_field)
    reports.show_problems(found.problems, is_fatal=not found.texts)
    if not found.texts:
        raise SourceError(path, None, "it has no texts")
    return found
