"""What an installation has around it: its optional extras, and its cache."""

import os
from importlib.util import find_spec
from pathlib import Path

from vicinal.errors import VicinalError

#: The modules that each extra brings.
EXTRAS = {
    "cluster": ("dask", "distributed", "cryptography"),
    "lemmas": ("simplemma",),
    "neural": ("onnxruntime", "onnx", "tokenizers", "huggingface_hub", "safetensors"),
    "plot": ("matplotlib",),
    "serve": ("fastapi", "orjson", "uvicorn"),
    "train": ("torch", "sentence_transformers", "onnxscript", "onnxruntime"),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise VicinalError(f'{purpose} needs an extra: run pip install ".[{extra}]" in a clone')


def cache_root() -> Path:
    import platformdirs

    return Path(os.environ.get("VICINAL_CACHE") or platformdirs.user_cache_dir("vicinal"))
