"""Strategies for choosing the switch point of a spliced utterance."""

from enum import StrEnum
from itertools import product
from random import Random

from plait.corpus.splicing.sources import AlignedSource, Piece


class Strategy(StrEnum):
    RANDOM = "random"
    MIDPOINT = "midpoint"
    BALANCED = "balanced"
    SYNTACTIC = "syntactic"

    def candidates(self, source: AlignedSource, *, is_head: bool) -> list[Piece]:
        pieces = source.pieces(is_head=is_head)
        if self is Strategy.MIDPOINT and source.cuts:
            middle = min(
                source.cuts, key=lambda cut: abs((cut.end + cut.start) / 2 - source.middle)
            )
            return [piece for cut, piece in pieces if cut is middle]
        return [
            piece for cut, piece in pieces if cut.is_syntactic or self is not Strategy.SYNTACTIC
        ]

    def choose(
        self, heads: list[Piece], tails: list[Piece], lead: float, random: Random
    ) -> tuple[Piece, Piece]:
        """`lead` is how many seconds more the set so far has of the heads' language."""
        if self is not Strategy.BALANCED:
            return random.choice(heads), random.choice(tails)

        def imbalance(pair: tuple[Piece, Piece]) -> float:
            gap = pair[0].seconds - pair[1].seconds
            return (gap**2 + (gap + lead) ** 2) / (pair[0].seconds + pair[1].seconds) ** 2

        return min(product(heads, tails), key=imbalance)
