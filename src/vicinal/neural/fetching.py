"""From a model's name to its files on this machine."""

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any, NamedTuple, cast

import xxhash

from vicinal.errors import InputError, ModelError, StoreError, describe, first_line
from vicinal.installation import cache_root, require_extra
from vicinal.store.folders import PathLike, replace_file

ENCODERS = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
RERANKERS = {
    "english": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "multilingual": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
}

GRAPH = "onnx/model.onnx"
PAIR_LAYER = "pair_layer.vicinal"

#: Patterns for a model's weights, from the best form to the worst.
_WEIGHTS = (f"{GRAPH}*", "model.onnx*", "model*.safetensors*", "pytorch_model*.bin*")
_SETTINGS = (
    *("config*.json", "modules.json", "sentence_*_config.json", "*_*/config.json"),
    *("*_Dense/model.safetensors", "tokenizer*.json", "special_tokens_map.json", "vocab.*"),
    *("added_tokens.json", "merges.txt", "s*piece*.model"),
)
#: Of a name that has none, by its start.
_PUBLISHERS = {
    ("ms-marco-", "mmarco-"): "cross-encoder",
    ("e5-", "multilingual-e5-"): "intfloat",
    ("",): "sentence-transformers",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_BARE_NAME = re.compile(r"\w[\w.]*(-[\w.]+){2,}", re.ASCII)  # as all-MiniLM-L6-v2 is


class Files(NamedTuple):
    name: str  # on the hub, or else the folder's full path
    revision: str | None  # None for a folder
    folder: Path
    weights: tuple[Path, ...]
    fingerprint: str  # of all that decides its results

    def read_json(self, name: str, absent: Any = None) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return {} if absent is None else absent
        except (OSError, ValueError) as error:
            raise ModelError(self.name, f"its {name} is not readable ({error})") from None


def locate(model: PathLike, nicknames: Mapping[str, str], revision: str | None = None) -> Files:
    """A folder wins over a name on the hub, unless a revision is asked for."""
    name, is_folder = resolve(model, nicknames, revision is None)
    folder = Path(name) if is_folder else _download(name, revision)
    weights = next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])
    if not weights or not (folder / "config.json").is_file():
        raise ModelError(name, f"it has no {'config.json' if weights else 'weights'}")
    paths = [*weights, *sorted({path for pattern in _SETTINGS for path in folder.glob(pattern)})]
    try:
        fingerprint = _fingerprint(tuple(map(_stamped, paths)))
    except OSError as error:
        raise ModelError(name, f"cannot read {error.filename}: {error.strerror}") from None
    return Files(name, None if is_folder else folder.name, folder, tuple(weights), fingerprint)


def resolve(
    model: PathLike, nicknames: Mapping[str, str], may_be_folder: bool = True
) -> tuple[str, bool]:
    """A model's full name, and whether that is a folder's."""
    if not isinstance(model, str | os.PathLike) or not (given := os.fspath(model)):
        raise InputError(f"a model must be a hub name or a folder, not {describe(model)}")
    if isinstance(model, str) and (name := nicknames.get(given.lower())):
        return name, False
    if may_be_folder and os.path.isdir(path := os.path.expanduser(given)):  # noqa: PTH111, PTH112
        return os.path.realpath(path), True
    if isinstance(model, str) and _HUB_NAME.fullmatch(given):
        return given, False
    if isinstance(model, str) and _BARE_NAME.fullmatch(given):
        publisher = next(who for starts, who in _PUBLISHERS.items() if given.startswith(starts))
        return f"{publisher}/{given}", False
    raise ModelError(
        given,
        f"it is no folder, nor {' or '.join(nicknames)}, "
        f"nor a hub name such as {next(iter(nicknames.values()))}",
    )


def may_be_model(setting: object) -> bool:
    """A mistyped word is none, or the answer to it might be to install an extra."""
    if isinstance(setting, str):
        return setting.lower() in ENCODERS or not setting.isalnum() or Path(setting).is_dir()
    return isinstance(setting, os.PathLike) or hasattr(setting, "encode_passages")


def _download(name: str, revision: str | None) -> Path:
    """The hub is asked once. A receipt then says that the files in its cache are all there are."""
    with suppress(OSError, ValueError):
        folder, *files = map(Path, json.loads(_receipt(name, revision).read_bytes()))
        if all(map(Path.exists, files)):
            return folder
    folder = _from_hub(name, revision)
    listed = json.dumps(list(map(str, [folder, *folder.rglob("*")]))).encode()
    for receipt in {_receipt(name, revision), _receipt(name, folder.name)}:
        with suppress(OSError, StoreError):
            receipt.parent.mkdir(parents=True, exist_ok=True)
            replace_file(receipt, [listed])
    return folder


def _receipt(name: str, revision: str | None) -> Path:
    return (
        cache_root()
        / "models"
        / f"{xxhash.xxh3_128_hexdigest(ascii((name, revision)).encode())}.json"
    )


def _from_hub(name: str, revision: str | None) -> Path:
    require_extra("neural", "a neural model")
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    for weights in _WEIGHTS:
        wanted = [*_SETTINGS, "README.md", PAIR_LAYER, weights]
        try:
            with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
                folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
        except Exception as error:  # of HTTP, of the disk, or of the hub's own
            reason = f"it is no folder here, and the hub did not give it ({first_line(error)})"
            raise ModelError(name, reason) from error
        if any(folder.glob(weights)):
            break
    return folder


def _stamped(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_size, status.st_ctime_ns


@lru_cache(16)
def _fingerprint(stamped: tuple[tuple[Path, int, int], ...]) -> str:
    digest = xxhash.xxh3_128()
    for path, _, _ in stamped:
        with path.open("rb") as file:
            file_digest(file, cast(Any, lambda: digest))
    return digest.hexdigest()
