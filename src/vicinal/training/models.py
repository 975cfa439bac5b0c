"""Models as PyTorch has them: loading, running with gradients, and saving."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.util import batch_to_device

from vicinal.errors import ModelError, first_line
from vicinal.kernels.threads import row_slices
from vicinal.neural import Encoder
from vicinal.neural.exporting import SAFELY, export
from vicinal.neural.fetching import GRAPH, Files
from vicinal.neural.recipes import is_cross_encoder
from vicinal.store.folders import sync_files, sync_folder

LONGEST = 256  # tokens of a text that training reads

_LIKE_LENGTHS = 8  # texts that are padded together, on a CPU


def load_encoder(encoder: Encoder, device: str | None) -> Any:
    """With the prefixes that vicinal found for it, so that they are saved too."""
    query, passage, plain = encoder.prefixes
    prompts = {"query": query, "document": passage, "plain": plain}
    return _load(
        SentenceTransformer, encoder.files, device, prompts=prompts, default_prompt_name="plain"
    )


def load_cross_encoder(files: Files, device: str | None) -> Any:
    """Any other model gets a new head."""
    settings = {} if is_cross_encoder(files) else {"num_labels": 1}
    return _load(CrossEncoder, files, device, **settings)


def _load(kind: Any, files: Files, device: str | None, **settings: Any) -> Any:
    try:
        return kind(
            files.name,
            revision=files.revision,
            device=device,
            trust_remote_code=False,
            model_kwargs=SAFELY,
            **settings,
        )
    except (OSError, ValueError) as error:
        raise ModelError(files.name, f"PyTorch cannot load it ({first_line(error)})") from error


def forward(
    model: Any,
    inputs: Sequence[Any],
    prefix: str | None = None,
    alter: Callable[[dict[str, Any]], None] = lambda features: None,
) -> torch.Tensor:
    """The vectors of texts, or the logits of pairs."""
    name = "scores" if isinstance(model, CrossEncoder) else "sentence_embedding"
    device, outputs = model.device, []
    order = sorted(range(len(inputs)), key=lambda i: len("".join(inputs[i])))
    limit = {"text": {"max_length": min(LONGEST, model.max_seq_length)}}
    for rows in row_slices(len(order), _LIKE_LENGTHS if device.type == "cpu" else len(order)):
        features = model.preprocess(
            [inputs[i] for i in order[rows]], prefix, processing_kwargs=limit
        )
        alter(features)
        with torch.autocast(device.type, torch.bfloat16, _has_bfloat16(device)):
            outputs.append(model(batch_to_device(features, device))[name].float())
    return torch.cat(outputs)[torch.tensor(order).argsort()]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def save(model: Any, output: Path, add: Callable[[Path], None]) -> None:
    """With an ONNX graph, so that using it needs no PyTorch. That comes last, as it may fail."""
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as scratch:
        (folder := Path(scratch, "model")).mkdir()
        model.save(str(folder), create_model_card=False)
        add(folder)
        sync_files(folder)
        folder.replace(output)
        sync_folder(output.parent)
        graph = Path(scratch, GRAPH)
        export(str(output), output, isinstance(model, CrossEncoder), graph)
        sync_files(graph.parent)
        graph.parent.replace(output / graph.parent.name)
