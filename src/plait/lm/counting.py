"""Count n-grams by sorting, one order at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plait.lm.ngram import MISSING, Keys
from plait.lm.vocabulary import END_ID, START_ID, Ids

SAMPLING = 101  # one item in so many shows how they are spread over the contexts
_RANGE_ITEMS, _MAX_RANGES = 300_000, 24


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
        longer, parts, total = np.full(len(ids), MISSING, np.int32), [], 0
        for low, high in context_ranges(indices[::SAMPLING], len(ids), len(opens)):
            ends = np.flatnonzero((is_context & (indices >= low) & (indices < high))[:-1]) + 1
            keys = indices[ends - 1].astype(np.int64) * size + ids[ends]
            ends = ends[np.argsort(keys)]
            keys.sort()
            is_new = np.diff(keys, prepend=MISSING) != 0
            firsts = np.flatnonzero(is_new)
            counts = np.diff(firsts, append=len(ends)).astype(np.int32)
            parts.append((keys[firsts], counts, indices[ends[firsts]], opens[keys[firsts] // size]))
            longer[ends] = total + np.cumsum(is_new) - 1
            total += len(firsts)
        indices, columns = longer, [*zip(*parts, strict=True)]
        del parts  # so that each column's parts are freed once they are joined
        levels.append(NgramCounts(*(np.concatenate(columns.pop(0)) for _ in range(len(columns)))))
        is_context = (indices != MISSING) & (ids != END_ID) & ~is_opener[ids]
        opens = levels[-1].is_opening
    return levels


def context_ranges(sample: Ids | Keys, items: int, contexts: int) -> Iterator[tuple[int, int]]:
    """Cut the contexts into ranges with about as many items each, given a sample of those.

    Working on one range at a time keeps the temporary arrays small.
    """
    count = min(_MAX_RANGES, 1 + items // _RANGE_ITEMS)
    edges = np.quantile(sample, np.arange(1, count) / count) if count > 1 else np.zeros(0)
    return pairwise([0, *edges.clip(min=0).astype(int).tolist(), contexts])
