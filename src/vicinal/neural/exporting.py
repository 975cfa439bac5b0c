"""Turning a PyTorch model into an ONNX graph. Only this part of inference needs PyTorch."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any

import torch
import transformers

from vicinal.errors import ModelError

#: How every model is loaded: it may bring no code, nor ask for any.
SAFELY: dict[str, Any] = {"trust_remote_code": False, "dtype": torch.float32}


@contextmanager
def quietly() -> Iterator[None]:
    """These libraries have much to say that no user of ours can act on."""
    loggers = [
        logging.getLogger(n) for n in ("torch.onnx", "transformers", "sentence_transformers")
    ]
    levels, switches = [logger.level for logger in loggers], transformers.utils.logging
    had_bars = switches.is_progress_bar_enabled()
    try:
        switches.disable_progress_bar()  # type: ignore[no-untyped-call]
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if had_bars:
            switches.enable_progress_bar()  # type: ignore[no-untyped-call]


def export(name: str, folder: Path, scores_pairs: bool, graph: Path) -> None:
    """The graph takes texts of one length, and so has no mask."""
    auto = "AutoModelForSequenceClassification" if scores_pairs else "AutoModel"
    with quietly():
        model, loaded = getattr(transformers, auto).from_pretrained(
            folder, attn_implementation="eager", output_loading_info=True, **SAFELY
        )
        if missing := [key for key in loaded["missing_keys"] if scores_pairs or "pool" not in key]:
            raise ModelError(name, f"it lacks the weights of {min(missing)}")
        has_types = "token_type_ids" in signature(model.forward).parameters
        names = ["input_ids", "token_type_ids"][: 1 + has_types]
        example = tuple(torch.full((2, 9), value) for value in (5, 0)[: len(names)])
        graph.parent.mkdir(exist_ok=True)
        torch.onnx.export(
            _FirstOutput(model).eval(),
            example,
            graph,
            input_names=names,
            dynamic_shapes=[{0: "texts", 1: "tokens"}] * len(names),
            opset_version=20,
            external_data=model.num_parameters() > 1 << 28,  # one file holds 2 GB
            verbose=False,
        )


def export_tokenizer(folder: Path, path: Path) -> None:
    """For a model that has only a vocabulary."""
    with quietly():
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        tokenizer.backend_tokenizer.save(str(path))


class _FirstOutput(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, types: torch.Tensor | None = None) -> Any:
        return self.model(input_ids=ids, **({} if types is None else {"token_type_ids": types}))[0]
