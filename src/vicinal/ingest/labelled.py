"""Texts with their labels: from a column, or from a folder for each class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from vicinal.collection import Collection
from vicinal.collection.documents import from_record, to_record
from vicinal.collection.locations import is_collection
from vicinal.errors import InputError, SourceError, describe
from vicinal.ingest.sources import STDIN, find_sources
from vicinal.readers import Options, Reading, is_readable, read_documents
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
_NO_LABEL = frozenset({"", "-", "?", "n/a", "#n/a", "nan", "null", "[]"})

Label = str | int | bool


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
            [Text(d.id, d.content, d.metadata) for d in Collection.open(path)],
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
        try:
            document = from_record(to_record(row, False, write))
        except InputError as error:
            reading.reject(line, str(error))
        else:
            yield Text(document.id, document.content, document.metadata, folder)


def labels_of(path: Path, texts: list[Text], label_field: str | None) -> list[Label | None]:
    """From a column if most texts have one, or else from the folders."""
    groups = [(simple(label_field), f"{simple(label_field)}_")] if label_field else _LABELS
    columns = [_column(path, text, groups) for text in texts]
    filed, labelled = (sum(map(bool, each)) for each in ((t.folder for t in texts), columns))
    if not label_field and filed > 2 * labelled:
        return _tidied(path, [text.folder for text in texts])
    if not labelled:
        names = listed(dict.fromkeys(name for text in texts for name in text.fields))
        trouble = f"it has no {label_field or 'label'} column. Besides its text and title it has"
        advice = "Choose one with --label-field, or give a folder for each class"
        raise SourceError(path, None, f"{trouble}: {names}. {advice}")
    return _tidied(path, [name and t.fields[name] for t, name in zip(texts, columns, strict=True)])


def spelling_of(label: Label) -> str:
    """What labels share that differ only as people's typing does."""
    return normalize("NFKC", str(label)).casefold().rstrip(".")


def _column(path: Path, text: Text, groups: Sequence[Sequence[str]]) -> str | None:
    for group in groups:
        if len(found := [name for name in text.fields if simple(name) in group]) > 1:
            reason = f"it has several columns of labels: {listed(found)}. Choose with --label-field"
            raise SourceError(path, None, reason)
        if found:
            return found[0]
    return None


def _tidied(path: Path, cells: list[Any]) -> list[Label | None]:
    """Whole numbers and truth values stay so, if all are. Text gets its commonest spelling."""
    cells = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in cells]
    cells = [int(each) if isinstance(each, float) and each.is_integer() else each for each in cells]
    missing = _NO_LABEL - ({"-"} if "+" in cells else set())
    names = [
        None if cell is None or str(cell).strip().lower() in missing else cell for cell in cells
    ]
    given = [name for name in names if name is not None]
    if several := next((each for each in given if isinstance(each, list | dict)), None):
        raise SourceError(path, None, f"a label must name one class, not {describe(several)}")
    if 2 * len({each for each in given if isinstance(each, float)}) > len(given):
        raise SourceError(path, None, "a label must name one class, and these are measurements")
    if set(map(type, given)) in ({bool}, {int}):
        return names
    written = Counter(" ".join(str(each).split()) for each in given)
    usual = {spelling_of(name): name for name, _ in written.most_common()[::-1]}
    return [
        None if each is None else usual[spelling_of(" ".join(str(each).split()))] for each in names
    ]
