"""Weighted Levenshtein alignment with the costs and ties of NIST's sclite, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plait.corpus.tokens import Indices
from plait.scoring.bit_parallel import aligned_positions

GAP = -1
# With these weights a deletion and an insertion around a match beat two substitutions.
_SUBSTITUTION_COST, _GAP_COST = 4, 3
_PAIR, _INSERT, _DELETE = 0, 1, 2  # where costs tie, sclite prefers them in this order
_BATCH_CELLS = 1 << 22
_LONG = 256  # tokens; above this a pair is quicker alone, by `bit_parallel`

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

    def pair(rows: Indices, columns: Indices) -> None:
        alignment.of_reference[rows], alignment.of_hypothesis[columns] = columns, rows

    is_filled, is_long = (heights > 0) & (widths > 0), np.maximum(heights, widths) > _LONG
    for index in np.flatnonzero(is_filled & is_long):
        top, bottom = reference_offsets[index : index + 2]
        left, right = hypothesis_offsets[index : index + 2]
        rows, columns = aligned_positions(reference[top:bottom], hypothesis[left:right])
        pair(top + rows, left + columns)
    for batch in _batches(np.flatnonzero(is_filled & ~is_long), heights, widths):
        tops, lefts = reference_offsets[batch], hypothesis_offsets[batch]
        references = _padded(reference, tops, heights[batch].max())
        moves = _moves(references, _padded(hypothesis, lefts, widths[batch].max()))
        for pairs, rows, columns in _trace_back(moves, heights[batch], widths[batch]):
            pair(tops[pairs] + rows, lefts[pairs] + columns)
    return alignment


def _batches(pairs: Indices, heights: Indices, widths: Indices) -> Iterator[Indices]:
    """Pairs of about one size, so that little of a batch is padding."""
    classes = [np.ceil(np.log(sizes[pairs] + 4) * 5).astype(int) for sizes in (heights, widths)]
    keys = classes[0] * 1000 + classes[1]
    order = np.argsort(keys, kind="stable")
    for group in np.split(pairs[order], np.flatnonzero(np.diff(keys[order])) + 1):
        if len(group):
            size = max(1, _BATCH_CELLS // (heights[group].max() * widths[group].max()))
            yield from np.split(group, range(size, len(group), size))


def _padded(ids: Indices, firsts: Indices, length: int) -> Costs:
    """As [length, pairs]. What lies past an utterance's end is never looked at."""
    return ids.take(firsts + np.arange(length)[:, None], mode="clip").astype(np.int32)


def _moves(references: Costs, hypotheses: Costs) -> NDArray[np.uint8]:
    """The best move into each cell, as [rows, columns, pairs].

    Costs are kept less a gap for each token passed on either side. Gaps are then free, and all
    the insertions of a row are one running minimum.
    """
    match, substitution = np.int32(-2 * _GAP_COST), np.int32(_SUBSTITUTION_COST)
    moves = np.empty((len(references), *hypotheses.shape), np.uint8)
    costs = np.zeros((len(hypotheses) + 1, hypotheses.shape[1]), np.int32)
    for tokens, move in zip(references, moves, strict=True):
        paired = costs[:-1] + match + substitution * (hypotheses != tokens)
        np.minimum(paired, costs[1:], out=costs[1:])
        np.minimum.accumulate(costs, out=costs)
        is_gap = costs[1:] != paired
        np.add(is_gap, is_gap & (costs[1:] != costs[:-1]), out=move, dtype=np.uint8)
    return moves


def _trace_back(
    moves: NDArray[np.uint8], heights: Indices, widths: Indices
) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Go back from the ends. Yields pairs, with the indices of two aligned tokens."""
    rows, columns, pairs = heights - 1, widths - 1, np.arange(len(heights))
    while len(pairs := pairs[(rows[pairs] >= 0) & (columns[pairs] >= 0)]):
        move = moves[rows[pairs], columns[pairs], pairs]
        matched = pairs[move == _PAIR]
        yield matched, rows[matched], columns[matched]
        rows[pairs] -= move != _INSERT
        columns[pairs] -= move != _DELETE
