"""Turn blocks of several channels into one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from plait.audio import Samples
from plait.audio.decode import Audio
from plait.errors import DamagedAudioError


def mono(blocks: Iterable[Samples], channel: int | None = None) -> Iterator[Samples]:
    """Pick a channel (from 1), or mix them all without letting opposite phases cancel."""
    # Running sums over the last several blocks, so that polarity does not flicker.
    product = energy = np.zeros(1)
    for block in blocks:
        if channel is not None or len(block) == 1:
            yield block[(channel or 1) - 1]
            continue
        product = 0.8 * product + (block * block[0]).sum(axis=1)
        energy = 0.8 * energy + (block * block).sum(axis=1)
        inverted = product < -0.5 * np.sqrt(energy * energy[0])
        yield np.where(inverted[:, None], -block, block).mean(axis=0)


def readable_mono(audio: Audio, channel: int | None = None) -> Iterator[Samples]:
    """For a second pass over audio whose damage, if any, has been reported."""
    with suppress(DamagedAudioError):
        yield from mono(audio.blocks(), channel)
