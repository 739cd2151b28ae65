"""A CTC model's folder: the names of its files, and its manifest."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from plait.files import write_text
from plait.models.cache import FORMAT_VERSION, MANIFEST
from plait.models.cards import read_json
from plait.text.tokens import VERSION_1_TOKENIZER, Tokenizer

ENGINE = "ctc"
NETWORK, LANGUAGE_MODEL, TAGGER, DETECTOR = "model.onnx", "model.lm", "tagger.json", "switches.json"


class FrontEnd(StrEnum):
    MEL = "mel"
    WAVEFORM = "waveform"
    RAW_WAVEFORM = "raw-waveform"  # not scaled to unit variance


class Weights(BaseModel):
    """What each kind of evidence counts for in the search, against the sound."""

    model_config = ConfigDict(frozen=True)

    lm: FiniteFloat = Field(default=0.5, ge=0)  # at zero there is no search
    word_bonus: FiniteFloat = 1.0
    blank_penalty: FiniteFloat = 0.0
    language: FiniteFloat = Field(default=0.0, ge=0)


class Card(BaseModel):
    version: int = FORMAT_VERSION
    engine: Literal["ctc"] = "ctc"
    base: str
    front_end: FrontEnd
    bands: int = Field(default=0, ge=0, le=512)  # of the Mel front end
    characters: str = Field(pattern="^ .")
    languages: tuple[str, ...] = ()  # those that it identifies; a published model has none
    weights: Weights = Weights()
    has_lm: bool = False
    has_tagger: bool = False
    tokenizer: Tokenizer = VERSION_1_TOKENIZER  # where the card names none

    @classmethod
    def load(cls, folder: Path) -> "Card":
        return read_json(folder / MANIFEST, TypeAdapter(cls))

    def save(self, folder: Path) -> None:
        write_text(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")
