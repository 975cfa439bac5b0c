"""Texts with their labels: from a column, or from a folder for each class."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.collection import Collection
from vicinal.collection.documents import from_record, to_record
from vicinal.collection.locations import is_collection
from vicinal.errors import InputError, SourceError, describe
from vicinal.ingest.sources import STDIN, find_sources
from vicinal.readers import Options, Reading, is_readable, read_documents, title_from
from vicinal.readers.fields import is_title_name, listed, simple
from vicinal.readers.opening import read_text
from vicinal.readers.reading import NO_FIELD
from vicinal.store.values import value_writer

#: Names for a column of labels, in groups from the likeliest.
_LABELS = (
    ("label", "метка", "štítek", "标签"),
    (
        "class",
        "category",
        "topic",
        "target",
        "класс",
        "категория",
        "тема",
        "kategorie",
        "类别",
        "分类",
    ),
)
_NO_LABEL = frozenset({"", "-", "?", "n/a", "#n/a", "nan", "null"})


class Text(NamedTuple):
    id: str
    text: str
    fields: dict[str, Any]
    folder: str | None = None  # the one just under the path that was given


class Texts(NamedTuple):
    texts: list[Text]
    problems: list[SourceError]


def gather(path: Path, options: Options, label_field: str | None = None) -> Texts:
    """A collection's documents, or those of files. A file's name is never part of its text."""
    if is_collection(path):
        return Texts(
            [Text(d.id, f"{d.title}\n{d.text}".strip(), d.metadata) for d in Collection.open(path)],
            [],
        )
    if label_field and not options.title_field and is_title_name(label_field):
        options = options._replace(title_field=NO_FIELD)
    found, options = Texts([], []), options.checked()
    if str(path) == STDIN:
        found.texts.extend(_read(Reading(None, "line", options, None, found.problems.append), None))
        return found
    sources = find_sources([path], path if path.is_dir() else path.parent, _is_wanted)
    found.problems.extend(sources.problems)
    for name, source in sources.files.items():
        folder = name.partition("/")[0] if path.is_dir() and "/" in name else None
        try:
            reading = Reading(Path(source.path), name, options, None, found.problems.append)
            found.texts.extend(list(_read(reading, folder)))
        except SourceError as error:
            found.problems.append(error)
    return found


def _is_wanted(name: str) -> bool:
    """Corpora for classifying often have plain text in files with no ending."""
    return is_readable(name) or "." not in name


def _read(reading: Reading, folder: str | None) -> Iterator[Text]:
    if reading.path and "." not in reading.path.name:
        yield Text(reading.name, read_text(reading), {}, folder)
        return
    write = value_writer()
    for line, row in read_documents(reading):
        if not line and row["title"] == title_from(reading.name):
            row["title"] = ""
        try:
            document = from_record(to_record(row, False, write))
        except InputError as error:
            reading.reject(line, str(error))
        else:
            yield Text(
                document.id, f"{document.title}\n{document.text}".strip(), document.metadata, folder
            )


def labels_of(path: Path, texts: list[Text], label_field: str | None) -> list[str | None]:
    """A column wins over folders. Labels that differ only in case get their commonest spelling."""
    names = {simple(name): name for text in texts for name in text.fields}
    groups = [(simple(label_field), f"{simple(label_field)}_")] if label_field else _LABELS
    found = next(filter(None, ([key for key in group if key in names] for group in groups)), [])
    if len(found) == 1:
        labels = [_label(path, text, found[0]) for text in texts]
    elif not (found or label_field) and any(text.folder for text in texts):
        labels = [text.folder for text in texts]
    else:
        trouble = "several columns of labels" if found else f"no {label_field or 'label'} column"
        advice = "Choose one with --label-field, or give a folder for each class"
        raise SourceError(
            path, None, f"it has {trouble}. It has: {listed(names.values())}. {advice}"
        )
    spellings = {
        label.casefold(): label for label, _ in Counter(filter(None, labels)).most_common()[::-1]
    }
    return [label and spellings[label.casefold()] for label in labels]


def _label(path: Path, text: Text, key: str) -> str | None:
    cell = next((cell for name, cell in text.fields.items() if simple(name) == key), None)
    cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    if cell is None or cell == []:
        return None
    if isinstance(cell, list | dict) or (isinstance(cell, float) and cell % 1 > 0):
        raise SourceError(
            path, None, f"the label of {text.id} must name one class, not {describe(cell)}"
        )
    label = " ".join(
        str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).split()
    )
    return None if label.lower() in _NO_LABEL else label
