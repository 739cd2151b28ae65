"""Run the network in float16 on a GPU, with PyTorch.

Whisper was trained in float16, and PyTorch sums in float32 within a normalization or a softmax.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor
from torch.nn import functional

from plait.engines.whisper.backend.network import Dimensions
from plait.engines.whisper.backend.runtime import Compiled
from plait.engines.whisper.backend.weights import ModelFile


def start_cuda() -> None:
    """Raise a `RuntimeError` that says why, if PyTorch cannot use the GPU."""
    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        raise RuntimeError("this PyTorch has no CUDA; install a build that has, from pytorch.org")
    with warnings.catch_warnings(action="ignore"):  # they repeat the error, over many lines
        torch.ones(1, device="cuda").item()


class TorchRuntime:
    """Both the `Runtime` and its `Operations`, which run as they are called."""

    def __init__(
        self, weights: ModelFile, device: str = "cuda", dtype: torch.dtype = torch.float16
    ) -> None:
        self.device = device
        self._dtype = dtype
        self._weights = weights
        self._loaded: dict[str, Tensor] = {}

    def compile(self, function: Compiled, types: Sequence[DTypeLike]) -> Compiled:
        return lambda *inputs: function(self, *map(self._tensor, inputs))

    def zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, dtype=self._dtype, device=self.device)

    def to_numpy(self, tensor: Tensor) -> NDArray[np.float32]:
        return tensor.float().cpu().numpy()

    def linear(self, x: Tensor, name: str) -> Tensor:
        bias = self._variable(f"{name}/bias") if f"{name}/bias" in self._weights else None
        return functional.linear(x, self._variable(f"{name}/weight").flatten(1), bias)

    def layer_norm(self, x: Tensor, name: str) -> Tensor:
        gamma, beta = self._variable(f"{name}/gamma"), self._variable(f"{name}/beta")
        return functional.layer_norm(x, gamma.shape, gamma, beta)

    def embedding(self, indices: Tensor, name: str) -> Tensor:
        return functional.embedding(indices, self._variable(name))

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def softmax(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def log_softmax(self, x: Tensor) -> Tensor:
        return x.log_softmax(-1, torch.float32)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape([length or x.shape[axis] for axis, length in enumerate(shape)])

    def transpose(self, x: Tensor, *axes: int) -> Tensor:
        return x.permute(axes)

    def take(self, x: Tensor, indices: Tensor | Sequence[int], axis: int) -> Tensor:
        return x[(*[slice(None)] * axis, indices)]

    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        return torch.cat(list(parts), axis)

    def stack(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(parts))

    def split(self, x: Tensor, parts: int) -> Sequence[Tensor]:
        return x.chunk(parts, -1)

    def split_like(self, x: Tensor, first: Tensor) -> Sequence[Tensor]:
        return x.tensor_split([first.shape[-1]], -1)

    def attention(self, q: Tensor, k: Tensor, v: Tensor, bias: Tensor, size: Dimensions) -> Tensor:
        q, k, v = (x.view(1, -1, size.heads, size.head_size).transpose(1, 2) for x in (q, k, v))
        attended = functional.scaled_dot_product_attention(q, k, v, bias.view(1, 1, 1, -1))
        return attended.transpose(1, 2).flatten(2)

    def _variable(self, name: str) -> Tensor:
        if name not in self._loaded:
            self._loaded[name] = self._tensor(self._weights.floats(name))
        return self._loaded[name]

    def _tensor(self, values: Tensor | NDArray[np.generic]) -> Tensor:
        if isinstance(values, Tensor):
            return values
        tensor = torch.tensor(values, device=self.device)
        return tensor.to(self._dtype) if tensor.is_floating_point() else tensor
