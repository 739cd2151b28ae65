"""Run the network in int8 on ONNX Runtime. The graphs are traced when a model is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from plait.engines.whisper.backend.network import Dimensions
from plait.engines.whisper.backend.runtime import Compiled
from plait.engines.whisper.backend.weights import ModelFile
from plait.types.threads import thread_count

_CONTRIB = "com.microsoft"
_MAX_INLINE_BYTES = 1024  # larger constants are handed over beside the graph
_ZERO_POINT = np.uint8(128)


class OnnxRuntime:
    device = "cpu"

    def __init__(self, weights: ModelFile, threads: int) -> None:
        self._weights = weights
        self._threads = thread_count(threads)

    def compile(self, function: Compiled, types: Sequence[DTypeLike]) -> Compiled:
        graph = _Operations(self._weights)
        names = [f"input{index}" for index in range(len(types))]
        outputs = function(graph, *(_Value(graph, name) for name in names))
        session = graph.session(dict(zip(names, types, strict=True)), outputs, self._threads)
        return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))

    def zeros(self, *shape: int) -> NDArray[np.float32]:
        return np.zeros(shape, np.float32)

    def to_numpy(self, array: NDArray[np.float32]) -> NDArray[np.float32]:
        return array


@cache
def signed_products_are_exact() -> bool:
    """Without VNNI, x86 sums pairs of unsigned-by-signed products in 16 bits, which saturate.

    Unsigned weights avoid that, but take twice as long where it does not happen.
    """
    graph, size = _Graph(), 64
    weights = np.full((size, size), 127, np.int8)
    product = graph.node("MatMulInteger", _Value(graph, "x"), weights)
    output = graph.node("Cast", product, to=TensorProto.FLOAT)
    session = graph.session({"x": np.uint8}, [output], threads=1)
    [result] = session.run(None, {"x": np.full((size, size), 255, np.uint8)})
    return bool((result == size * 255 * 127).all())


@dataclass(frozen=True)
class _Value:
    graph: "_Graph"
    name: str

    def __add__(self, other: "_Value") -> "_Value":
        return self.graph.node("Add", self, other)

    def __matmul__(self, other: "_Value") -> "_Value":
        return self.graph.node("MatMul", self, other)

    def __mul__(self, factor: "_Value | float") -> "_Value":
        return self.graph.node(
            "Mul", self, np.float32(factor) if isinstance(factor, float) else factor
        )


class _Graph:
    """An ONNX graph that is being traced. Any input of a node that is no `_Value` is a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def node(self, operator: str, *inputs: object, **attributes: Any) -> _Value:
        return self._add(operator, inputs, 1, **attributes)[0]

    def session(
        self, inputs: dict[str, DTypeLike], outputs: Sequence[_Value], threads: int
    ) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        large = {name: a for name, a in self._constants.items() if a.nbytes > _MAX_INLINE_BYTES}
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, large.values()))
        options.add_external_initializers(list(large), values)
        graph = helper.make_graph(
            self._nodes,
            "whisper",
            [helper.make_tensor_value_info(n, _element_type(t), None) for n, t in inputs.items()],
            [helper.make_tensor_value_info(v.name, TensorProto.FLOAT, None) for v in outputs],
            [
                _external(array, name) if name in large else numpy_helper.from_array(array, name)
                for name, array in self._constants.items()
            ],
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self._constants.clear()
        return session

    def _add(
        self, operator: str, inputs: Sequence[object], count: int, **attributes: Any
    ) -> list[_Value]:
        names = [f"{operator}{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(
            helper.make_node(operator, list(map(self._name, inputs)), names, **attributes)
        )
        return [_Value(self, name) for name in names]

    def _name(self, value: object) -> str:
        if value is None or isinstance(value, _Value):
            return value.name if value else ""
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value)
        return name


