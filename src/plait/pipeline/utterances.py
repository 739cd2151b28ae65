"""Transcribe the utterances of a manifest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.decode import Audio, AudioArray, AudioFile
from plait.corpus.manifest import Utterance
from plait.engines import Recognizer
from plait.errors import AudioError
from plait.pipeline.longform import Options, Transcription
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
