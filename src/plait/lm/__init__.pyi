from .api import export, generate, mix, normalize, perplexity, train
from .model import LanguageModel, Scores
from .tuning import tune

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
