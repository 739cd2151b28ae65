"""The marks that a trained model writes as letters, known without loading it."""

from pathlib import Path

from plait.engines.folder import ModelCard
from plait.models.cache import MANIFEST


def letters_of(model: str) -> str:
    """Empty for any model but a folder from `plait train --letters`."""
    folder = Path(model)
    return ModelCard.load(folder).tokenizer.letters if (folder / MANIFEST).is_file() else ""
