"""Weighted Levenshtein alignment with the costs and ties of NIST's sclite, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plait.corpus.tokens import Indices

GAP = -1
# With these weights a deletion and an insertion around a match beat two substitutions.
_SUBSTITUTION_COST, _GAP_COST = 4, 3
_PAIR, _INSERT, _DELETE = 0, 1, 2  # where costs tie, sclite prefers them in this order
_BATCH_CELLS = 1 << 22
_BLOCK_CELLS = 1 << 26  # bytes of moves in memory; a longer pair is filled in again, block by block

Costs = NDArray[np.int32]


@dataclass(frozen=True)
class Alignment:
    """For each token, the position of its partner on the other side, or `GAP`."""

    of_reference: Indices
    of_hypothesis: Indices


def align(
    reference: Indices, reference_offsets: Indices, hypothesis: Indices, hypothesis_offsets: Indices
) -> Alignment:
    """Each side is the ids of all its utterances, and where each utterance starts."""
    alignment = Alignment(np.full(len(reference), GAP), np.full(len(hypothesis), GAP))
    heights, widths = np.diff(reference_offsets), np.diff(hypothesis_offsets)
    for batch in _batches(heights, widths):
        firsts = reference_offsets[batch], hypothesis_offsets[batch]
        references = _padded(reference, firsts[0], heights[batch].max())
        hypotheses = _padded(hypothesis, firsts[1], widths[batch].max())
        for pairs, rows, columns in _partners(
            references, hypotheses, heights[batch], widths[batch]
        ):
            rows, columns = firsts[0][pairs] + rows, firsts[1][pairs] + columns
            alignment.of_reference[rows], alignment.of_hypothesis[columns] = columns, rows
    return alignment


def _batches(heights: Indices, widths: Indices) -> Iterator[Indices]:
    """Pairs of about one size, so that little of a batch is padding."""
    filled = np.flatnonzero((heights > 0) & (widths > 0))
    classes = [np.ceil(np.log(sizes[filled] + 4) * 5).astype(int) for sizes in (heights, widths)]
    keys = classes[0] * 1000 + classes[1]
    order = np.argsort(keys, kind="stable")
    for group in np.split(filled[order], np.flatnonzero(np.diff(keys[order])) + 1):
        if len(group):
            size = max(1, _BATCH_CELLS // (heights[group].max() * widths[group].max()))
            yield from np.split(group, range(size, len(group), size))


def _padded(ids: Indices, firsts: Indices, length: int) -> Costs:
    """As [length, pairs]. What lies past an utterance's end is never looked at."""
    return ids.take(firsts + np.arange(length)[:, None], mode="clip").astype(np.int32)


def _partners(
    references: Costs, hypotheses: Costs, heights: Indices, widths: Indices
) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Trace back from the ends. Yields pairs, with the indices of two aligned tokens."""
    edges = [*range(0, len(references), max(1, _BLOCK_CELLS // hypotheses.size)), len(references)]
    tops = [np.zeros((len(hypotheses) + 1, hypotheses.shape[1]), np.int32)]
    for first, last in pairwise(edges[:-1]):
        tops.append(_fill(tops[-1], references[first:last], hypotheses)[0])

    rows, columns = heights - 1, widths - 1
    for (first, last), top in reversed(list(zip(pairwise(edges), tops, strict=True))):
        moves = _fill(top, references[first:last], hypotheses)[1]
        pairs = np.arange(len(rows))
        while len(pairs := pairs[(rows[pairs] >= first) & (columns[pairs] >= 0)]):
            move = moves[rows[pairs] - first, columns[pairs], pairs]
            matched = pairs[move == _PAIR]
            yield matched, rows[matched], columns[matched]
            rows[pairs] -= move != _INSERT
            columns[pairs] -= move != _DELETE


def _fill(costs: Costs, references: Costs, hypotheses: Costs) -> tuple[Costs, NDArray[np.uint8]]:
    """Go on from a row of costs. Returns the last row, and the moves as [rows, columns, pairs].

    Costs are kept less a gap for each token passed on either side. Gaps are then free, and all
    the insertions of a row are one running minimum.
    """
    match, substitution = np.int32(-2 * _GAP_COST), np.int32(_SUBSTITUTION_COST)
    moves = np.empty((len(references), *hypotheses.shape), np.uint8)
    costs = costs.copy()
    for tokens, move in zip(references, moves, strict=True):
        paired = costs[:-1] + match + substitution * (hypotheses != tokens)
        np.minimum(paired, costs[1:], out=costs[1:])
        np.minimum.accumulate(costs, out=costs)
        is_gap = costs[1:] != paired
        np.add(is_gap, is_gap & (costs[1:] != costs[:-1]), out=move, dtype=np.uint8)
    return costs, moves
