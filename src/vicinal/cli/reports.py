"""How results look."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from vicinal.cli.terminal import inert, say, show, show_json

if TYPE_CHECKING:
    from vicinal.collection import Hit
    from vicinal.mapping.topics import Topic


def show_hits(hits: Sequence["Hit"], as_json: bool) -> None:
    for rank, hit in enumerate(hits, 1):
        if as_json:
            fields = ("id", "score", "title", "snippet", "metadata")
            show_json({name: getattr(hit, name) for name in fields})
        else:
            _show_hit(rank, hit)
    if not hits:
        say("No document matches.")


def _show_hit(rank: int, hit: "Hit") -> None:
    passage = hit.passage
    heading = None if passage.heading == hit.title else passage.heading
    details = [
        hit.id if hit.title else None,
        heading,
        f"page {passage.page}" if passage.page else None,
        f"line {passage.line}" if passage.line else None,
        f"score {hit.score:.2f}",
    ]
    name = typer.style(inert(hit.title or hit.id), bold=True)
    show(f"{rank:2}. {name}  {typer.style(inert(', '.join(filter(None, details))), dim=True)}")
    pieces = [
        typer.style(inert(text), "yellow", bold=True) if is_match else inert(text)
        for text, is_match in hit.snippet.pieces()
    ]
    show(f"    {''.join(pieces)}")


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


def show_table(rows: Mapping[str, object]) -> None:
    width = max(map(len, rows))
    for name, value in rows.items():
        show(f"{name:{width}}  {inert(value)}")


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
        }
    )


def describe_languages(info: Mapping[str, Any]) -> str:
    """Such as "auto (Latin: cs, Cyrillic: ru for now)"."""
    chosen = [
        f"{script}: {code}{' for now' * (script in info['provisional'])}"
        for script, code in info["languages"].items()
    ]
    return f"{info['language']} ({', '.join(chosen)})" if chosen else str(info["language"])
