"""How results look."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from vicinal.cli.terminal import counted, inert, say, show, show_json

if TYPE_CHECKING:
    from vicinal.classify.classifier import Term
    from vicinal.collection import Collection, Hit, Hits, Passage
    from vicinal.evaluate import Confusion, Trial
    from vicinal.ingest import Outcome
    from vicinal.mapping.topics import Topic
    from vicinal.matching import Duplicate
    from vicinal.training import Report

_MOST_PASSAGES = 3  # of a hit


def show_hits(hits: "Hits", as_json: bool) -> None:
    if as_json:
        for hit, fields in zip(hits, hits.to_dicts(), strict=True):
            passages = [
                {"heading": p.heading, "page": p.page, "line": p.line, "snippet": hit.snippet_of(p)}
                for p in hit.passages[:_MOST_PASSAGES]
            ]
            show_json(fields | {"passages": passages})
    else:
        for rank, hit in enumerate(hits, 1):
            _show_hit(rank, hit)
    if not hits:
        say("No document matches.")


def _show_hit(rank: int, hit: "Hit") -> None:
    best, *others = hit.passages
    file = None if hit.id.startswith(hit.file or "") else hit.file
    details = [hit.id if hit.title else None, file, _place(hit, best), f"score {hit.score:.2f}"]
    name = typer.style(inert(hit.title or hit.id), bold=True)
    show(f"{rank:2}. {name}  {_dim(', '.join(filter(None, details)))}")
    pieces = [
        typer.style(inert(text), "yellow", bold=True) if is_match else inert(text)
        for text, is_match in hit.snippet.pieces()
    ]
    show(f"    {''.join(pieces)}")
    places = dict.fromkeys(_place(hit, passage) for passage in others[: 4 * _MOST_PASSAGES])
    if also := [place for place in places if place not in ("", _place(hit, best))]:
        show(_dim(f"    also {'; '.join(also[: _MOST_PASSAGES - 1])}"))


def _place(hit: "Hit", passage: "Passage") -> str:
    heading = None if passage.heading == hit.title else passage.heading
    page, line = passage.page and f"page {passage.page}", passage.line and f"line {passage.line}"
    return ", ".join(map(str, filter(None, [heading, page, line])))


def _dim(text: str) -> str:
    return typer.style(inert(text), dim=True)


def show_problems(problems: Sequence[Exception], is_fatal: bool) -> None:
    """If they are fatal, the last is raised."""
    for problem in problems[: -1 if is_fatal else None]:
        say(f"error: {problem}")
    if is_fatal and problems:
        raise problems[-1]


def describe_sync(outcome: "Outcome") -> str:
    """Such as "Added 2 documents, removed 1. Read 2 files; 90 unchanged."."""
    changes = [
        f"{verb} {count:,}" for verb in ("replaced", "removed") if (count := getattr(outcome, verb))
    ]
    spared = [
        f"{count:,} {state}"
        for state in ("moved", "unchanged")
        if (count := getattr(outcome, state))
    ]
    documents = ", ".join([f"Added {counted(outcome.added, 'document')}", *changes])
    files = "; ".join([f"Read {counted(outcome.read, 'file')}", *spared])
    return f"{documents}. {files}."


def show_topics(topics: Sequence["Topic"], as_json: bool) -> None:
    for rank, topic in enumerate(topics, 1):
        if as_json:
            show_json(topic._asdict())
        else:
            show(
                f"{rank:2}. {typer.style(f'{topic.singular_value:6.2f}', dim=True)}  {inert(topic)}"
            )


def show_measures(by_mode: Mapping[str, Mapping[str, float]], as_json: bool) -> None:
    """With several modes, each has a column, or a line of JSON that names it."""
    is_one = len(by_mode) == 1
    if as_json:
        for mode, measures in by_mode.items():
            show_json(dict(measures) if is_one else {"mode": mode, **measures})
        return
    rows = {} if is_one else {"": "  ".join(f"{mode:>8}" for mode in by_mode)}
    for name in next(iter(by_mode.values())):
        rows[name] = "  ".join(f"{measures[name]:8.4f}" for measures in by_mode.values())
    show_table(rows)


def show_pairs(pairs: Sequence[Sequence[str]], scores: Sequence[float], as_json: bool) -> None:
    for (first, second), score in zip(pairs, scores, strict=True):
        if as_json:
            show_json({"score": score, "text_a": first, "text_b": second})
        else:
            show(f"{score:7.4f}  {_brief(first)}  {_dim('|')}  {_brief(second)}")


def show_duplicates(
    found: Sequence["Duplicate"], texts: "Collection | Mapping[str, str]", as_json: bool
) -> None:
    for duplicate in found:
        if as_json:
            show_json(duplicate._asdict())
            continue
        id_, original, cosine = duplicate
        show(f"{cosine:.3f}  {inert(id_)}  repeats  {inert(original)}")
        for each in (texts.get(id_), texts.get(original)):
            text = each if isinstance(each, str) else each.text if each else ""
            show(_dim(f"       {_brief(text, 90)}"))
    say(f"Found {counted(len(found), 'near-duplicate')} among {counted(len(texts), 'text')}.")


def _brief(text: str, most: int = 45) -> str:
    return inert(text if len(text) <= most else f"{text[: most - 1]}…")


def show_training(report: "Report", as_json: bool) -> None:
    if as_json:
        show_json(asdict(report))
    else:
        show_table(
            {
                "model": report.output,
                "trained on": f"{counted(report.trained_on, 'example')}, in {report.seconds:.0f} s",
                "held out": f"{report.held_out:,}",
                report.measure: f"{report.before:.4f} before, {report.after:.4f} after",
            }
        )
    if report.after <= report.before:
        say("The training gained nothing. Keep the first model, or try more examples.")


def show_trials(
    trials: Sequence["Trial"], best: "Trial | None", k: int, recall: float, as_json: bool
) -> None:
    names = "contractive", f"recall@{k}", "stress", "distortion", "false hits", "false drops"
    rows = [["method", "dimensions", *names, "precision", "recall", "seconds", "calls"]]
    for trial in trials:
        method, size, is_contractive, seconds, calls, found = trial
        if as_json:
            fields = trial._asdict()
            show_json(fields | fields.pop("assessment")._asdict() | {"is_smallest": trial is best})
        numbers = found.neighbor_recall, *found[:2], *found[3:], seconds
        cells = map(format, numbers, (".3f", ".2g", ".3g", ",.1f", ".1f", ".3f", ".3f", ".2f"))
        rows.append([method, str(size), "yes" if is_contractive else "no", *cells, f"{calls:,}"])
    if not as_json:
        show_columns(rows)
    if best:
        reached = f"{best.method} with {counted(best.dimensions, 'dimension')}"
        say(f"The smallest with a recall@{k} of {recall:g} is {reached}.")
    else:
        most = max(trial.assessment.neighbor_recall for trial in trials)
        say(f"None has a recall@{k} of {recall:g}; the best is {most:.3f}. Try more --dimensions.")


def show_classes(
    sizes: Mapping[Any, int], terms: Mapping[Any, Sequence["Term"]], as_json: bool
) -> None:
    width = len(f"{max(sizes.values()):,}")
    found = {label: [term for term, _ in terms.get(label, ())] for label in sorted(sizes)}
    if as_json:
        for label, words in found.items():
            show_json({"label": label, "texts": sizes[label], "terms": words})
    else:
        show_table(
            {str(label): f"{sizes[label]:{width},}  {' '.join(w)}" for label, w in found.items()}
        )


def show_prediction(
    id_: str, label: object, probability: float, terms: Sequence["Term"] | None, as_json: bool
) -> None:
    if as_json:
        fields = {"id": id_, "label": label, "probability": probability}
        show_json(fields if terms is None else fields | {"terms": dict(terms)})
    else:
        why = f"  {_dim(' '.join(term for term, _ in terms))}" if terms else ""
        show(f"{probability:.2f}  {typer.style(inert(label), bold=True)}  {inert(id_)}{why}")


def show_confusion(found: "Confusion", as_json: bool) -> None:
    measures = {"accuracy": found.accuracy, "macro-F1": found.macro_f1}
    if as_json:
        classes = [each._asdict() for each in found.classes]
        show_json(measures | {"classes": classes, "confusion": found.counts.tolist()})
        return
    rows = [
        [f"{number:2}. {label}", *(f"{share:.3f}" for share in shares), f"{texts:,}"]
        for number, (label, *shares, texts) in enumerate(found.classes, 1)
    ]
    show_columns([["", "precision", "recall", "F1", "texts"], *rows])
    show_table({name: f"{value:.4f}" for name, value in measures.items()})


def show_columns(rows: Sequence[Sequence[str]]) -> None:
    """The first is aligned left, and the others right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        show(inert("  ".join([name.ljust(first), *map(str.rjust, cells, widths)])))


def show_table(rows: Mapping[str, object]) -> None:
    width = max(map(len, rows))
    for name, value in rows.items():
        show(inert(f"{name:{width}}  {value}"))


def show_info(info: Mapping[str, Any]) -> None:
    stop_words = info["stop_words"]
    show_table(
        {
            "path": info["path"],
            **{
                name: f"{info[name]:,}" for name in ("documents", "passages", "deleted", "segments")
            },
            "size": f"{info['bytes'] / 1e6:,.2f} MB",
            "language": describe_languages(info),
            "terms": "lemmas" if info["lemmas"] else "stems",
            "stop words": "built in" if stop_words is None else f"{stop_words} of your own",
            "semantic": info["semantic"] or "none",
            **({"to encode": counted(info["pending"], "passage")} if info["pending"] else {}),
        }
    )


def describe_languages(info: Mapping[str, Any]) -> str:
    """Such as "auto (Latin: cs, Cyrillic: ru for now)"."""
    chosen = [
        f"{script}: {code}{' for now' * (script in info['provisional'])}"
        for script, code in info["languages"].items()
    ]
    return f"{info['language']} ({', '.join(chosen)})" if chosen else str(info["language"])
