"""What the engine asks of a library that runs networks."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from numpy.typing import DTypeLike, NDArray

from plait.engines.whisper.backend.network import Tensor

Compiled = Callable[..., Sequence[Tensor]]


class Runtime(Protocol):
    @property
    def device(self) -> str: ...

    def compile(self, function: Compiled, types: Sequence[DTypeLike]) -> Compiled:
        """Bind a function of `Operations` and tensors. The result also takes NumPy's arrays.

        No sequence in a batch affects the result for another, but for rounding on a GPU.
        """

    def zeros(self, *shape: int) -> Tensor: ...

    def to_numpy(self, tensor: Tensor) -> NDArray[Any]:
        """In float32."""
