"""A trained layer that scores two vectors, as in Reimers and Gurevych's Sentence-BERT."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vicinal.kernels.types import F32
from vicinal.neural.fetching import PAIR_LAYER
from vicinal.neural.recipes import ACTIVATIONS
from vicinal.store.objects import open_object, save_object


class PairLayer(NamedTuple):
    weights: F32  # a row for each of u, v and |u − v|
    bias: F32

    def score(self, u: F32, v: F32) -> F32:
        """From 0 to 1, for rows of unit length."""
        for_u, for_v, for_gap = self.weights
        return ACTIVATIONS["Sigmoid"](u @ for_u + v @ for_v + abs(u - v) @ for_gap + self.bias)

    def save(self, folder: Path) -> None:
        save_object(folder / PAIR_LAYER, "PairLayer", self._asdict(), {})

    @classmethod
    def load(cls, folder: Path, dimensions: int) -> "PairLayer":
        file = open_object(folder / PAIR_LAYER, "PairLayer")
        layer = cls(file.array("weights", np.float32, 2), file.array("bias", np.float32))
        shapes = layer.weights.shape, layer.bias.shape
        file.require(shapes == ((3, dimensions), (1,)), "it does not fit its model")
        return layer
