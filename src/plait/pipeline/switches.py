"""Language spans from the frame scores of a trained model, for recordings of any length."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio
from plait.audio.speech import detect_speech
from plait.corpus.manifest import read_manifest
from plait.corpus.sounds import Sounds
from plait.engines import Recognizer
from plait.engines.ctc.acoustic import FRAME, FRAME_RATE, Frames, Scores
from plait.engines.ctc.targets import targets, true_frames
from plait.errors import FileError, UsageError
from plait.pipeline.chunks import pack
from plait.switching import Span
from plait.switching.detectors import Detector, frame_labels
from plait.switching.learning import Examples
from plait.text.tagger import SpellingTagger

if TYPE_CHECKING:
    from plait.engines.ctc.recognizer import CtcRecognizer

_MAX_PAUSE = 1.0  # seconds inside a span
_MAX_ALIGNED = 120  # seconds; alignment takes memory by the square of the length


def listener(recognizer: Recognizer) -> "CtcRecognizer":
    from plait.engines.ctc.recognizer import CtcRecognizer

    if not (isinstance(recognizer, CtcRecognizer) and len(recognizer.card.languages) > 1):
        raise UsageError(
            "this model has no language scores for its frames; use one from `plait train` "
            "with two languages or more, or the word languages that `plait transcribe` gives"
        )
    return recognizer


def language_spans(audio: Audio, model: "CtcRecognizer", detector: Detector) -> Iterator[Span]:
    last = None
    for span in _runs(audio, model, detector):
        if last and span.end <= last.end:  # where chunks overlap
            continue
        if last and span.language == last.language and span.start - last.end <= _MAX_PAUSE:
            last = replace(last, end=span.end)
            continue
        if last:
            yield last
        last = replace(span, start=max(span.start, last.end if last else 0))
    if last:
        yield last


def examples(
    manifest: Path, model: "CtcRecognizer", on_progress: Callable[[float], None]
) -> Examples:
    """Each utterance's frame scores, and its true languages: from its spans, or by alignment."""
    utterances = sorted(read_manifest(manifest, with_audio=True), key=lambda own: str(own.path))
    languages, sounds, truths = model.card.languages, Sounds(), []
    scores: list[Scores] = []
    wanted = targets(utterances, languages, model.tagger or SpellingTagger(languages))
    for utterance, target in zip(utterances, wanted, strict=True):
        on_progress(len(scores) / len(utterances))
        samples = sounds.samples(utterance)
        if not utterance.spans and not (target.text and len(samples) <= _MAX_ALIGNED * SAMPLE_RATE):
            raise FileError(
                f"{manifest}: {utterance.id} needs spans, or text and at most {_MAX_ALIGNED} s"
            )
        frames = _frames(samples, model)
        scores.append(frames.languages)
        truths.append(true_frames(utterance, target, frames.units, model.alphabet, languages))
    found = Examples(scores, truths, FRAME_RATE)
    if not ((found.targets >= 0) & (found.targets < len(languages))).any():
        raise FileError(f"{manifest}: the model hears no speech in {', '.join(languages)} in it")
    return found


def _runs(audio: Audio, model: "CtcRecognizer", detector: Detector) -> Iterator[Span]:
    for chunk in pack(detect_speech(mono(audio.blocks())), model.max_seconds, model.lead_seconds):
        scores = model.acoustic(chunk.speech.samples).languages
        first = 0
        for label, run in groupby(
            frame_labels(detector, scores)[: len(chunk.speech.samples) // FRAME]
        ):
            last = first + len(list(run))
            if label < len(model.languages):
                start, end = chunk.recording_times(first / FRAME_RATE, last / FRAME_RATE)
                yield Span(round(start, 3), round(end, 3), model.languages[label])
            first = last


def _frames(samples: Samples, model: "CtcRecognizer") -> Frames:
    """In even pieces that the model can take, with none of the speech detector's cuts."""
    count = -(-len(samples) // round(model.max_seconds * SAMPLE_RATE)) or 1
    size = -(-len(samples) // (count * FRAME)) or 1  # frames
    found = [model.acoustic(samples[n * size * FRAME :][: size * FRAME]) for n in range(count)]
    return Frames(
        *(np.concatenate([getattr(own, name)[:size] for own in found]) for name in vars(found[0]))
    )
