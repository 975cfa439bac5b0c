"""What a reader is given."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from vicinal.errors import SourceError, one_of

Documents = Iterator[tuple[int, dict[str, Any]]]

NO_FIELD = "none"
SPELLINGS = {
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy"),
    "encoding": ("cp1250", "cp1251", "cp1252", "koi8-r", "gbk"),
}


class Options(NamedTuple):
    """How to read files. What is not given is worked out from each."""

    text_field: Iterable[str] = ()
    id_field: str | None = None  # or `NO_FIELD`, as may the next be
    title_field: str | None = None
    decimal: str | None = None  # one of its `SPELLINGS`, as are the next
    date_order: str | None = None
    encoding: str | None = None  # of any text that is not Unicode
    apart: int = 0  # if any: how many columns of text a row has, which are not to be joined

    def checked(self) -> "Options":
        for name, choices in SPELLINGS.items():
            if (given := getattr(self, name)) is not None:
                one_of(name, given, choices)
        texts = self.text_field
        return self._replace(text_field=(texts,) if isinstance(texts, str) else tuple(texts))


def _raise(error: SourceError) -> NoReturn:
    raise error


class Reading(NamedTuple):
    path: Path | None  # None for standard input
    name: str  # the id of the file's document, or the start of the ids of rows that have none
    options: Options = Options()
    on_progress: Callable[[int], None] | None = None  # is told how many bytes have been read
    on_bad_row: Callable[[SourceError], None] = _raise

    @property
    def shown(self) -> str:
        return str(self.path or "standard input")

    def reject(self, line: int, reason: str) -> None:
        """Report a row that is left out."""
        self.on_bad_row(SourceError(self.shown, line, reason))
