"""What is done once for each model: its graphs, in full precision and in 8 bits, in the cache."""

import logging
import shutil
import tempfile
from pathlib import Path

from vicinal.errors import ModelError, VicinalError, first_line
from vicinal.installation import cache_root, require_extra
from vicinal.neural.fetching import Files
from vicinal.neural.recipes import is_cross_encoder
from vicinal.store.folders import sync_files

TOKENIZER = "tokenizer.json"

_VERSION = 1  # of what is in a prepared folder


def folder_for(files: Files) -> Path:
    return cache_root() / "models" / f"{files.fingerprint}-{_VERSION}"


def prepared(files: Files) -> Path:
    """A folder with `float32.onnx`, `int8.onnx` and the tokenizer, made in one step."""
    if (folder := folder_for(files)).is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (made := Path(scratch, "made")).mkdir()
            _prepare(files, Path(scratch), made)
            sync_files(made)
            made.rename(folder)
    except VicinalError:
        raise
    except Exception as error:  # ONNX, PyTorch and transformers have no family of errors
        if not folder.is_dir():  # or else another process was quicker
            reason = f"it could not be prepared in {folder.parent} ({first_line(error)})"
            raise ModelError(files.name, reason) from error
    return folder


def _prepare(files: Files, scratch: Path, made: Path) -> None:
    import onnx

    from vicinal.neural.quantising import quantise

    has_graph, has_tokenizer = (
        files.weights[0].suffix == ".onnx",
        (files.folder / TOKENIZER).exists(),
    )
    if not has_graph and files.read_json("config.json").get("auto_map"):
        raise ModelError(files.name, "it needs code of its own, and vicinal runs none")
    if not (has_graph and has_tokenizer):
        lack = TOKENIZER if has_graph else "ONNX file"
        require_extra("train", f"{files.name} has no {lack}, and making one")
        from vicinal.neural import exporting
    logging.getLogger("vicinal").warning("vicinal is preparing %s, only once.", files.name)
    if has_graph:
        for path in files.weights:  # ONNX follows no links, and the hub's cache is made of them
            shutil.copyfile(path, scratch / path.name)
    else:
        exporting.export(files.name, files.folder, is_cross_encoder(files), scratch / "model.onnx")
    if has_tokenizer:
        shutil.copyfile(files.folder / TOKENIZER, made / TOKENIZER)
    else:
        exporting.export_tokenizer(files.folder, made / TOKENIZER)
    # Weights in a file of their own are mapped, so a large vocabulary is never read whole.
    model = onnx.load(scratch / "model.onnx")
    onnx.save(model, made / "float32.onnx", save_as_external_data=True, location="onnx.weights")
    quantise(made / "float32.onnx", made / "int8.onnx")
