"""How results look."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import typer

from vicinal.cli.terminal import inert, show, show_json

if TYPE_CHECKING:
    from vicinal.collection import Hit


def show_hit(rank: int, hit: "Hit") -> None:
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


def show_hit_json(hit: "Hit") -> None:
    fields = ("id", "score", "title", "snippet", "metadata")
    show_json({name: getattr(hit, name) for name in fields})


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
        }
    )


def describe_languages(info: Mapping[str, Any]) -> str:
    """Such as "auto (Latin: cs, Cyrillic: ru for now)"."""
    chosen = [
        f"{script}: {code}{' for now' * (script in info['provisional'])}"
        for script, code in info["languages"].items()
    ]
    return f"{info['language']} ({', '.join(chosen)})" if chosen else str(info["language"])
