"""A CTC model's folder: the names of its files, and its manifest."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from plait.engines.folder import ModelCard

ENGINE = "ctc"
NETWORK = "model.onnx"


class FrontEnd(StrEnum):
    MEL = "mel"
    WAVEFORM = "waveform"
    RAW_WAVEFORM = "raw-waveform"  # not scaled to unit variance


class CtcWeights(BaseModel):
    """The weights of the search, relative to the acoustic score."""

    model_config = ConfigDict(frozen=True)

    lm: FiniteFloat = Field(default=0.5, ge=0)  # at zero there is no search
    word_bonus: FiniteFloat = 1.0
    blank_penalty: FiniteFloat = 0.0
    language: FiniteFloat = Field(default=0.0, ge=0)


class CtcCard(ModelCard):
    engine: Literal["ctc"] = "ctc"
    base: str
    front_end: FrontEnd
    bands: int = Field(default=0, ge=0, le=512)  # of the Mel front end
    characters: str = Field(pattern="^ .")
    weights: CtcWeights = CtcWeights()
    has_lm: bool = False
