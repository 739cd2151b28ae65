"""Transcribe speech that mixes languages, with every word in the language it was spoken in."""

from plait.engines import Recognizer
from plait.errors import AudioError, FileError, LanguageError, ModelError, PlaitError, UsageError
from plait.formats import load, render, save
from plait.pipeline.api import live, load_model, stream, transcribe, translate
from plait.pipeline.live.transcription import LiveTranscription, Update
from plait.pipeline.longform import Transcription
from plait.text.tagger import Part
from plait.transcript import Notice, Segment, Transcript, Word

__all__ = [
    "AudioError",
    "FileError",
    "LanguageError",
    "LiveTranscription",
    "ModelError",
    "Notice",
    "Part",
    "PlaitError",
    "Recognizer",
    "Segment",
    "Transcript",
    "Transcription",
    "Update",
    "UsageError",
    "Word",
    "live",
    "load",
    "load_model",
    "render",
    "save",
    "stream",
    "transcribe",
    "translate",
]
