from . import corpus, lexicon, lm, switches
from .audio.augment import Augmentation
from .batch.aligning import align_many
from .batch.api import transcribe_many
from .batch.result import Result
from .engines import Recognizer
from .errors import AudioError, FileError, LanguageError, ModelError, PlaitError, UsageError
from .evaluation.api import Evaluation, evaluate
from .formats import render, save
from .lm import LanguageModel
from .options import Options
from .pipeline.api import align, diarize, live, name_speakers, stream, transcribe, translate
from .pipeline.convert import convert
from .pipeline.live.transcription import LiveTranscription, Update
from .pipeline.loading import load_lm, load_model
from .pipeline.longform import Transcription
from .pipeline.reading import load
from .pipeline.transcriber import Transcriber
from .scoring.api import score
from .scoring.counts import Score
from .scoring.report import ScoreReport
from .server.api import serve
from .text.api import TaggedText, TaggedWord, tag, tag_many, train_tagger
from .training.api import train
from .training.report import TrainingReport
from .types.spans import Part, Span
from .types.transcript import Notice, NoticeKind, Provenance, Segment, Transcript, Word

__all__ = [
    "AudioError",
    "Augmentation",
    "Evaluation",
    "FileError",
    "LanguageError",
    "LanguageModel",
    "LiveTranscription",
    "ModelError",
    "Notice",
    "NoticeKind",
    "Options",
    "Part",
    "PlaitError",
    "Provenance",
    "Recognizer",
    "Result",
    "Score",
    "ScoreReport",
    "Segment",
    "Span",
    "TaggedText",
    "TaggedWord",
    "TrainingReport",
    "Transcriber",
    "Transcript",
    "Transcription",
    "Update",
    "UsageError",
    "Word",
    "align",
    "align_many",
    "convert",
    "corpus",
    "diarize",
    "evaluate",
    "lexicon",
    "live",
    "lm",
    "load",
    "load_lm",
    "load_model",
    "name_speakers",
    "render",
    "save",
    "score",
    "serve",
    "stream",
    "switches",
    "tag",
    "tag_many",
    "train",
    "train_tagger",
    "transcribe",
    "transcribe_many",
    "translate",
]
