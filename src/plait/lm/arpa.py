"""Write the ARPA format. A comment above `\\data\\` keeps plait's languages and units."""

import gzip
import math
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.files import replacing
from plait.lm.header import ModelHeader
from plait.lm.ngram import Logs, NgramModel

COMMENT = "# plait "
LN_10 = math.log(10)
_ROWS = 200_000  # written at a time


def write_arpa(model: NgramModel, path: Path) -> None:
    words = np.array(model.vocabulary.tokens, object)
    firsts, others = "\t" + words, " " + words
    is_packed = path.suffix.lower() == ".gz"
    with (
        replacing(path) as raw,
        gzip.GzipFile("", "wb", 3, raw, mtime=0) if is_packed else nullcontext(raw) as file,
    ):
        sizes = "".join(f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(model.levels, 1))
        header = ModelHeader.of(model.vocabulary.scheme).model_dump_json(exclude_none=True)
        file.write(f"{COMMENT}{header}\n\n\\data\\\n{sizes}".encode())
        for order, level in enumerate(model.levels, 1):
            file.write(f"\n\\{order}-grams:\n".encode())
            for first in range(0, len(level.keys), _ROWS):
                which = slice(first, first + _ROWS)
                rows = model.rows(order, which)
                columns = [*_decimals(level.log_probabilities[which]), firsts[rows[:, 0]]]
                columns += [others[column] for column in rows.T[1:]]
                if order < model.order:
                    columns += [np.array("\t", object), *_decimals(level.backoffs[which])]
                cells = np.stack(np.broadcast_arrays(*columns, np.array("\n", object)), axis=1)
                file.write("".join(cells.ravel().tolist()).encode())
        file.write(b"\n\\end\\\n")


def _decimals(scores: Logs) -> list[NDArray[np.object_]]:
    """Base-10 logarithms to six places, looked up in two parts: formatting each is far slower."""
    millionths = np.rint(scores.astype(np.float64) * (1e6 / LN_10))
    millionths[millionths < -98.99e6] = -99e6  # exactly, as some tools look for it
    thousandths, rest = np.divmod(np.abs(millionths).astype(np.intp), 1000)
    heads, tails = _digit_tables()
    return [heads[(millionths < 0).astype(np.intp), thousandths], tails[rest]]


@cache
def _digit_tables() -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    heads = np.array([f"{n / 1000:.3f}" for n in range(99_001)], object)
    return np.stack([heads, "-" + heads]), np.array([f"{n:03}" for n in range(1000)], object)
