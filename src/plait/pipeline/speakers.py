"""Give a transcript its speakers, and name them. Whatever goes wrong, the transcript stays."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio
from plait.errors import AudioError, DamagedAudioError, ModelError
from plait.switching import best_path
from plait.text.words import ends_clause
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript, Word, counted

if TYPE_CHECKING:
    from plait.diarization.excerpts import Excerpt
    from plait.diarization.timeline import Timeline

_STAGE = "Finding speakers"
_NOTICES = (NoticeKind.SPEAKERS_FAILED, NoticeKind.FEWER_SPEAKERS)

# What a change of speaker costs, in seconds of speech that must favour it.
_BETWEEN_SEGMENTS, _AT_CLAUSE, _IN_CLAUSE = 0.0, 0.05, 0.2


def with_speakers(
    transcript: Transcript,
    audio: Audio | None,
    count: int | None = None,
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """The stage that finds `count` speakers, or as many as there are. A failure is a notice."""
    # SciPy takes a while to import.
    from plait.diarization.clustering import find_speakers
    from plait.diarization.timeline import timelines

    notices = tuple(notice for notice in transcript.notices if notice.kind not in _NOTICES)
    try:
        excerpts = list(_excerpts(transcript, audio, count, threads, on_progress))
    except (AudioError, ModelError) as error:
        message = f"cannot tell the speakers apart: {error}"
        notice = Notice(0, transcript.duration, message, NoticeKind.SPEAKERS_FAILED)
        return replace(transcript, notices=(*notices, notice))
    speakers = find_speakers(excerpts, count) if excerpts else None
    result = attributed(transcript, timelines(excerpts, speakers.probabilities) if speakers else {})
    heard = min(len(speakers_of(result)), speakers.distinct if speakers else math.inf)
    if count and 0 < heard < count:
        message = (
            f"heard only {counted(int(heard), 'distinct voice')}, though {count} were asked for"
        )
        notices += (Notice(0, transcript.duration, message, NoticeKind.FEWER_SPEAKERS),)
    return replace(result, notices=notices)


def is_speaker_failure(notice: Notice) -> bool:
    return notice.kind == NoticeKind.SPEAKERS_FAILED


def attributed(transcript: Transcript, timelines: Mapping[int | None, "Timeline"]) -> Transcript:
    """Cut the segments where the speaker changes, and number the speakers as they first speak."""
    turns: list[tuple[Segment, object]] = []
    for channel, segments in _by_channel(transcript).items():
        if timeline := timelines.get(channel):
            turns += _turns(segments, timeline)
        else:
            turns += [(segment, f"the voice of channel {channel}") for segment in segments]
    turns.sort(key=lambda turn: turn[0].start)
    order = dict.fromkeys(speaker for _, speaker in turns)
    names = {speaker: f"Speaker {number}" for number, speaker in enumerate(order, start=1)}
    return replace(transcript, segments=tuple(replace(s, speaker=names[key]) for s, key in turns))


def with_names(transcript: Transcript, names: Sequence[str] | Mapping[str, str]) -> Transcript:
    """Rename speakers or channels. Those that get no name keep their label.

    A mapping goes from each present label to its name. A list names the speakers in the order in
    which they first speak, or if there are none, the channels by their numbers.
    """
    if not isinstance(names, Mapping):
        channels = [Segment((), number).voice or "" for number in range(1, len(names) + 1)]
        names = dict(zip(speakers_of(transcript) or channels, names, strict=False))
    segments = (
        replace(s, speaker=names.get(s.voice or "", s.speaker)) for s in transcript.segments
    )
    return replace(transcript, segments=tuple(segments))


def speakers_of(transcript: Transcript) -> list[str]:
    """In the order in which they first speak."""
    ordered = sorted(transcript.segments, key=lambda segment: segment.start)
    return list(dict.fromkeys(segment.speaker for segment in ordered if segment.speaker))


def _by_channel(transcript: Transcript) -> dict[int | None, list[Segment]]:
    channels: dict[int | None, list[Segment]] = {}
    for segment in transcript.segments:
        if segment.words:
            channels.setdefault(segment.channel, []).append(segment)
    return channels


def _excerpts(
    transcript: Transcript,
    audio: Audio | None,
    count: int | None,
    threads: int,
    on_progress: OnProgress,
) -> Iterator["Excerpt"]:
    """Only windows that hold words are heard, so that silence and music cost nothing."""
    from plait.diarization.diarizer import load_diarizer
    from plait.diarization.segmentation import windows

    channels = _by_channel(transcript)
    if not channels or (count == 1 and len(channels) == 1):
        return
    if audio is None:
        raise AudioError("the recording is needed, and is not there")
    on_progress(_STAGE, 0.0)
    diarizer = load_diarizer(threads)
    for done, (channel, segments) in enumerate(channels.items()):
        starts, ends = np.array([(s.start, s.end) for s in segments]).T
        breaks = (ends[:-1] + starts[1:]) / 2  # where a change of speaker is likeliest
        for offset, window in windows(_blocks(audio, channel)):
            if ((starts < offset + len(window) / SAMPLE_RATE) & (ends >= offset)).any():
                yield from diarizer.excerpts(window, offset, channel, breaks)
                on_progress(_STAGE, (done + offset / (ends.max() + 1)) / len(channels))
    on_progress(_STAGE, 1.0)


def _blocks(audio: Audio, channel: int | None) -> Iterator[Samples]:
    if (channel or 0) > audio.channels:
        raise AudioError(f"the recording has no channel {channel}")
    with suppress(DamagedAudioError):  # the transcript says so already
        yield from mono(audio.blocks(), channel)


def _turns(segments: Sequence[Segment], timeline: "Timeline") -> Iterator[tuple[Segment, int]]:
    """A Viterbi search over the words, whose times are too rough to take each alone."""
    words = [word for segment in segments for word in segment.words]
    scores = np.array([timeline.shares(w.start, w.end) * _weight(w) for w in words])
    costs = [cost for segment in segments for cost in _change_costs(segment)]
    speakers = iter(best_path(scores, costs))
    for segment in segments:
        for speaker, run in groupby(segment.words, lambda _: next(speakers)):
            yield replace(segment, words=tuple(run)), speaker


def _weight(word: Word) -> float:
    """Its length, within limits, as a word's times may take in a pause."""
    return min(max(word.end - word.start, 0.1), 0.5)


def _change_costs(segment: Segment) -> Iterator[float]:
    """On entering each word. A translation cannot be divided, so its segment stays whole."""
    yield _BETWEEN_SEGMENTS
    for before, word in pairwise(segment.words):
        if segment.translation or word.attached:
            yield math.inf
        else:
            yield _AT_CLAUSE if ends_clause(before.text) else _IN_CLAUSE
