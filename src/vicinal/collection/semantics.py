"""The `semantic` setting: where a collection's vectors come from."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from vicinal.collection.encoded import OWN, Card, Encoded
from vicinal.collection.latent import LSI, Latent
from vicinal.errors import InputError, describe
from vicinal.store.folders import Folder

if TYPE_CHECKING:
    from vicinal.neural import Encoder

Semantics = Latent | Encoded
Setting: TypeAlias = "str | os.PathLike[str] | Encoder | None"

NO_VECTORS = "this needs vectors, and the collection has none; reindex it with semantic lsi"

_NICKNAMES = ("english", "multilingual")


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
    if kind := _kind_without_model(setting):
        return kind
    from vicinal.neural.encoder import ENCODERS
    from vicinal.neural.fetching import resolve

    return resolve(setting, ENCODERS)[0]


def _kind_without_model(setting: object) -> str | None:
    """A mistyped word is refused here, or the answer might be to install an extra."""
    if not isinstance(setting, str):
        if isinstance(setting, os.PathLike) or hasattr(setting, "encode_passages"):
            return None
    elif (word := setting.lower()) in (LSI, OWN):
        return word
    elif word in _NICKNAMES or not word.isalnum() or Path(setting).is_dir():
        return None
    choices = ", ".join([LSI, OWN, *_NICKNAMES])
    raise InputError(
        f"semantic must be {choices}, or a model's name or folder; not {describe(setting)}"
    )


def read_semantics(folder: Folder, saved: Mapping[str, Any], known: object) -> Semantics:
    """What `known` has open already is shared with it."""
    kinds: dict[str, type[Semantics]] = {"lsi": Latent, "encoded": Encoded}
    return kinds[saved["kind"]].from_json(folder, saved, known)
