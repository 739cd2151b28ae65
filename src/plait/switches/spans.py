"""Language spans from a model's frame-level language ID, for recordings of any length."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE
from plait.audio.channels import mono
from plait.audio.decode import Audio
from plait.audio.speech import detect_speech
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest
from plait.engines import FrameLanguageId, Recognizer, Speech
from plait.errors import FileError, UsageError
from plait.pipeline.chunks import pack
from plait.switching.detectors import Detector, frame_labels
from plait.switching.learning import Examples
from plait.switching.measures import span_labels
from plait.text.tokens import scoring_tokens
from plait.types.progress import OnProgress
from plait.types.spans import Span

_MAX_PAUSE = 1.0  # seconds inside a span
_SILENT = 0.001  # of the peak
_MAX_ALIGNED = 120  # seconds; alignment takes memory by the square of the length


def language_id_of(recognizer: Recognizer) -> FrameLanguageId:
    if not recognizer.capabilities.language_id:
        raise UsageError(
            "this model has no language scores for its frames; use one from `plait train` "
            "with two languages or more, or the word languages that `plait transcribe` gives"
        )
    return recognizer.capabilities.language_id


def language_spans(audio: Audio, model: Recognizer, detector: Detector) -> Iterator[Span]:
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


def labelled_frames(manifest: Path, model: Recognizer, on_progress: OnProgress) -> Examples:
    """Each utterance's language-ID posteriors and true languages, from spans or by alignment."""
    language_id, languages, sounds = (
        language_id_of(model),
        model.capabilities.languages,
        AudioLoader(),
    )
    utterances = sorted(read_manifest(manifest, with_audio=True), key=lambda row: str(row.path))
    rate, truths = language_id.language_rate, []
    scores: list[NDArray[np.float32]] = []
    for utterance in utterances:
        on_progress(manifest.name, len(scores) / len(utterances))
        samples = sounds.samples(utterance)
        is_short = len(samples) <= _MAX_ALIGNED * SAMPLE_RATE
        if not (utterance.spans or (is_short and scoring_tokens(utterance.text))):
            raise FileError(
                f"{manifest}: {utterance.id} needs spans, or text and at most {_MAX_ALIGNED} s"
            )
        scores.append(language_id.language_scores(samples))
        if utterance.spans:
            truths.append(span_labels(utterance.spans, languages, len(scores[-1]), rate))
        else:
            truths.append(language_id.aligned_languages(samples, utterance))
    on_progress(manifest.name, 1)
    examples = Examples(scores, truths, rate)
    if not ((examples.targets >= 0) & (examples.targets < len(languages))).any():
        raise FileError(f"{manifest}: the model hears no speech in {', '.join(languages)} in it")
    return examples


def _silent_seconds(speech: Speech) -> float:
    levels = np.abs(speech.samples)
    return float((levels > _SILENT * levels.max()).argmax() / SAMPLE_RATE)


def _runs(audio: Audio, model: Recognizer, detector: Detector) -> Iterator[Span]:
    language_id = language_id_of(model)
    rate, frames = language_id.language_rate, detect_speech(mono(audio.blocks()))
    for chunk in pack(frames, model.capabilities.max_seconds, model.capabilities.lead_seconds):
        labels = frame_labels(detector, language_id.language_scores(chunk.speech.samples))
        # What is kept before the speech may hold a word. If it is silent, it cannot.
        labels[: int(_silent_seconds(chunk.speech) * rate)] = len(model.capabilities.languages)
        first = 0
        for label, run in groupby(labels[: int(chunk.speech.duration * rate)]):
            last = first + len(list(run))
            if label < len(model.capabilities.languages):
                start, end = chunk.recording_times(first / rate, last / rate)
                yield Span(round(start, 3), round(end, 3), model.capabilities.languages[label])
            first = last
