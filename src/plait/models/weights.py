"""Read a Hugging Face checkpoint without PyTorch."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from plait.errors import ModelError
from plait.models.layout import weight_files


class Weights:
    """A checkpoint's tensors, in one file or in shards, read one at a time."""

    def __init__(self, folder: Path, on_progress: Callable[[float], None]) -> None:
        import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16, which many fine-tuned models use

        self._files: dict[str, Path] = {}
        for path in weight_files(folder):
            with safe_open(path, framework="numpy") as shard:
                self._files.update(dict.fromkeys(shard.keys(), path))
        self._on_progress = on_progress
        self._read = 0

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __getitem__(self, name: str) -> NDArray[Any]:
        # Opened anew for each tensor, so that pages already copied do not stay mapped.
        with safe_open(self._files[name], framework="numpy") as shard:
            tensor: NDArray[Any] = shard.get_tensor(name)
        self._read += 1
        self._on_progress(min(1.0, self._read / len(self._files)))
        return tensor if tensor.dtype == np.float16 else tensor.astype(np.float32, copy=False)


def read_tokenizer(path: Path) -> Tokenizer:
    if not path.exists():
        raise ModelError(
            f"{path.parent}: it has no {path.name}; copy that file into it from the model "
            "that it was converted or tuned from"
        )
    try:
        return Tokenizer.from_buffer(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: cannot read the tokenizer: {error}") from error
