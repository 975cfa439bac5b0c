"""The `semantic` setting: where a collection's vectors come from."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from vicinal.collection.encoded import OWN, Encoded
from vicinal.collection.latent import LSI, Latent
from vicinal.errors import InputError, describe
from vicinal.neural.cards import Card
from vicinal.neural.fetching import ENCODERS, may_be_model, resolve
from vicinal.store.folders import Folder

if TYPE_CHECKING:
    from vicinal.neural import Encoder

Semantics = Latent | Encoded
Setting: TypeAlias = "str | os.PathLike[str] | Encoder | None"

NO_VECTORS = "this needs vectors, and the collection has none; reindex it with semantic lsi"


def semantics_for(setting: Setting) -> Semantics | None:
    """A model is loaded at once, so that a wrong one is refused before anything changes."""
    if setting is None:
        return None
    if kind := _kind_without_model(setting):
        return Latent() if kind == LSI else Encoded(None, 0)
    from vicinal.neural import Encoder

    encoder = setting if isinstance(setting, Encoder) else Encoder(setting)
    return Encoded(Card.of(encoder), encoder.dimensions)


def name_of(setting: str) -> str:
    """What `info` would call it."""
    return _kind_without_model(setting) or resolve(setting, ENCODERS)[0]


def _kind_without_model(setting: object) -> str | None:
    if isinstance(setting, str) and setting.lower() in (LSI, OWN):
        return setting.lower()
    if not may_be_model(setting):
        choices = f"{', '.join([LSI, OWN, *ENCODERS])}, or a model's name or folder"
        raise InputError(f"semantic must be {choices}; not {describe(setting)}")
    return None


def read_semantics(folder: Folder, saved: Mapping[str, Any], known: object) -> Semantics:
    """What `known` has open already is shared with it."""
    kinds: dict[str, type[Semantics]] = {"lsi": Latent, "encoded": Encoded}
    return kinds[saved["kind"]].from_json(folder, saved, known)
