"""Divide a corpus into parts that are speaker-disjoint or recording-disjoint."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plait.errors import PlaitError
from plait.types.utterance import Utterance, folded

_MIN_SPEAKERS = 6  # with fewer, one speaker alone would be far more than a test set's share
_ATTEMPTS = 200


@dataclass(frozen=True)
class Split:
    parts: dict[str, list[Utterance]]
    by: str  # what no two parts share: `speaker` or `recording`


def split(
    utterances: Sequence[Utterance], shares: Mapping[str, float], seed: int, by: str | None = None
) -> Split:
    """Take, of many random assignments of the groups, the closest to these shares of the text."""
    shares = {name: share for name, share in shares.items() if share > 0}
    speakers = {utterance.speaker_key for utterance in utterances} - {None}
    by = by or ("speaker" if len(speakers) >= _MIN_SPEAKERS else "recording")
    files = {path: folded(str(path.resolve())) for path in {u.path for u in utterances} if path}

    def key(utterance: Utterance) -> str:
        if by == "speaker" and utterance.speaker:
            return f"speaker {utterance.speaker_key}"
        return f"recording {files[utterance.path] if utterance.path else utterance.id}"

    sizes: dict[str, int] = {}
    for utterance in sorted(utterances, key=lambda utterance: utterance.id):
        sizes[key(utterance)] = sizes.get(key(utterance), 0) + len(utterance.text) + 1
    if len(sizes) < len(shares):
        raise PlaitError(
            f"cannot make {len(shares)} parts with no {by} in common out of {len(sizes)} of them"
        )
    generator = random.Random(seed)
    attempts = max(1, min(_ATTEMPTS, 100_000 // len(sizes)))  # many groups come close at once
    _, part_of = min(
        (_assign(sizes, shares, generator) for _ in range(attempts)), key=lambda d: d[0]
    )
    return Split({name: [u for u in utterances if part_of[key(u)] == name] for name in shares}, by)


def _assign(
    sizes: Mapping[str, int], shares: Mapping[str, float], generator: random.Random
) -> tuple[float, dict[str, str]]:
    """Assign groups greedily. Return the distance from the shares, and each group's part."""
    total = sum(sizes.values())
    deficits = {name: share * total for name, share in shares.items()}
    empty, part_of = list(shares), {}
    for group in generator.sample(list(sizes), len(sizes)):
        name = empty.pop() if empty else max(deficits, key=deficits.__getitem__)
        part_of[group] = name
        deficits[name] -= sizes[group]
    return sum(abs(deficits[name]) / share for name, share in shares.items()), part_of
