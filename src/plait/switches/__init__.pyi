from .api import detect, evaluate, stream, train
from .results import DetectorScores, LanguageSpans

__all__ = ["DetectorScores", "LanguageSpans", "detect", "evaluate", "stream", "train"]
