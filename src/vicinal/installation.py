"""What an installation has around it: its optional extras, and its cache."""

import os
import sys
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
        raise VicinalError(f"{purpose} needs an extra. Run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """With this very Python, whose pip has vicinal already and so fetches only what it lacks."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{python} -m pip install "vicinal[{extra}]"'


def cache_root() -> Path:
    import platformdirs

    return Path(os.environ.get("VICINAL_CACHE") or platformdirs.user_cache_dir("vicinal"))
