"""Rewriting a graph so that it multiplies by its weights in 8 bits.

Each column of weights has a scale, and so has each token. ONNX Runtime's own quantiser gives a
whole batch one scale, which doubles the error and lets a text's vector depend on its neighbours.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from vicinal.kernels.types import F32

_CONTRIB = "com.microsoft"
_AXES_ARE_INPUTS = 18  # the version of ONNX since which they are


def quantise(source: Path, target: Path) -> None:
    """`target` lies beside `source`, and shares the file of the weights that stay as they are."""
    model = onnx.load(source, load_external_data=False)
    rewriter, graph = _Rewriter(model), model.graph
    weights = {
        tensor.name: tensor
        for tensor in graph.initializer
        if len(tensor.dims) == 2 and tensor.data_type == onnx.TensorProto.FLOAT
    }
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            (tensor := onnx.TensorProto()).CopyFrom(weights[node.input[1]])  # reading fills it
            matrix = numpy_helper.to_array(tensor, str(source.parent))
            rewriter.multiply(node.input[0], matrix, node.output[0])
        else:
            rewriter.nodes.append(node)
    nodes = [*rewriter.nodes]
    graph.ClearField("node")
    graph.node.extend(nodes)
    if all(opset.domain != _CONTRIB for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    onnx.save(model, target)


class _Rewriter:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._constants = model.graph.initializer
        self._opset = max(o.version for o in model.opset_import if o.domain in ("", "ai.onnx"))
        self._bytes: dict[str, tuple[str, str]] = {}
        self._step, self._zero = self._constant(np.float32(1 / 127)), self._constant(np.uint8(128))

    def multiply(self, rows: str, matrix: F32, result: str) -> None:
        codes, peaks = self._bytes.get(rows) or self._bytes.setdefault(rows, self._as_bytes(rows))
        scales = abs(matrix).max(axis=0).clip(1e-30) / 127
        weights = self._constant(np.rint(matrix / scales).astype(np.int8))
        operands = codes, weights, self._step, self._constant(scales), self._zero
        product = self._node("MatMulIntegerToFloat", *operands, domain=_CONTRIB)
        self.nodes.append(helper.make_node("Mul", [product, peaks], [result]))

    def _as_bytes(self, rows: str) -> tuple[str, str]:
        """The codes of some rows, and the largest size in each."""
        sizes = self._node("Abs", rows)
        if self._opset >= _AXES_ARE_INPUTS:
            peaks = self._node("ReduceMax", sizes, self._constant(np.array([-1], np.int64)))
        else:
            peaks = self._node("ReduceMax", sizes, axes=[-1])
        scaled = self._node("Div", rows, peaks)
        return self._node("QuantizeLinear", scaled, self._step, self._zero), peaks

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"vicinal/{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"vicinal/constant/{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
