"""Documents as JSON Lines, in the form that vicinal reads back."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vicinal.collection import Document

# Control characters, changes of writing direction, line separators and lone surrogates.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def lines_of(documents: Iterable["Document"]) -> Iterator[bytes]:
    for document in documents:
        row: dict[str, Any] = {"id": document.id, "title": document.title, "text": document.text}
        if document.passages != ((document.text, None, None, None),):
            places = (passage._asdict().items() for passage in document.passages)
            row["passages"] = [{k: v for k, v in place if v is not None} for place in places]
        for key, value in document.metadata.items():
            while key in row or key == "passages":
                key += "_"
            row[key] = value
        yield f"{to_json(row)}\n".encode()


def to_json(value: object, is_ascii: bool = False) -> str:
    """One line, which gives a terminal no orders."""
    line = json.dumps(plain(value), ensure_ascii=is_ascii)
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def plain(value: Any) -> Any:
    """Metadata in the types that JSON has."""
    if isinstance(value, dict):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.hex()
    if value is None or isinstance(value, str | int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
