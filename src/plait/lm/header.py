"""A model file's header: its version, languages, units and tokenizer."""

import base64
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from plait.errors import FileError, LanguageError, UsageError
from plait.lm.units import every_piece
from plait.lm.vocabulary import Scheme, Units
from plait.text.languages import language_codes
from plait.text.tokens import VERSION_1_TOKENIZER, Tokenizer

VERSION = 1


class _HeaderVersion(BaseModel):
    version: int


class ModelHeader(_HeaderVersion):
    languages: tuple[str, ...]
    units: Units
    pieces: str | None = None  # a SentencePiece model, in Base64
    tokenizer: Tokenizer = VERSION_1_TOKENIZER  # where the header names none
    kind: Literal["ngram", "dual", "class", "mixture", "neural"] | None = None
    parts: int | None = None  # how many levels, or other models, it consists of

    @classmethod
    def of(cls, scheme: Scheme, **rest: Any) -> "ModelHeader":
        pieces = base64.b64encode(scheme.pieces).decode() or None
        return cls(
            version=VERSION,
            languages=scheme.languages,
            units=scheme.units,
            pieces=pieces,
            tokenizer=scheme.tokenizer,
            **rest,
        )

    @classmethod
    def parse(cls, text: str | bytes, path: Path) -> "ModelHeader":
        try:
            if (version := _HeaderVersion.model_validate_json(text).version) > VERSION:
                raise FileError(f"{path}: is of version {version}, from a later plait; upgrade")
            header = cls.model_validate_json(text)
            language_codes(header.languages)
            every_piece(header.scheme)
        except (ValidationError, ValueError, RuntimeError, LanguageError, UsageError) as error:
            raise FileError(f"{path}: line 1: its header is damaged") from error
        return header

    @property
    def scheme(self) -> Scheme:
        return Scheme(
            self.languages, self.units, base64.b64decode(self.pieces or ""), self.tokenizer
        )
