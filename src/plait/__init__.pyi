from .audio.augment import Augmentation
from .engines import Recognizer
from .errors import AudioError, FileError, LanguageError, ModelError, PlaitError, UsageError
from .formats import load, render, save
from .lm import LanguageModel
from .pipeline.api import (
    align,
    live,
    load_lm,
    load_model,
    score,
    stream,
    transcribe,
    translate,
)
from .pipeline.live.transcription import LiveTranscription, Update
from .pipeline.longform import Transcription
from .scoring.counts import Score
from .text.tagger import Part
from .types.transcript import Notice, NoticeKind, Segment, Transcript, Word

__all__ = [
    "AudioError",
    "Augmentation",
    "FileError",
    "LanguageError",
    "LanguageModel",
    "LiveTranscription",
    "ModelError",
    "Notice",
    "NoticeKind",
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