class _Operations(_Graph):
    """The operations of `network.py`, each of which adds nodes to an ONNX graph."""

    def __init__(self, weights: ModelFile) -> None:
        super().__init__()
        self._weights = weights

    def linear(self, x: _Value, name: str) -> _Value:
        matrix, steps = self._weights.int8(f"{name}/weight")
        stored: NDArray[np.integer]
        if signed_products_are_exact():
            stored, offset = matrix, None
        else:
            stored, offset = matrix.view(np.uint8) ^ _ZERO_POINT, _ZERO_POINT
        weight = self.transpose(stored, 1, 0)  # folded when loading
        rows, row_steps = self._quantized(x)
        inputs = rows, weight, row_steps, steps, _ZERO_POINT, offset
        product = self.node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB)
        if f"{name}/bias" not in self._weights:
            return product
        return self.node("Add", product, self._weights.floats(f"{name}/bias"))

    def layer_norm(self, x: _Value, name: str) -> _Value:
        gamma, beta = (self._weights.floats(f"{name}/{part}") for part in ("gamma", "beta"))
        return self.node("LayerNormalization", x, gamma, beta)

    def embedding(self, indices: _Value, name: str) -> _Value:
        if not name.endswith("/weight"):  # positions, which are not quantized
            return self.take(self._weights.floats(name), indices, 0)
        table, steps = self._weights.int8(name)
        rows = self.node("Cast", self.take(table, indices, 0), to=TensorProto.FLOAT)
        return rows * self.take(steps[:, None], indices, 0)

    def gelu(self, x: _Value) -> _Value:
        return self.node("Gelu", x)

    def softmax(self, x: _Value) -> _Value:
        return self.node("Softmax", x)

    def log_softmax(self, x: _Value) -> _Value:
        return self.node("LogSoftmax", x)

    def reshape(self, x: _Value, *shape: int) -> _Value:
        return self.node("Reshape", x, shape)

    def transpose(self, x: _Value | NDArray[Any], *axes: int) -> _Value:
        return self.node("Transpose", x, perm=axes)

    def take(self, x: _Value | NDArray[Any], indices: _Value | Sequence[int], axis: int) -> _Value:
        return self.node("Gather", x, indices, axis=axis)

    def concatenate(self, parts: Sequence[_Value], axis: int) -> _Value:
        return self.node("Concat", *parts, axis=axis)

    def stack(self, parts: Sequence[_Value]) -> _Value:
        return self.concatenate([self.node("Unsqueeze", part, [0]) for part in parts], 0)

    def split(self, x: _Value, parts: int) -> Sequence[_Value]:
        return self._add("Split", [x], parts, axis=-1, num_outputs=parts)

    def split_like(self, x: _Value, first: _Value) -> Sequence[_Value]:
        whole, length = (self.node("Shape", value, start=-1) for value in (x, first))
        sizes = self.concatenate([length, self.node("Sub", whole, length)], 0)
        return self._add("Split", [x, sizes], 2, axis=-1)

    def attention(self, q: _Value, k: _Value, v: _Value, bias: _Value, size: Dimensions) -> _Value:
        heads = size.heads
        # ONNX Runtime's flash attention takes no bias, so each head gets one more dimension for it.
        q, k = (self.reshape(x, 0, 0, heads, -1) for x in (q * size.head_size**-0.5, k))
        q = self.node("Pad", q, [0, 1], np.float32(1), [-1])
        column = self.node("Expand", self.reshape(bias, 1, -1, 1, 1), [1, 1, heads, 1])
        q, k = (self.reshape(x, 0, 0, -1) for x in (q, self.concatenate([k, column], -1)))
        return self.node("MultiHeadAttention", q, k, v, domain=_CONTRIB, num_heads=heads, scale=1.0)

    def _quantized(self, x: _Value) -> tuple[_Value, _Value]:
        """In uint8, and for each row the value of one step.

        With one step for all rows, the few huge activations of the attention sinks would leave the
        other frames a handful of levels, and each sequence would depend on the rest of its batch.
        """
        highest, lowest = (self.node(name, x, [-1]) for name in ("ReduceMax", "ReduceMin"))
        steps = self.node("Max", highest, lowest * -1.0, np.float32(1e-12)) * (1 / 127)
        rows, scales = self.node("Flatten", x, axis=-1), self.reshape(steps, -1)
        zero_points = self.node("Expand", _ZERO_POINT, self.node("Shape", scales))
        rows = self.node("QuantizeLinear", rows, scales, zero_points, axis=0)
        return self.node("Reshape", rows, self.node("Shape", x)), steps


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _external(array: NDArray[Any], name: str) -> TensorProto:
    tensor = TensorProto(name=name, dims=array.shape, data_type=_element_type(array.dtype))
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor
