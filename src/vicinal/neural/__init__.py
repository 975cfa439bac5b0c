"""Running transformer models, on ONNX Runtime."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.neural.encoder import Encoder
    from vicinal.neural.reranker import Reranker

__all__ = ["Encoder", "Reranker"]

# Naming a model needs no extra, so a collection that has one still opens without it.
__getattr__ = lazy_names(__name__, {"Encoder": "encoder", "Reranker": "reranker"}, extra="neural")
