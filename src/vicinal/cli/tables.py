"""The options of every command that may read a table."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from vicinal.readers import Options

_HELP = {
    "text_field": ("NAME", "A table's text column. Repeat it for several."),
    "id_field": ("NAME", "A table's id column; or none, to number the rows."),
    "title_field": ("NAME", "A table's title column, or none."),
    "decimal": ("MARK", "point or comma, where a table's 1,234 is unclear."),
    "date_order": ("ORDER", "dmy or mdy, where a table's 01/02/2024 is unclear."),
    "encoding": ("NAME", "Of text that is not Unicode, such as cp1250 or gbk."),
}


def reads_tables(command: Callable[..., Any]) -> Callable[..., Any]:
    """Typer sees these options in place of the command's `options`, which gets them all."""

    @wraps(command)
    def run(**given: Any) -> Any:
        asked = {name: value for name in _HELP if (value := given.pop(name)) is not None}
        return command(**given, options=Options(**asked))

    shown = list[inspect.Parameter]()
    for each in inspect.signature(command).parameters.values():
        shown += map(_parameter, _HELP) if each.name == "options" else [each]
    vars(run)["__signature__"] = inspect.Signature(shown)
    run.__annotations__ = {each.name: each.annotation for each in shown}
    return run


def _parameter(name: str) -> inspect.Parameter:
    (metavar, about), kind = _HELP[name], list[str] if name == "text_field" else str
    annotation = Annotated[kind | None, Option(metavar=metavar, help=about)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
