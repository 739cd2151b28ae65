"""The marks that a trained model writes as letters, known without loading it."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from plait.models.cache import MANIFEST
from plait.models.cards import read_json
from plait.text.tokens import VERSION_1_TOKENIZER, Tokenizer


class _Card(BaseModel):
    tokenizer: Tokenizer = VERSION_1_TOKENIZER


def letters_of(model: str) -> str:
    """Empty for any model but a folder from `plait train --letters`."""
    path = Path(model) / MANIFEST
    return read_json(path, TypeAdapter(_Card)).tokenizer.letters if path.is_file() else ""
