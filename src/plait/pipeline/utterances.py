"""From the utterances of a manifest to transcripts, and back."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.decode import Audio, AudioArray, AudioFile
from plait.corpus.manifest import NEUTRAL, Utterance
from plait.engines import Recognizer
from plait.errors import AudioError
from plait.pipeline.chunks import AROUND
from plait.pipeline.longform import Transcription
from plait.pipeline.progress import Options
from plait.text.languages import UNDETERMINED
from plait.transcript import Transcript


def transcribe_utterances(
    utterances: Iterable[Utterance], recognizer: Recognizer, options: Options
) -> Iterator[tuple[Utterance, Transcript | AudioError]]:
    """Go file by file, so that a long recording is decoded once for all its stretches."""
    whole = lru_cache(maxsize=1)(_whole)
    for utterance in sorted(utterances, key=lambda utterance: str(utterance.path)):
        assert utterance.path, "read the manifest with its audio"
        try:
            audio: Audio = AudioFile.open(utterance.path)
            if utterance.start or utterance.end or utterance.channel:
                audio = stretch(whole(utterance.path), utterance)
            run = Transcription(audio, recognizer, options)
            transcript = run.finish()
            yield utterance, run.damage or transcript
        except AudioError as error:
            yield utterance, error


def as_hypothesis(utterance: Utterance, transcript: Transcript) -> Utterance:
    """The transcript, tagged with the languages that the recognizer gave its words."""
    words = transcript.words
    text = " ".join(word.text for word in words)
    return replace(utterance, text=text, tags=tuple(word.language for word in words))


def as_utterances(transcript: Transcript) -> list[Utterance]:
    """A stretch of the recording for each segment, with a language for each word."""
    assert transcript.audio
    languages = tuple(code for code in transcript.languages if code != UNDETERMINED)
    utterances = []
    for index, segment in enumerate(transcript.segments):
        near = transcript.segments[max(0, index - 1) : index + 2]
        others = [
            other for other in near if other is not segment and other.channel == segment.channel
        ]
        floor = max((other.end for other in others if other.end <= segment.start), default=0.0)
        ceiling = min(
            (other.start for other in others if other.start >= segment.end),
            default=max(transcript.duration, segment.end),
        )
        start = max(floor, segment.start - AROUND)
        tags = [word.language for word in segment.words for _ in word.text.split()]
        utterances.append(
            Utterance(
                id=f"{transcript.audio.stem}-{index + 1:04}",
                text=" ".join(word.text for word in segment.words),
                path=transcript.audio,
                speaker=segment.speaker,
                languages=languages,
                start=start,
                end=max(min(ceiling, segment.end + AROUND), start + 0.01),
                channel=segment.channel,
                tags=tuple(NEUTRAL if tag == UNDETERMINED else tag for tag in tags),
            )
        )
    return utterances


def _whole(path: Path) -> Samples:
    return np.concatenate(list(AudioFile.open(path).blocks()), axis=1)


def stretch(samples: Samples, utterance: Utterance) -> AudioArray:
    first = round(utterance.start * SAMPLE_RATE)
    last = round(utterance.end * SAMPLE_RATE) if utterance.end else None
    if first >= samples.shape[1]:
        raise AudioError(f"{utterance.path}: ends before {utterance.id} starts")
    if utterance.channel:
        if utterance.channel > len(samples):
            raise AudioError(f"{utterance.path}: has no channel {utterance.channel}")
        samples = samples[utterance.channel - 1, None]
    return AudioArray(samples[:, first:last], SAMPLE_RATE)
