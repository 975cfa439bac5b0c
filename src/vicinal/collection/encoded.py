"""The settings of a collection whose vectors come from a neural model, or from its user."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vicinal.collection.vectors import Vectors
from vicinal.errors import ModelError, number
from vicinal.store.files import FileEntry
from vicinal.store.folders import Folder

if TYPE_CHECKING:
    from vicinal.neural import Encoder

OWN = "own"


class Card(NamedTuple):
    """Which model it is, and how it is run."""

    name: str
    revision: str | None  # None for a folder
    fingerprint: str
    precision: str
    query_prefix: str
    passage_prefix: str
    baseline: float

    @classmethod
    def of(cls, encoder: "Encoder") -> "Card":
        name, revision, _, _, fingerprint = encoder.files
        if encoder.similarity != "cosine":
            reason = f"it ranks by {encoder.similarity}, and a collection by cosine"
            raise ModelError(name, reason)
        query, passage, _ = encoder.prefixes
        return cls(name, revision, fingerprint, encoder.precision, query, passage, encoder.baseline)

    def encoder(self) -> "Encoder":
        """That very model, or an error."""
        from vicinal.neural.encoder import ENCODERS, Encoder
        from vicinal.neural.fetching import locate

        source = self.name if self.revision else Path(self.name)
        is_gone = not self.revision and not Path(self.name).is_dir()
        if is_gone or locate(source, ENCODERS, self.revision).fingerprint != self.fingerprint:
            raise ModelError(
                self.name,
                f"it has {'gone' if is_gone else 'changed'} since it made the stored vectors. "
                "Put it back, or reindex with the model to use; keyword mode needs none",
            )
        return Encoder(
            source,
            precision=self.precision,
            revision=self.revision,
            query_prefix=self.query_prefix,
            passage_prefix=self.passage_prefix,
        )


class Encoded(NamedTuple):
    """A segment is *pending* until it has its vectors."""

    model: Card | None  # None if the user brings the vectors
    dimensions: int  # zero until they have brought one
    spare: tuple[Vectors, ...] = ()  # which no segment owns, and pending ones may need

    @property
    def name(self) -> str:
        return self.model.name if self.model else OWN

    def shares_vectors_with(self, other: object) -> bool:
        def maker(card: Card | None) -> object:
            return card and (card.fingerprint, card.passage_prefix)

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
        if model := saved["encoder"] and Card(**saved["encoder"]):
            number("baseline", model.baseline, 0, 0.99)
            Path(model.name, model.revision or "")  # which checks that they are text
        return cls(model, int(saved["dimensions"]), spare)
