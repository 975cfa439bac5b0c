"""Writes the reference pages from the code's own signatures, docstrings and help."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import typer

from vicinal.cli.commands import app

DOCS = Path(__file__).resolve().parents[2] / "docs"
PACKAGES = [
    "", ".errors", ".ingest", ".readers", ".text", ".features", ".mapping", ".neighbors",
    ".classify", ".neural", ".matching", ".training", ".evaluate", ".server", ".cluster",
    ".distances", ".interchange.hse",
]  # fmt: skip
#: These serve vicinal's other packages.
INTERNAL = {
    "writer", "stored_vectors", "contents", "from_file", "packed", "collect", "fitted_to",
    "exact_mapper", "stretch", "rounding", "true_distance", "to_json", "from_json", "of",
    "choosing", "changed", "reduce", "terms", "terms_at", "score_passages", "encode_passages",
    "paired", "matrix", "is_one", "collect_any", "conformed", "restored", "measure_from",
    "spell", "checked", "contractive_under", "is_named_for_its_file",
}  # fmt: skip
ONLY = {"vicinal.readers": ["Options"], "vicinal.distances": ["QuadraticForm"]}


def api() -> str:
    lines = ["# The Python API", "", "The guides explain these, and `help()` tells more of each."]
    lines += ["What is not listed here serves vicinal itself, and may change."]
    lines += ["A member that several classes of a package share is listed under the first."]
    for package in (import_module(f"vicinal{name}") for name in PACKAGES):
        lines += ["", f"## `{package.__name__}`", "", "| Name | What it is |", "| --- | --- |"]
        rows = []
        for name in sorted(_public(package), key=lambda name: name not in ("Index", "Mapping")):
            found = getattr(package, name)
            if (inspect.isfunction(found) or inspect.isclass(found)) and _is_from(package, found):
                rows += [_row(f"**`{name}{_signature(found)}`**", found), *_members(found)]
        lines += dict.fromkeys(row for row in rows if not row.endswith("` |  |"))
    return "\n".join([*lines, ""])


def commands() -> str:
    lines = ["# Commands and options", "", "[The command line](cli.md) has what they share."]
    for name, command in _commands("vicinal", typer.main.get_command(app)):
        arguments = [p.metavar for p in command.params if p.param_type_name == "argument"]
        about, _, example = inspect.cleandoc(command.help).partition("\n\nExample: ")
        lines += ["", f"## `{' '.join([name, *arguments])}`", "", f"{about} Example: `{example}`"]
        rows = [
            f"| `{_spelling(p)}` | {p.help or ''} |".replace("|u-v|", r"\|u-v\|")
            for p in command.params
            if p.param_type_name == "option" or p.help
        ]
        lines += ["", "| It takes | Meaning |", "| --- | --- |", *rows]
    return "\n".join([*lines, ""]).replace(r"FILE|TEXT` |", r"FILE\|TEXT` |")


PAGES = {"api.md": api, "commands.md": commands}


def _public(package) -> list[str]:
    """Of the helpers that vicinal shares with itself, only what the guides name."""
    names = getattr(package, "__all__", None) or [n for n in vars(package) if n[0] != "_"]
    if package.__name__.endswith(".errors"):
        return [name for name in names if name.endswith("Error")]
    return [name for name in names if name in ONLY.get(package.__name__, names)]


def _commands(name, command):
    for inner, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {inner}", each)
    if not hasattr(command, "commands"):
        yield name, command


def _spelling(parameter) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar
    return " ".join(
        [", ".join(parameter.opts + parameter.secondary_opts), parameter.metavar or ""]
    ).strip()


def _is_from(package, found) -> bool:
    return found.__module__.startswith(package.__name__)


def _is_ours(found) -> bool:
    return found.__module__.startswith("vicinal")


def _members(kind):
    bases = filter(_is_ours, kind.__mro__) if inspect.isclass(kind) else ()
    for name in dict.fromkeys(name for base in bases for name in vars(base)):
        found = getattr(kind, name, None)
        if name.startswith("_") or name.endswith("_request") or name in INTERNAL:
            continue
        if isinstance(found, property | cached_property):
            yield _row(f"`.{name}`", found)
        elif inspect.isroutine(found):
            yield _row(f"`.{name}{_signature(found)}`", found)


def _signature(found) -> str:
    if inspect.isclass(found) and _is_made_for_you(found):
        return ""
    shown = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(found).parameters.values()
        if each.name != "self"
    ]
    return re.sub(r"=(<[^=]*>|Ellipsis|Schedule\(.*?>\))", "=…", str(inspect.Signature(shown)))


def _is_made_for_you(kind) -> bool:
    named = kind.__name__ in ("Hit", "Hits", "Partitions", "Snippet", "Mapping", "Index")
    return named or issubclass(kind, Exception) or hasattr(kind, "build") or hasattr(kind, "create")


def _docstring(found) -> str | None:
    """None that is inherited from scikit-learn."""
    is_inherited = found.__doc__ is None and getattr(found, "__name__", "") == "fit_transform"
    return None if is_inherited else inspect.getdoc(found)


def _row(head: str, found) -> str:
    about = " ".join((_docstring(found) or "").partition("\n\n")[0].split())
    is_automatic = about.startswith(f"{getattr(found, '__name__', '')}(")
    return f"| {head} | {'' if is_automatic else about.replace('|', '&#124;')} |"


if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), "utf-8")
