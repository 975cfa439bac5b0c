"""The commands that compare texts with a model, and that train one."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vicinal.cli import reports
from vicinal.cli.options import (
    AsJson,
    LabelField,
    Seed,
    StopWords,
    expanded,
)
from vicinal.cli.tables import reads_tables
from vicinal.cli.terminal import progress, say
from vicinal.errors import InputError
from vicinal.readers import Options
from vicinal.utf8 import legible

METHODS = ("pairs", "triplets", "contrastive", "cross-encoder")

app = typer.Typer()

Model = Annotated[
    str | None,
    Option(
        "--model", metavar="MODEL", help="A hub name, a folder, english or multilingual (default)."
    ),
]


@app.command()
@reads_tables
def match(
    first: Annotated[
        str, Argument(metavar="FILE|TEXT", help="A table of pairs; or the first of two texts.")
    ],
    second: Annotated[str | None, Argument(metavar="[TEXT]")] = None,
    model: Model = None,
    by: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="cosine, euclidean, layer or cross-encoder; by default the model's best.",
        ),
    ] = None,
    duplicates: Annotated[
        bool, Option("--duplicates", help="Find near-duplicates in a file, folder or collection.")
    ] = False,
    threshold: Annotated[
        float | None, Option(metavar="COSINE", help="The least for a duplicate; about 0.9.")
    ] = None,
    *,
    options: Options,
    label_field: LabelField = None,
    as_json: AsJson = False,
) -> None:
    """Score pairs of texts, or find near-duplicates.

    Example: vicinal match "a cheap flight" "дешёвый авиабилет"
    """
    from vicinal.cli.opening import read_texts
    from vicinal.matching import Matcher, agreement, find_duplicates
    from vicinal.matching.pairs import ANY_LANGUAGE
    from vicinal.readers.examples import Examples, read_examples

    if (by or second is not None) if duplicates else threshold is not None:
        raise InputError("--duplicates takes one path and --threshold; pairs take --by")
    if duplicates:
        texts = read_texts(expanded(Path(first)), options)
        with progress("Encoding") as on_progress:
            found = find_duplicates(texts, model, threshold, on_progress=on_progress)
        reports.show_duplicates(found, texts, as_json)
        return
    if second is None:
        pairs, labels = read_examples(expanded(Path(first)), 2, options, label_field)
    else:
        pairs, labels = Examples([(legible(first), legible(second))], None)
    scores = Matcher(model or ANY_LANGUAGE, by).score(pairs)
    reports.show_pairs(pairs, scores.tolist(), as_json)
    if labels and len(set(labels)) > 1:
        say("{} against the labels: {:.4f}".format(*agreement(scores, labels)))


@app.command()
@reads_tables
def train(
    method: Annotated[str, Argument(metavar="METHOD", help=f"One of {', '.join(METHODS)}.")],
    data: Annotated[
        Path,
        Argument(
            metavar="DATA",
            callback=expanded,
            help="A table of labelled pairs; of triplets, or a BEIR folder; or any texts.",
        ),
    ],
    output: Annotated[Path, Argument(metavar="OUTPUT", help="A new folder for the model.")],
    model: Model = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Examples to score; by default a tenth of DATA.")
    ] = None,
    layer: Annotated[
        bool, Option("--layer", help="pairs: score by a layer over u, v, |u-v|, not by cosine.")
    ] = False,
    collection: Annotated[
        Path | None,
        Option(metavar="PATH", help="triplets: mine this, not the BEIR folder's corpus."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="HOW", help="contrastive: dropout (default), rows or edits.")
    ] = None,
    synonyms: Annotated[
        Path | None, Option(metavar="FILE", help="For edits: a group of synonyms on each line.")
    ] = None,
    stop_words: StopWords = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Use only so many examples, drawn by the seed.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes over the examples: 2.")] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Examples in a step: 16.")] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="At its peak: 3e-5.")
    ] = None,
    seed: Seed = 0,
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="cpu, cuda or mps; by default a GPU if there is one."),
    ] = None,
    *,
    options: Options,
    label_field: LabelField = None,
    as_json: AsJson = False,
) -> None:
    """Fine-tune a model on your own texts. OUTPUT then works as --semantic or --rerank.

    Example: vicinal train pairs questions.csv tuned
    """
    from vicinal.cli.examples import ExampleReader
    from vicinal.errors import one_of

    one_of("METHOD", method, METHODS)
    for option, owner, given in (
        ("--layer", "pairs", layer),
        ("--collection", "triplets", collection),
        ("--by", "contrastive", by),
        ("--synonyms", "contrastive", synonyms),
        ("--stop-words", "contrastive", stop_words),
    ):
        if given and owner != method:
            raise InputError(f"{option} is only for the method {owner}")
    source = ExampleReader(options, label_field, limit, seed)
    examples, settings = source.for_method(method, data, dev, collection)
    if method == "contrastive":
        settings |= source.for_edits(by, synonyms, stop_words)
    settings |= {"layer": True} if layer else {}
    settings |= {"model": model} if model else {}

    from vicinal import training

    rates = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    with progress("Training") as on_progress:
        schedule = training.Schedule(seed=seed, device=device, on_progress=on_progress)._replace(
            **{name: value for name, value in rates.items() if value is not None}  # type: ignore[arg-type]
        )
        method_of = getattr(training, f"train_{method.replace('-', '_')}")
        report = method_of(examples, output, schedule=schedule, **settings)
    reports.show_training(report, as_json)
