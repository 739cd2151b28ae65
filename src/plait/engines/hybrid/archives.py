"""Kaldi's archives. Their keys are plait's own numbers, and never a user's ids."""

import struct
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.audio.encode import to_wav

Matrix = NDArray[np.float32]
Matrices = dict[int, Matrix]
Stretches = list[tuple[int, int]]  # a phone's number, and how many frames it lasts

_SIZE = struct.Struct("<xi")


def key(number: int) -> str:
    """Of one width, as Kaldi sorts keys as text."""
    return f"{number:09}"


def write_waves(waveforms: Mapping[int, Samples]) -> bytes:
    return b"".join(
        f"{key(number)} ".encode() + to_wav((samples.clip(-1, 1) * 32767).astype("<i2"))
        for number, samples in waveforms.items()
    )


def write_matrices(matrices: Mapping[int, Matrix]) -> bytes:
    return b"".join(
        f"{key(number)} \0BFM ".encode()
        + struct.pack("<bibi", 4, len(matrix), 4, matrix.shape[1])
        + matrix.astype("<f4").tobytes()
        for number, matrix in matrices.items()
    )


def read_matrices(archive: bytes) -> Matrices:
    matrices, at = {}, 0
    while at < len(archive):
        end = archive.index(b" \0B", at)
        number = int(archive[at:end])
        matrices[number], at = read_matrix(archive, end + 3)
    return matrices


def read_matrix(content: bytes, at: int) -> tuple[Matrix, int]:
    """The matrix that starts at an offset, and its end. A vector becomes a matrix of one row."""
    kind, at, shape = content[at : at + 2], at + 3, [1, 1]
    for axis in {b"FM": (0, 1), b"FV": (1,)}[kind]:
        (shape[axis],), at = _SIZE.unpack_from(content, at), at + _SIZE.size
    matrix = np.frombuffer(content, "<f4", shape[0] * shape[1], at).reshape(shape)
    return matrix, at + matrix.nbytes


def write_rows(rows: Mapping[int, Iterable[object]]) -> str:
    return "".join(f"{key(number)} {' '.join(map(str, row))}\n" for number, row in rows.items())


def read_rows(archive: bytes) -> dict[str, list[str]]:
    return {name: rest for name, *rest in map(str.split, archive.decode().splitlines())}


def write_stretches(alignments: Mapping[int, Stretches]) -> str:
    return write_rows(
        {
            n: [" ; ".join(f"{p} {frames}" for p, frames in phones)]
            for n, phones in alignments.items()
        }
    )


def as_stretches(row: list[str]) -> Stretches:
    return list(zip(map(int, row[::3]), map(int, row[1::3]), strict=True))
