"""Documents as JSON Lines, in the form that vicinal reads back."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from vicinal.interchange.json_values import to_json
from vicinal.readers.fields import free_name

if TYPE_CHECKING:
    from vicinal.collection import Document


def lines_of(documents: Iterable["Document"]) -> Iterator[bytes]:
    for document in documents:
        row: dict[str, Any] = {"id": document.id, "title": document.title, "text": document.text}
        if document.passages != ((document.text, None, None, None),):
            places = (passage._asdict().items() for passage in document.passages)
            row["passages"] = [{k: v for k, v in place if v is not None} for place in places]
        for key, value in document.metadata.items():
            row[free_name("passages_" if key == "passages" else key, row)] = value
        yield f"{to_json(row)}\n".encode()
