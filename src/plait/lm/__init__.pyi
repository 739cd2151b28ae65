from .api import export, generate, mix, normalize, perplexity, train, tune
from .model import LanguageModel, Scores

__all__ = [
    "LanguageModel",
    "Scores",
    "export",
    "generate",
    "mix",
    "normalize",
    "perplexity",
    "train",
    "tune",
]
