"""Read the weights in CTranslate2's `model.bin`, which is also how plait stores a Whisper model."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

_FORMAT_VERSION = 6  # the only one since CTranslate2 3.0, which brought Whisper
_TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)
_DAMAGED = "model.bin is cut short or damaged; copy or convert it again"


@dataclass(frozen=True)
class _Variable:
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


# A low-rank adapter: for each matrix that it changes, two factors whose product is added to it.
Updates = Mapping[str, tuple[NDArray[np.float32], NDArray[np.float32]]]


class ModelFile:
    """Variables by name, mapped from the file as they are asked for."""

    def __init__(self, path: Path, updates: Updates | None = None) -> None:
        self.path, self.updates = path, updates or {}
        with path.open("rb") as file:
            if _number(file, 4) != _FORMAT_VERSION or _text(file) != "WhisperSpec":
                raise ValueError(f"{path.name} is not a Whisper model in CTranslate2's format")
            _number(file, 4)  # the architecture's revision
            self._variables = {_text(file): _variable(file) for _ in range(_number(file, 4))}
            aliases = {_text(file): _text(file) for _ in range(_number(file, 4))}
        self._variables |= {
            alias + suffix: self._variables[name + suffix]
            for alias, name in aliases.items()
            for suffix in ("", "_scale")
            if name + suffix in self._variables
        }

    def __contains__(self, name: str) -> bool:
        return name in self._variables

    def __getitem__(self, name: str) -> NDArray[Any]:
        variable = self._variables[name]
        values = np.memmap(self.path, variable.dtype, "c", variable.offset, variable.shape or 1)
        return np.asarray(values).reshape(variable.shape)

    def shape(self, name: str) -> tuple[int, ...]:
        return self._variables[name].shape

    def layers(self, stack: str) -> int:
        """The number of layers of `encoder` or `decoder`."""
        layer = re.compile(rf"{stack}/layer_(\d+)/")
        return len({match[1] for name in self._variables if (match := layer.match(name))})

    def checksum(self) -> str:
        """Tell models apart by their vectors, among which is the scale of each row of a matrix.

        Stored models hold this. Unlike that of the file, it outlasts a change of its layout.
        """
        digest = xxh3_64()
        for name in sorted(self._variables):
            if name.endswith(("/gamma", "/beta", "/weight_scale")):
                digest.update(self[name].astype(np.float32).tobytes())
        return digest.hexdigest()

    def floats(self, name: str) -> NDArray[np.float32]:
        """A variable in float32, whatever it was quantized to."""
        values = self[name].astype(np.float32)
        if f"{name}_scale" in self:
            values /= self[f"{name}_scale"].reshape(-1, *[1] * (values.ndim - 1))
        if name in self.updates:
            values += np.matmul(*self.updates[name])
        return values

    def int8(self, name: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """A matrix in int8, and for each of its rows the value of one step."""
        rows = self.shape(name)[0]  # a convolution's other axes are flattened
        if self._variables[name].dtype == np.int8 and name not in self.updates:
            scales = self[f"{name}_scale"].astype(np.float32)
            return self[name].reshape(rows, -1), np.reciprocal(scales)
        values = self.floats(name).reshape(rows, -1)
        steps = np.abs(values).max(axis=1).clip(1e-12) / 127
        values /= steps[:, None]
        return np.rint(values, out=values).astype(np.int8), steps


def _variable(file: BinaryIO) -> _Variable:
    shape = tuple(_number(file, 4) for _ in range(_number(file, 1)))
    type_id, size = _number(file, 1), _number(file, 4)
    if type_id >= len(_TYPES) or size != math.prod(shape) * np.dtype(_TYPES[type_id]).itemsize:
        raise ValueError(_DAMAGED)
    return _Variable(file.seek(size, os.SEEK_CUR) - size, shape, np.dtype(_TYPES[type_id]))


def _text(file: BinaryIO) -> str:
    return _bytes(file, _number(file, 2))[:-1].decode(errors="replace")


def _number(file: BinaryIO, size: int) -> int:
    return int.from_bytes(_bytes(file, size), "little")


def _bytes(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise ValueError(_DAMAGED)
    return data
