"""The one training loop."""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import torch

from vicinal.errors import InputError, number, positive

Example = TypeVar("Example")

_WARM_UP = 0.1  # of the steps
_HEAD_SPEED = 30  # a new layer learns this much faster than the model under it


class Schedule(NamedTuple):
    """How long and how fast to train, and where."""

    epochs: int = 2
    batch_size: int = 16
    learning_rate: float = 3e-5
    seed: int = 0
    device: str | None = None  # by default a GPU, if there is one
    on_progress: Callable[[int, int], None] = lambda done, total: None  # is told of steps

    def checked(self) -> "Schedule":
        positive("epochs", self.epochs)
        positive("batch_size", self.batch_size, 2)
        number("learning_rate", self.learning_rate, 1e-9, 1)
        number("seed", positive("seed", self.seed, 0), 0, 2**32)
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = self.device or (accelerator.type if accelerator else "cpu")
        try:
            torch.empty(1, device=device)
        except (RuntimeError, AssertionError, TypeError, ImportError):
            raise InputError(f"PyTorch has no device {device!r} here") from None
        return self._replace(device=device)


def fit(
    model: Any,
    examples: Sequence[Example],
    loss_of: Callable[[list[Example]], torch.Tensor],
    schedule: Schedule,
    head: Sequence[torch.Tensor] = (),
) -> None:
    """AdamW, at a rate that rises and then falls linearly."""
    # These are most of a multilingual model, and a small set could only pull a few out of place.
    model.transformers_model.get_input_embeddings().requires_grad_(False)
    new = set(head)
    old = [each for each in model.parameters() if each.requires_grad and each not in new]
    rate, size = schedule.learning_rate, schedule.batch_size
    groups: list[dict[str, Any]] = [
        {"params": old},
        {"params": list(new), "lr": _HEAD_SPEED * rate},
    ]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    shuffler, batches = random.Random(schedule.seed), list[list[Example]]()
    for _ in range(schedule.epochs):
        order, count = shuffler.sample(examples, len(examples)), -(-len(examples) // size)
        batches += [order[first::count] for first in range(count)]  # so the last is no scrap
    model.train()
    for step, batch in enumerate(batches):
        schedule.on_progress(step, len(batches))
        share = (step + 0.5) / len(batches)
        for group, full in zip(optimiser.param_groups, (rate, _HEAD_SPEED * rate), strict=True):
            group["lr"] = full * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        if not (loss := loss_of(batch)).isfinite():
            raise InputError("the training has diverged; lower the learning rate")
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_([*old, *head], 1.0)
        optimiser.step()
        optimiser.zero_grad()
    model.eval()
