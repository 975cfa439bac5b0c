"""Documents as users see them, and as the six byte strings that a segment stores."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import xxhash

from vicinal.errors import DocumentError, InputError, describe
from vicinal.readers import is_readable, title_from
from vicinal.store.values import read_value, value_writer
from vicinal.text.splitting import split_passages
from vicinal.utf8 import decode, encode

LONGEST_ID = 4096  # bytes, as are the next two
LONGEST_TITLE = 1 << 14
LARGEST_DOCUMENT = 120 << 20
MOST_PASSAGES = 500_000
DEEPEST = 100  # levels of metadata


class Passage(NamedTuple):
    """A part of a document that is scored by itself, and its place."""

    text: str
    heading: str | None = None
    page: int | None = None
    line: int | None = None


@dataclass(frozen=True)
class Document:
    """A document. Each of its passages is a stretch of `text`, in order."""

    id: str
    text: str
    title: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    passages: tuple[Passage, ...] = ()

    @property
    def is_named_for_its_file(self) -> bool:
        """Whether its title is only the name of a file that has none."""
        return is_readable(self.id) and self.title == title_from(self.id)

    @property
    def content(self) -> str:
        """Its own title, and its text."""
        return f"{'' if self.is_named_for_its_file else self.title}\n{self.text}".strip()


#: Id, title, text, metadata, layout and origin. A layout lists each passage's first and last byte
#: and its place; it is empty where the whole text is one passage with no place. An origin is the
#: key of the file that it was read from and a digest of the record, eight bytes each; or is empty.
Record = tuple[bytes, bytes, bytes, bytes, bytes, bytes]
FIELDS = 6
ORIGIN = struct.Struct("<qQ")
DocumentLike = str | Mapping[str, Any] | Document

_ABSENT: Any = object()
_NESTING = (dict, list, tuple)


def to_records(documents: Iterable[DocumentLike], split: bool) -> Iterator[Record]:
    """Check each document as it arrives. Nothing that passes can fail later."""
    write = value_writer()
    for number, document in enumerate(documents, 1):
        try:
            yield to_record(document, split, write)
        except InputError as error:
            raise DocumentError(number, str(error)) from None


def from_record(record: Record) -> Document:
    id_, title, text, metadata, layout, _ = record
    whole = decode(text)
    passages = [Passage(whole)]
    if layout:
        passages = [Passage(decode(text[start:end]), *at) for start, end, *at in read_value(layout)]
    fields = dict(read_value(metadata)) if metadata else {}
    return Document(decode(id_), whole, decode(title), fields, tuple(passages))


def passage_bytes(record: Record) -> list[bytes]:
    _, _, text, _, layout, _ = record
    return [text[start:end] for start, end, *_ in read_value(layout)] if layout else [text]


def id_bytes(id_: object) -> bytes:
    if isinstance(id_, Integral) and not isinstance(id_, bool):
        id_ = str(id_)
    if not isinstance(id_, str):
        raise InputError(f"an id must be a string or a whole number, not {describe(id_)}")
    return encode(id_)


def to_record(document: object, split: bool, write: Callable[[Any], bytes]) -> Record:
    # This runs once a document with the GIL held, so the usual case takes the fewest steps.
    if type(document) is dict or isinstance(document, Mapping):
        fields = dict(document)
        if (id_ := fields.pop("id", None)) is None:
            id_ = fields.pop("_id", None)
        title, text = fields.pop("title", None), fields.pop("text", _ABSENT)
        passages = fields.pop("passages", None)
    elif isinstance(document, str):
        id_, title, text, passages, fields = None, None, document, None, {}
    elif isinstance(document, Document):
        id_, title, text, fields = document.id, document.title, document.text, document.metadata
        passages = document.passages or None
        if not isinstance(fields, Mapping):
            raise InputError(f"its metadata must be a dict, not {describe(fields)}")
    else:
        raise InputError(f"it must be a string or a dict, not {describe(document)}")

    layout = b""
    if passages is not None or split or type(text) is not str:
        text, places = _arrange(text, passages, split, fields)
        layout = write(places) if places else b""
    heading = b"" if title is None else encode(_string("title", title))
    body = text.encode("utf-8", "surrogatepass")
    try:
        metadata = write(fields) if fields else b""
        if len(metadata) > DEEPEST and _is_too_deep(fields):  # each level takes a byte
            raise RecursionError
    except (ValueError, RecursionError) as error:
        reason = error if isinstance(error, InputError) else f"it is over {DEEPEST} levels deep"
        raise InputError(f"its metadata cannot be stored: {reason}") from None

    if id_ is None:
        # Anything else that differs makes another document, so that none replaces it unasked.
        content = write([heading, body, metadata]) if heading or metadata else body
        id_ = xxhash.xxh3_128_hexdigest(content)
    key = id_.encode("utf-8", "surrogatepass") if type(id_) is str else id_bytes(id_)
    if not 0 < len(key) <= LONGEST_ID or 0 in key:
        raise InputError(
            f"its id must have 1 to {LONGEST_ID} bytes, none zero; not {describe(id_)}"
        )
    if heading or len(body) + len(metadata) > LARGEST_DOCUMENT:
        _check_size(heading, len(body) + len(metadata), len(places) if layout else 1)
    return key, heading, body, metadata, layout, b""


def _is_too_deep(fields: Mapping[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(DEEPEST):
        inside = (each.values() if isinstance(each, Mapping) else each for each in level)
        level = [value for values in inside for value in values if isinstance(value, _NESTING)]
        if not level:
            return False
    return True


def _check_size(title: bytes, size: int, passages: int) -> None:
    if len(title) > LONGEST_TITLE:
        raise InputError(f"its title has {len(title)} bytes; the limit is {LONGEST_TITLE}")
    if (size := size + len(title) * passages) > LARGEST_DOCUMENT:
        raise InputError(f"it has {size >> 20} MB; the limit is {LARGEST_DOCUMENT >> 20} MB")


def _arrange(
    text: Any, passages: Any, split: bool, fields: Mapping[str, Any]
) -> tuple[str, list[list[Any]]]:
    """A document's whole text, and its layout."""
    if passages is None:
        if text is _ABSENT:
            others = ", ".join(map(str, list(fields)[:10])) or "none"
            raise InputError(f'it has no "text" field. Its other fields: {others}')
        text = "" if text is None else _string("text", text)
        given = [Passage(text)]
    elif isinstance(passages, list | tuple):
        given = [_passage(passage) for passage in passages]
        is_joined = text is _ABSENT or text is None
        text = "\n\n".join(p.text for p in given) if is_joined else _string("text", text)
    else:
        raise InputError(f"passages must be a list, not {describe(passages)}")
    if len(text) > LARGEST_DOCUMENT:
        _check_size(b"", len(text), 1)
    if split:
        given = [part for passage in given for part in _split(passage)]
    if len(given) > MOST_PASSAGES:
        raise InputError(f"it has {len(given)} passages; the limit is {MOST_PASSAGES}")
    if not given and text.strip():
        raise InputError("it has text, but its list of passages is empty")
    return text, [] if given == [Passage(text)] else _locate(given, encode(text))


