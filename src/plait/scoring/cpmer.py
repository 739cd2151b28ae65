"""Concatenated minimum-permutation MER (cpMER): CHiME-6's cpWER, over plait's tokens."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rapidfuzz.distance import Levenshtein

from plait.scoring.bit_parallel import FIRST_BAND
from plait.scoring.counts import Counts

Streams = Mapping[str, Sequence[str]]  # all of each speaker's tokens, in order


def concatenated_errors(reference: Streams, hypothesis: Streams) -> tuple[Counts, dict[str, str]]:
    """The errors, and for each reference speaker the hypothesis speaker that gives the fewest.

    A speaker without a partner is deleted or inserted whole. The distance is the plain edit
    distance, as in meeteval, since that is what the permutation minimises.
    """
    from scipy.optimize import linear_sum_assignment

    true_names, given_names = list(reference), list(hypothesis)
    mapping = {}
    if reference and hypothesis:
        savings = [
            [
                len(one) + len(other) - Levenshtein.distance(one, other)
                for other in hypothesis.values()
            ]
            for one in reference.values()
        ]
        pairs = zip(*linear_sum_assignment(savings, maximize=True), strict=True)
        mapping = {true_names[row]: given_names[column] for row, column in pairs}

    edits = Counter(
        edit.tag
        for name, partner in mapping.items()
        for edit in Levenshtein.editops(reference[name], hypothesis[partner], score_hint=FIRST_BAND)
    )
    deleted = sum(len(reference[name]) for name in reference.keys() - mapping)
    inserted = sum(len(hypothesis[name]) for name in hypothesis.keys() - mapping.values())
    tokens = sum(map(len, reference.values()))
    counts = Counts(tokens, edits["replace"], edits["delete"] + deleted, edits["insert"] + inserted)
    return counts, mapping
