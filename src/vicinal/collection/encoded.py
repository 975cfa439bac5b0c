"""The settings of a collection whose vectors come from a neural model, or from its user."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from vicinal.collection.vectors import Vectors
from vicinal.neural.cards import Card
from vicinal.store.files import FileEntry
from vicinal.store.folders import Folder

if TYPE_CHECKING:
    from vicinal.neural import Encoder

OWN = "own"


class Encoded(NamedTuple):
    """A segment is *pending* until it has its vectors."""

    model: Card | None  # None if the user brings the vectors
    dimensions: int  # zero until they have brought one
    spare: tuple[Vectors, ...] = ()  # which no segment owns, and pending ones may need

    @property
    def name(self) -> str:
        return self.model.name if self.model else OWN

    def encoder(self) -> "Encoder":
        assert self.model
        return self.model.encoder("reindex with the model to use; keyword mode needs none")

    def shares_vectors_with(self, other: object) -> bool:
        def maker(card: Card | None) -> object:
            return card and (card.fingerprint, card.passage_prefix, card.precision)

        return isinstance(other, Encoded) and maker(self.model) == maker(other.model)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "encoded",
            "encoder": self.model and self.model._asdict(),
            "dimensions": self.dimensions,
            "spare": [vectors.entry for vectors in self.spare],
        }

    @classmethod
    def from_json(cls, folder: Folder, saved: Mapping[str, Any], known: object) -> "Encoded":
        opened = {each.entry: each for each in known.spare} if isinstance(known, Encoded) else {}
        entries = [FileEntry(*entry) for entry in saved["spare"]]
        spare = tuple(opened.get(entry) or Vectors(folder, entry) for entry in entries)
        return cls(
            saved["encoder"] and Card.from_json(saved["encoder"]), int(saved["dimensions"]), spare
        )
