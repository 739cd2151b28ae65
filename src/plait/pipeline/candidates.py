"""The clips of a transcript that a person could correct."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from plait.corpus.exchange.transcripts import named
from plait.corpus.selection import Clip, is_about_missing_words
from plait.corpus.settings import MAX_SECONDS
from plait.pipeline.segments import as_model_wrote
from plait.pipeline.utterances import as_utterances, in_short_segments, is_by_model
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance

_MIN_SECONDS = 1.0  # of speech with no words, for a clip of its own


def clips_of_transcript(name: str, transcript: Transcript) -> Iterator[Clip]:
    """The segments that nobody has corrected, under the ids that importing gives them."""
    transcript = in_short_segments(transcript, MAX_SECONDS)
    utterances = list(named([*as_utterances(transcript), *_unwritten(transcript)], name))
    for utterance, segment in zip(utterances, transcript.segments, strict=False):
        if is_by_model(segment, transcript):
            yield Clip.of(replace(utterance, text=segment.text), segment.words, transcript.notices)
    for utterance in utterances[len(transcript.segments) :]:
        yield Clip.of(utterance, (), transcript.notices)


def clips_of_recording(recording: Utterance, transcript: Transcript) -> Iterator[Clip]:
    """A recording that a model has just transcribed. It stays whole if it is short enough."""
    if transcript.duration - recording.start > MAX_SECONDS:
        segments = (
            replace(s, words=tuple(map(as_model_wrote, s.words))) for s in transcript.segments
        )
        for clip in clips_of_transcript(
            recording.id, replace(transcript, segments=tuple(segments))
        ):
            utterance = replace(
                clip.utterance,
                speaker=recording.speaker,
                start=max(clip.utterance.start, recording.start),
                channel=recording.channel,
            )
            if (utterance.end or 0) > utterance.start:
                yield replace(clip, utterance=utterance)
    elif transcript.duration > recording.start:
        utterance = replace(recording, text=transcript.text, end=transcript.duration)
        yield Clip.of(utterance, transcript.words, transcript.notices)


def _unwritten(transcript: Transcript) -> Iterator[Utterance]:
    """The stretches between segments where a notice says that words are missing."""
    ends = np.maximum.accumulate([0.0, *(segment.end for segment in transcript.segments)])
    starts = [*(segment.start for segment in transcript.segments), transcript.duration]
    for notice in filter(is_about_missing_words, transcript.notices):
        firsts, lasts = np.maximum(ends, notice.start), np.minimum(starts, notice.end)
        for index in np.flatnonzero(lasts - firsts >= _MIN_SECONDS):
            count = math.ceil((lasts[index] - firsts[index]) / MAX_SECONDS)
            for start, end in pairwise(
                np.linspace(firsts[index], lasts[index], count + 1).tolist()
            ):
                yield Utterance("", "", transcript.audio, start=start, end=end)
