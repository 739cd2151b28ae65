"""The sound of each of a transcript's segments, read in one pass for each channel."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio
from plait.errors import AudioError
from plait.pipeline.chunks import AROUND
from plait.types.transcript import Segment


def excerpts(segments: Sequence[Segment], audio: Audio | None) -> Iterator[tuple[int, Samples]]:
    """Each segment's index, and its samples from `excerpt_start`. Unreadable audio gives none."""
    ordered = sorted(enumerate(segments), key=lambda pair: pair[1].start)
    for channel in dict.fromkeys(segment.channel for segment in segments):
        spoken = {index: segment for index, segment in ordered if segment.channel == channel}
        yield from zip(spoken, _samples_of(_blocks(audio, channel), spoken.values()), strict=True)


def excerpt_start(segment: Segment) -> float:
    return max(0.0, segment.start - AROUND)


def _blocks(audio: Audio | None, channel: int | None) -> Iterator[Samples]:
    with suppress(AudioError):  # whatever needs the sound will say that it has none
        if audio and (channel or 0) <= audio.channels:
            yield from mono(audio.blocks(), channel)


def _samples_of(blocks: Iterator[Samples], segments: Iterable[Segment]) -> Iterator[Samples]:
    """It holds little more than one segment."""
    held = np.zeros(0, np.float32)
    read = 0
    for segment in segments:
        first = round(excerpt_start(segment) * SAMPLE_RATE)
        last = round((segment.end + AROUND) * SAMPLE_RATE)
        while read < last and (block := next(blocks, None)) is not None:
            read += len(block)
            held = np.concatenate([held, block])
            held = held[max(0, len(held) - (read - first)) :]
        start = read - len(held)
        yield held[max(0, first - start) : max(0, last - start)]
