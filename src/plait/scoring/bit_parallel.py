"""Bit-parallel alignment of one long pair, with the costs and ties of NIST's sclite.

The alignment of least cost is the one of greatest score, where a match scores 3, a substitution 1
and a gap 0. That score is the length of the longest common subsequence once each token is written
as a guard and two copies of itself (Tiskin's blow-up). So a row of the table is three bits for each
hypothesis token, and Python's integers compute all of them at once.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

from plait.corpus.tokens import Flags, Indices

FIRST_BAND = 64  # as a hint, it makes RapidFuzz widen a band, and not fill the whole table
_MATCH, _SUBSTITUTION = 3, 1  # scores; a match's is also the number of bits in a column
_BLOCK_ROWS = 512  # only the row above each block is kept


def aligned_positions(reference: Indices, hypothesis: Indices) -> tuple[Indices, Indices]:
    """The positions in each side of the tokens that are paired, correctly or not."""
    starts = range(0, len(reference), _BLOCK_ROWS)
    *tops, bottom = _checkpoints(reference, hypothesis)
    column, score = len(hypothesis), int(bottom.sum())
    pairs: list[tuple[int, int]] = []
    for start, top in reversed(list(zip(starts, tops, strict=True))):
        block, scores = reference[start : start + _BLOCK_ROWS], _scores(top)
        # Further left, not even a block of matches would reach the score.
        left = int(np.searchsorted(scores, score - _MATCH * len(block)))
        window = hypothesis[left:column]
        rows = list(_rows(top[left:column], block, window))
        paired, entry = _trace_back(rows, block.tolist(), window.tolist())
        pairs += [(start + row, left + offset) for row, offset in paired]
        column = left + entry
        score = int(scores[column])
    in_reference, in_hypothesis = np.array(pairs, np.intp).reshape(-1, 2).T
    return in_reference, in_hypothesis


def _checkpoints(reference: Indices, hypothesis: Indices) -> Iterator[Flags]:
    """Yield the row above each block, and the last, as [columns, 3]: where the score rises by one.

    Only the diagonals that can still beat the plain edit distance's alignment are computed
    (Ukkonen's band), so a score is exact on every best path and may be too low elsewhere.
    """
    height, width = len(reference), len(hypothesis)
    edits = Levenshtein.distance(reference.tolist(), hypothesis.tolist(), score_hint=FIRST_BAND)
    # At worst, every edit that the difference in length does not call for is a substitution.
    substitutions = edits - abs(height - width)
    attainable = _MATCH * min(height, width) - (_MATCH - _SUBSTITUTION) * substitutions
    rises, right = np.zeros((width, _MATCH), bool), 0
    for start in range(0, height, _BLOCK_ROWS):
        yield rises.copy()
        hopes = _scores(rises) + _MATCH * np.minimum(height - start, np.arange(width, -1, -1))
        left, last = np.flatnonzero(hopes >= attainable)[[0, -1]]
        right = max(right, last + _BLOCK_ROWS)
        window, block = rises[left:right], reference[start : start + _BLOCK_ROWS]
        [row] = deque(_rows(window, block, hypothesis[left:right]), maxlen=1)
        packed = np.frombuffer(row.to_bytes(row.bit_length() // 8 + 1, "little"), np.uint8)
        bits = np.unpackbits(packed, count=window.size, bitorder="little")
        window[:] = (bits == 0).reshape(window.shape)
    yield rises


def _scores(rises: Flags) -> Indices:
    """A row's score after each number of hypothesis tokens, from none to all."""
    return np.cumsum(np.append(False, rises), dtype=np.intp)[::_MATCH]


def _rows(top: Flags, reference: Indices, hypothesis: Indices) -> Iterator[int]:
    """Yield `top` and each row below it, as integers with a 0 where the score rises.

    Carries pile up above the last column, where they do no harm.
    """
    row = int.from_bytes(np.packbits(~top, bitorder="little").tobytes(), "little")
    guards = ((1 << top.size) - 1) // 0b111
    copies = _copies(reference, hypothesis)
    yield row
    for token in reference.tolist():
        for mask in (guards, copies[token], copies[token]):
            if matches := row & mask:
                row = (row + matches) | (row ^ matches)
        yield row


def _copies(reference: Indices, hypothesis: Indices) -> dict[int, int]:
    """For each reference token, the bits of its copies in the hypothesis."""
    tokens = np.unique(reference)
    columns = np.flatnonzero(np.isin(hypothesis, tokens))
    owners = np.searchsorted(tokens, hypothesis[columns])
    masks = np.zeros((len(tokens), _MATCH * len(hypothesis) // 8 + 1), np.uint8)
    for bits in (_MATCH * columns + 1, _MATCH * columns + 2):
        np.bitwise_or.at(masks, (owners, bits // 8), (1 << bits % 8).astype(np.uint8))
    integers = (int.from_bytes(mask.tobytes(), "little") for mask in masks)
    return dict(zip(tokens.tolist(), integers, strict=True))


def _trace_back(
    rows: list[int], reference: list[int], hypothesis: list[int]
) -> tuple[list[tuple[int, int]], int]:
    """Go from a block's last cell to its top. Returns the pairs, and the column reached.

    Where scores tie, sclite prefers a pair, and then an insertion.
    """

    def score_at(row: int, column: int) -> int:
        return _MATCH * column - (rows[row] & ((1 << _MATCH * column) - 1)).bit_count()

    pairs, row, column = [], len(reference), len(hypothesis)
    score = score_at(row, column)
    while row and column:
        gain = _MATCH if reference[row - 1] == hypothesis[column - 1] else _SUBSTITUTION
        if gain == _MATCH or score_at(row - 1, column - 1) == score - gain:
            row, column, score = row - 1, column - 1, score - gain
            pairs.append((row, column))
        elif score_at(row, column - 1) == score:
            column -= 1
        else:
            row -= 1
    return pairs, column