def _locate(passages: list[Passage], text: bytes) -> list[list[Any]]:
    layout, end = [], 0
    for number, passage in enumerate(passages, 1):
        part = encode(passage.text)
        if (start := text.find(part, end)) < 0:
            raise InputError(f"passage {number} is not in its text; give passages or text alone")
        end = start + len(part)
        layout.append([start, end, *passage[1:]])
    return layout


def _split(passage: Passage) -> Iterator[Passage]:
    for text, lines_before in split_passages(passage.text):
        line = None if passage.line is None else passage.line + lines_before
        yield passage._replace(text=text, line=line)


def _passage(given: object) -> Passage:
    if isinstance(given, str):
        return Passage(given)
    if isinstance(given, Mapping) and "text" in given and set(given) <= set(Passage._fields):
        given = Passage(**given)
    if not isinstance(given, Passage):
        raise InputError(
            f"a passage must be a string or a dict of text, heading, page and line, "
            f"not {describe(given)}"
        )
    _string("a passage's text", given.text)
    if given.heading is not None:
        _string("heading", given.heading)
    for name, number in (("page", given.page), ("line", given.line)):
        if not isinstance(number, Integral | None):
            raise InputError(f"{name} must be a whole number, not {describe(number)}")
    return given


def _string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {describe(value)}")
    return value
