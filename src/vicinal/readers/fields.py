"""Which columns of a table are the text, the id and the title; and its rows as documents."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from vicinal.errors import InputError
from vicinal.readers.reading import NO_FIELD, Documents, Options

SAMPLE = 100  # rows
EMPTY = "it is empty"  # as a failed export is, so its old rows must stay

#: Each with its line. One that could not be read is `None`, and keeps its number.
Rows = Iterable[tuple[int, dict[str, Any] | None]]

_OWN = ("id", "title", "text", "passages")
_BODIES = ("body", "content", "contents", "obsah", "содержание", "текст", "内容", "文本", "正文")
_TEXTS = (
    *_BODIES,
    *("abstract", "article", "comment", "description", "document", "message", "passage", "review"),
    *("summary", "popis", "описание", "отзыв", "描述"),
)
_IDS = ("id", "_id", "doc_id", "docid", "document_id")
_TITLES = ("title", "headline", "subject", "nadpis", "název", "заголовок", "название", "标题")
#: The columns of a table of examples: by their places, and then those of its labels.
_PLACES = (
    (
        "text_a",
        "text1",
        "text_1",
        "sentence1",
        "sentence_a",
        "question1",
        "anchor",
        "query",
        "premise",
        "question",
    ),
    (
        "text_b",
        "text2",
        "text_2",
        "sentence2",
        "sentence_b",
        "question2",
        "positive",
        "passage",
        "hypothesis",
        "answer",
    ),
    ("negative",),
)
LABELS = ("label", "score", "similarity", "is_duplicate", "match", "relevance", "метка", "标签")
APART = "vicinal.texts"  # the key of such a row's texts
_WORD = re.compile(r"[\u3400-\u9fff]{2}|(?<!\S)[^\W\d_]{2}")


class Fields(NamedTuple):
    """Names as `simple` has them. Of those for the id or the title, the first that a row has."""

    texts: Sequence[str]
    ids: Sequence[str]
    titles: Sequence[str]
    are_apart: bool = False

    @classmethod
    def choose(cls, sample: Sequence[Mapping[str, Any]], options: Options) -> "Fields":
        names = {simple(name): name for row in sample for name in row}
        asked = [*options.text_field, options.id_field, options.title_field]
        for name in asked:
            if name not in (None, NO_FIELD) and simple(name) not in names:
                raise InputError(f"it has no column {name!r}. It has: {listed(names.values())}")
        if options.apart:
            return cls(_texts_apart(names, sample, options), (), (), True)
        ids, titles = (
            usual if name is None else () if name == NO_FIELD else (simple(name),)
            for name, usual in ((options.id_field, _IDS), (options.title_field, _TITLES))
        )
        others = {key: name for key, name in names.items() if key not in (*ids, *titles)}
        texts = list(map(simple, options.text_field)) or _obvious_text(others, sample)
        if len(texts) != 1 and not options.text_field:
            found = [names[text] for text in texts] or names.values()
            raise (InputError if texts else NoTextError)(
                f"it has {'several text columns:' if texts else 'no text column. It has:'} "
                f"{listed(found)}. Choose with --text-field, or text_field in Python"
            )
        return cls(texts, ids, titles)

    def among(self, names: Iterable[str]) -> tuple[list[str], str | None, str | None]:
        """The text columns, the id and the title, as these names spell them."""
        spelled = {
            simple(name): name for name in sorted(names, key=lambda name: name == simple(name))
        }
        texts, ids, titles = ([spelled[key] for key in keys if key in spelled] for keys in self[:3])
        return texts, next(iter(ids), None), next(iter(titles), None)


class NoTextError(InputError):
    """A table has nothing that looks like text."""


def simple(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().casefold())


def is_title_name(name: object) -> bool:
    return simple(name) in _TITLES


def is_known(name: object, options: Options) -> bool:
    asked = filter(None, [*options.text_field, options.id_field, options.title_field])
    if options.apart and simple(name) in chain(*_PLACES, LABELS):
        return True
    return simple(name) in (*_OWN, *_TEXTS, *_IDS, *_TITLES, *map(simple, asked))


def documents_of(rows: Rows, options: Options, name: str | None) -> Documents:
    """A row with no id gets `name`, if there is one, and its number."""
    head = list(islice(rows := iter(rows), SAMPLE))
    if sample := [row for _, row in head if row is not None]:
        yield from with_fields(chain(head, rows), Fields.choose(sample, options), name)


def with_fields(rows: Rows, fields: Fields, name: str | None, rows_before: int = 0) -> Documents:
    keys: set[str] | None = None
    for number, (line, row) in enumerate(rows, rows_before + 1):
        if row is None:
            continue
        if row.keys() != keys:
            keys, (texts, id_, title) = set(row), fields.among(row)
            chosen = keys & {*texts, id_, title}
            clashes = {key: free_name(key, keys) for key in _OWN if key in keys - chosen}
        document = row.copy()
        for key in chosen:
            del document[key]
        for key in clashes:
            if _is_plain(key, row[key]):
                document[clashes[key]] = document.pop(key)
        if type(given := row[id_] if id_ else None) is not str:
            given = _as_text(None if isinstance(given, float) and math.isnan(given) else given)
        document["id"] = name and f"{name}:{number}" if given in (None, "") else given
        if title and row[title] not in (None, ""):
            document["title"] = _as_text(row[title])
        if fields.are_apart:
            cells = {simple(name): _as_text(row[name]) for name in texts}
            document[APART] = [cells.get(key) for key in fields.texts]
        elif len(texts) == 1:
            if texts[0] == "passages":
                document["passages"] = _as_text(row["passages"], joins=False)
            else:
                document["text"] = text if type(text := row[texts[0]]) is str else _as_text(text)
        elif texts:
            document["text"] = "\n\n".join(
                filter(None, (str(_as_text(row[t]) or "") for t in texts))
            )
        yield line, document


def free_name(key: str, taken: Container[str]) -> str:
    while key in taken:
        key += "_"
    return key


def _is_plain(key: str, value: object) -> bool:
    """Whether a column that was not chosen is only metadata, in spite of its name."""
    return key != "passages" or not isinstance(value, list)


def _as_text(value: Any, joins: bool = True) -> Any:
    """What cannot be made text is left for `add` to refuse."""
    if type(value) is str or value is None:
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return "\n\n".join(value) if joins and all(isinstance(v, str) for v in value) else value
    return value if isinstance(value, dict | bytes) else str(value)


def _obvious_text(names: Mapping[str, str], sample: Sequence[Mapping[str, Any]]) -> list[str]:
    """One column if it is obvious, or else those that it may be."""
    for own in ("text", "passages"):
        if own in names:
            return [own]
    words = {key: _mean_words(row.get(name) for row in sample) for key, name in names.items()}
    likely = sorted(
        (key for key in names if key in _TEXTS or words[key] >= 3), key=words.__getitem__
    )
    if len(bodies := [key for key in likely if key in _BODIES]) == 1:
        return bodies
    if len(likely) > 1:
        second, longest = likely[-2:]
        is_only_named = [key for key in likely if key in _TEXTS] == [longest]
        if is_only_named or words[longest] > 4 * words[second]:
            return [longest]
    return likely[::-1]


def _texts_apart(
    names: Mapping[str, str], sample: Sequence[Mapping[str, Any]], options: Options
) -> list[str]:
    """Those asked for; those whose names say their places; or else the only ones with words."""
    placed = [[key for key in place if key in names] for place in _PLACES[: options.apart]]
    worded = [
        key
        for key, name in names.items()
        if key not in (*LABELS, *_IDS) and _mean_words(row.get(name) for row in sample) >= 0.5
    ]
    is_named = all(len(keys) == 1 for keys in placed)
    texts = list(map(simple, options.text_field)) or ([*chain(*placed)] if is_named else worded)
    if len(set(texts)) != options.apart:
        raise InputError(
            f"it must have {options.apart} columns of text. It has: {listed(names.values())}. "
            f"Name each with --text-field"
        )
    return texts


def _mean_words(values: Iterator[Any]) -> float:
    texts = [value[:2000] for value in values if value and isinstance(value, str)]
    return sum(len(_WORD.findall(text)) for text in texts) / (len(texts) or 1)


def listed(names: Iterable[object]) -> str:
    shown = [str(name)[:40] for name in islice(names, 21)]
    return ", ".join(shown[:20]) + ", …" * (len(shown) > 20) or "none"
