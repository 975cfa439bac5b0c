"""What a model's own files say about how to run it, in sentence-transformers' conventions."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from vicinal.errors import ModelError
from vicinal.kernels.types import F32
from vicinal.neural.fetching import Files

Step = Callable[[F32], F32]


def _weighted_mean(tokens: F32) -> Any:
    return np.average(tokens, 1, np.arange(1, tokens.shape[1] + 1, dtype=np.float32))


#: For each way to pool texts × tokens × values: its older name, and what it does.
_POOLINGS: dict[str, tuple[str, Step]] = {
    "cls": ("cls_token", lambda tokens: tokens[:, 0]),
    "max": ("max_tokens", lambda tokens: tokens.max(1)),
    "mean": ("mean_tokens", lambda tokens: tokens.mean(1)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda t: t.mean(1) * t.shape[1] ** 0.5),
    "weightedmean": ("weightedmean_tokens", _weighted_mean),
    "lasttoken": ("lasttoken", lambda tokens: tokens[:, -1]),
}
ACTIVATIONS: dict[str, Step] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "Sigmoid": lambda values: np.exp(-np.logaddexp(0, -values)),
}
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")  # which count from two
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!-instruct)", re.IGNORECASE)


class Prefixes(NamedTuple):
    """What goes before a text, in each of its roles."""

    query: str = ""
    passage: str = ""
    plain: str = ""  # where like is compared with like


class Recipe(NamedTuple):
    window: int  # tokens
    lower_case: bool
    finish: Step  # from the network's output to the result
    prefixes: Prefixes = Prefixes()
    similarity: str = "cosine"


def is_cross_encoder(files: Files) -> bool:
    with _reading(files):
        architectures = files.read_json("config.json").get("architectures") or ()
        is_classifier = any(name.endswith("ForSequenceClassification") for name in architectures)
        return is_classifier and "Pooling" not in dict(_modules(files))


def encoder_recipe(files: Files) -> Recipe:
    """A model with no list of modules is pooled by its mean."""
    if is_cross_encoder(files):
        raise ModelError(files.name, "it scores pairs and gives no vectors; use it to rerank")
    with _reading(files):
        settings = files.read_json("config_sentence_transformers.json")
        prefixes, modules = _prefixes(files, settings), _modules(files)
        if modules and [kind for kind, _ in modules[:1]] != ["Pooling"]:
            raise ModelError(files.name, f"vicinal cannot run its {modules[0][0]} module")
        steps = [_step(files, *module, any(prefixes)) for module in modules]
        width = settings.get("truncate_dim")

        def finish(values: F32) -> F32:
            for step in steps or [_POOLINGS["mean"][1]]:
                values = step(values)
            return values[:, :width]

        similarity = settings.get("similarity_fn_name") or "cosine"
        if modules and modules[-1][0] == "Normalize":
            similarity = "cosine"  # on unit vectors the others rank alike
        return Recipe(*_input(files), finish, prefixes, similarity)


def reranker_recipe(files: Files) -> Recipe:
    if not is_cross_encoder(files):
        raise ModelError(files.name, "it is no cross-encoder, so it cannot score pairs")
    with _reading(files):
        config, settings = map(
            files.read_json, ("config.json", "config_sentence_transformers.json")
        )
        if (labels := len(config.get("id2label", "01"))) != 1:
            raise ModelError(files.name, f"it gives {labels} scores for a pair, not one")
        if _modules(files) or settings.get("default_prompt_name"):
            raise ModelError(files.name, "vicinal runs no cross-encoder with modules or a prompt")
        activation = _activation(
            files,
            settings.get("activation_fn")
            or config.get("sentence_transformers", {}).get("activation_fn")
            or config.get("sbert_ce_default_activation_function")
            or "Sigmoid",
        )
        return Recipe(*_input(files), lambda logits: activation(logits[:, 0]))


@contextmanager
def _reading(files: Files) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, OSError) as error:
        raise ModelError(files.name, f"its configuration is not readable ({error!r:.80})") from None


def _modules(files: Files) -> list[tuple[str, str]]:
    """The kind and the folder of each that follows the transformer."""
    modules = []
    for module in files.read_json("modules.json", []):
        if not module["type"].startswith("sentence_transformers."):
            raise ModelError(files.name, f"it needs code of its own, {module['type']}")
        if not re.fullmatch(r"\w*", module["path"]):
            raise ModelError(files.name, f"it names a foreign folder, {module['path']!r}")
        modules.append((module["type"].rpartition(".")[2], module["path"]))
    if modules and modules[0] != ("Transformer", ""):
        raise ModelError(files.name, "it does not start with a transformer in its top folder")
    return modules[1:]


def _step(files: Files, kind: str, folder: str, has_prefix: bool) -> Step:
    config = files.read_json(f"{folder}/config.json")
    if kind == "Pooling":
        if not config:
            raise ModelError(files.name, f"it has no {folder}/config.json")
        if has_prefix and not config.get("include_prompt", True):
            raise ModelError(files.name, "vicinal cannot leave its prompt out of the pooling")
        named = config.get("pooling_mode") or [
            mode for mode, (older, _) in _POOLINGS.items() if config.get(f"pooling_mode_{older}")
        ]
        modes = [named] if isinstance(named, str) else named or ["mean"]
        if unknown := set(modes) - set(_POOLINGS):
            raise ModelError(files.name, f"vicinal cannot pool by {min(unknown)}")
        return lambda tokens: np.hstack([_POOLINGS[mode][1](tokens) for mode in modes])
    is_on_vectors = config.get("module_input_name", "sentence_embedding") == "sentence_embedding"
    if kind == "Normalize" and is_on_vectors:
        return lambda rows: rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    if kind == "Dense" and is_on_vectors and not config.get("use_residual"):
        from safetensors.numpy import load_file

        layer = load_file(files.folder / folder / "model.safetensors")
        weights, bias = layer["linear.weight"].T, layer.get("linear.bias", 0)
        activation = _activation(files, config["activation_function"])
        return lambda rows: activation((rows @ weights + bias).astype(np.float32))
    raise ModelError(files.name, f"vicinal cannot run its {kind} module")


def _activation(files: Files, name: str) -> Step:
    if (step := ACTIVATIONS.get(name.rpartition(".")[2])) is None:
        raise ModelError(files.name, f"vicinal does not have its activation, {name}")
    return step


def _input(files: Files) -> tuple[int, bool]:
    """The window, and whether text is to be in lower case."""
    config, own = files.read_json("config.json"), files.read_json("sentence_bert_config.json")
    if unknown := {key for key in own if own[key]} & {"processing_kwargs", "query_length"}:
        raise ModelError(files.name, f"vicinal cannot honour its {min(unknown)}")
    limits = [
        own.get("max_seq_length")
        or files.read_json("tokenizer_config.json").get("model_max_length")
    ]
    if positions := config.get("max_position_embeddings"):
        limits.append(positions - 2 * (config.get("model_type") in _OFFSET_POSITIONS))
    if not (stated := [int(limit) for limit in limits if limit and 16 <= limit < 1e7]):
        raise ModelError(files.name, "it states no usable limit on the length of a text")
    return min(stated), bool(own.get("do_lower_case"))


def _prefixes(files: Files, settings: dict[str, Any]) -> Prefixes:
    prompts = {name: text for name, text in (settings.get("prompts") or {}).items() if text}
    if not prompts and _is_e5(files):
        return Prefixes("query: ", "passage: ", "query: ")
    plain = prompts.get(settings.get("default_prompt_name"), "")
    passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), plain)
    return Prefixes(prompts.get("query", plain), passage, plain)


def _is_e5(files: Files) -> bool:
    """That family states its prefixes only in its model cards."""
    card = b""
    with suppress(OSError):
        card = (files.folder / "README.md").read_bytes()
    is_named = _E5.search(files.name.rpartition("/")[2])
    return bool(is_named) or b'start with "query: " or "passage: "' in card
