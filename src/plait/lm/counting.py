"""Count n-grams by sorting, one order at a time."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.lm.ngram import MISSING, Keys
from plait.lm.vocabulary import END_ID, START_ID, Ids


@dataclass(frozen=True)
class NgramCounts:
    """The n-grams of one order."""

    keys: Keys  # as in `Level`
    counts: Ids
    suffixes: Ids  # the index in the level below of each, without its first token
    is_opening: NDArray[np.bool_]  # it begins where history does, so nothing ever precedes it


def count_ngrams(
    ids: Ids, size: int, order: int, restarts: Collection[int] = ()
) -> list[NgramCounts]:
    """After one of `restarts`, as after `<s>`, history begins again."""
    words = np.arange(size)
    is_opener = np.isin(words, [START_ID, *restarts])
    counts = np.bincount(ids, minlength=size).astype(np.int32)
    counts[START_ID] = 0
    levels = [NgramCounts(words, counts, np.zeros(size, np.int32), np.zeros(size, bool))]
    indices = ids  # at each position, the index of the n-gram that ends there
    is_context, opens = ids != END_ID, is_opener
    for _ in range(1, order):
        ends = np.flatnonzero(is_context[:-1]).astype(np.int32) + 1
        keys = indices[ends - 1].astype(np.int64) * size + ids[ends]
        ends = ends[np.argsort(keys)]
        keys.sort()
        is_new = np.diff(keys, prepend=MISSING) != 0
        firsts = np.flatnonzero(is_new)
        keys = keys[firsts]
        counts = np.diff(firsts, append=len(ends)).astype(np.int32)
        opens = opens[keys // size]
        levels.append(NgramCounts(keys, counts, indices[ends[firsts]], opens))
        indices = np.full(len(ids), MISSING, np.int32)
        indices[ends] = np.cumsum(is_new, dtype=np.int32) - 1
        is_context = (indices != MISSING) & (ids != END_ID) & ~is_opener[ids]
    return levels
