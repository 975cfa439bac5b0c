"""Running transformer models, on ONNX Runtime."""

from vicinal.installation import require_extra

require_extra("neural", "a neural model")

from vicinal.neural.encoder import Encoder  # noqa: E402
from vicinal.neural.reranker import Reranker  # noqa: E402

__all__ = ["Encoder", "Reranker"]
