"""Transcribe speech that mixes languages, with every word in the language it was spoken in."""

from plait.audio.augment import Augmentation
from plait.engines import Recognizer
from plait.errors import AudioError, FileError, LanguageError, ModelError, PlaitError, UsageError
from plait.formats import load, render, save
from plait.lm import LanguageModel
from plait.pipeline.api import (
    align,
    live,
    load_lm,
    load_model,
    score,
    stream,
    transcribe,
    translate,
)
from plait.pipeline.live.transcription import LiveTranscription, Update
from plait.pipeline.longform import Transcription
from plait.scoring.counts import Score
from plait.text.tagger import Part
from plait.transcript import Notice, Segment, Transcript, Word

__all__ = [
    "AudioError",
    "Augmentation",
    "FileError",
    "LanguageError",
    "LanguageModel",
    "LiveTranscription",
    "ModelError",
    "Notice",
    "Part",
    "PlaitError",
    "Recognizer",
    "Score",
    "Segment",
    "Transcript",
    "Transcription",
    "Update",
    "UsageError",
    "Word",
    "align",
    "live",
    "load",
    "load_lm",
    "load_model",
    "render",
    "save",
    "score",
    "stream",
    "transcribe",
    "translate",
]
