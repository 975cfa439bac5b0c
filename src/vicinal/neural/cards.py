"""What is stored of a model, so that the very same one is used again."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vicinal.errors import ModelError, number, strings
from vicinal.neural.fetching import ENCODERS, locate

if TYPE_CHECKING:
    from vicinal.neural import Encoder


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
            reason = f"it ranks by {encoder.similarity}, and vicinal by cosine"
            raise ModelError(name, reason)
        query, passage, _ = encoder.prefixes
        return cls(name, revision, fingerprint, encoder.precision, query, passage, encoder.baseline)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Card":
        card = cls(**saved)
        number("baseline", card.baseline, 0, 0.99)
        strings("a model's card", [card.name, card.revision or "", *card[2:6]])
        return card

    def encoder(self, remedy: str) -> "Encoder":
        """That very model, or an error."""
        from vicinal.neural import Encoder

        source = self.name if self.revision else Path(self.name)
        is_gone = not self.revision and not Path(self.name).is_dir()
        if is_gone or locate(source, ENCODERS, self.revision).fingerprint != self.fingerprint:
            raise ModelError(
                self.name,
                f"it has {'gone' if is_gone else 'changed'} since. Put it back, or {remedy}",
            )
        return Encoder(
            source,
            precision=self.precision,
            revision=self.revision,
            query_prefix=self.query_prefix,
            passage_prefix=self.passage_prefix,
        )
