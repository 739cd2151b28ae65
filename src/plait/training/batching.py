"""Concatenate clips, bucket them by length, and draw their data augmentation."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from plait.audio.augment import Augmentation
from plait.training.clips import Clip
from plait.training.network_settings import Augment

Row = list[Clip]  # concatenated, as the sentences of a recording are

_Item = TypeVar("_Item")
_CHANCES = {Augment.SPEED: 0.5, Augment.PITCH: 0.15, Augment.NOISE: 0.15}


def row_seconds(row: Sequence[Clip]) -> float:
    return sum(clip.seconds for clip in row)


def weighted(items: Sequence[_Item], weight: float, random: np.random.Generator) -> list[_Item]:
    """Repeat each item `weight` times on average."""
    return [item for item in items for _ in range(int(weight + random.random()))]


def concatenated(
    clips: Sequence[Clip], chance: float, fits: Callable[[Row], bool], random: np.random.Generator
) -> list[Row]:
    """Shuffle the clips, and by chance add each to the row before it, if that still fits."""
    rows: list[Row] = []
    for index in random.permutation(len(clips)):
        if rows and fits([*rows[-1], clips[index]]) and random.random() < chance:
            rows[-1].append(clips[index])
        else:
            rows.append([clips[index]])
    return rows


def bucketed(
    items: Sequence[_Item],
    length: Callable[[_Item], float],
    size: float,
    random: np.random.Generator,
) -> list[list[_Item]]:
    """Put items of like length into shuffled batches of up to `size`, with their padding."""
    batches: list[list[_Item]] = []
    for item in sorted(items, key=lambda item: -length(item) * random.uniform(0.97, 1.03)):
        if batches and (len(batches[-1]) + 1) * length(batches[-1][0]) <= size:
            batches[-1].append(item)
        else:
            batches.append([item])
    # The longest goes first, so that too little memory shows at once.
    longest, *others = batches
    return [longest, *(others[index] for index in random.permutation(len(others)))]


def augmentations(
    count: int, kinds: Sequence[Augment], random: np.random.Generator, intensity: float = 1.0
) -> list[Augmentation]:
    """Draw some for a batch. They share one speed, which leaves less padding."""

    def is_drawn(kind: Augment) -> bool:
        return kind in kinds and random.random() < intensity * _CHANCES[kind]

    speed = random.uniform(0.9, 1.1) if is_drawn(Augment.SPEED) else 1.0
    return [
        Augmentation(
            snr=(10, 35) if is_drawn(Augment.NOISE) else None,
            pitch=(-2, 2) if is_drawn(Augment.PITCH) else None,
            speed=(speed, speed),
        )
        for _ in range(count)
    ]
