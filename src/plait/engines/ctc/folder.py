"""A CTC model's folder: the names of its files, and its manifest."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from plait.engines.folder import ModelCard
from plait.engines.whisper.base_model import BaseReference

ENGINE = "ctc"
NETWORK = "model.onnx"
TRAINED = "trained.safetensors"  # the weights that training changed, for training further


class FrontEnd(StrEnum):
    MEL = "mel"
    WAVEFORM = "waveform"
    RAW_WAVEFORM = "raw-waveform"  # not scaled to unit variance
    ENCODER = "encoder"  # the frames of a frozen Whisper encoder, which the folder does not hold


class CtcWeights(BaseModel):
    """The weights of the search, relative to the acoustic score."""

    model_config = ConfigDict(frozen=True)

    lm: FiniteFloat = Field(default=0.5, ge=0)  # at zero there is no search
    word_bonus: FiniteFloat = 1.0
    blank_penalty: FiniteFloat = 0.0
    language: FiniteFloat = Field(default=0.0, ge=0)


class FineTuning(BaseModel):
    """How the network was built from its base."""

    checkpoint: str  # a name, or the path of a folder
    frozen: int  # layers
    stride: int


class CtcCard(ModelCard):
    engine: Literal["ctc"] = "ctc"
    base: str
    front_end: FrontEnd
    bands: int = Field(default=0, ge=0, le=512)  # of the Mel front end
    characters: str = Field(pattern="^ .")
    weights: CtcWeights = CtcWeights()
    has_lm: bool = False
    base_model: BaseReference | None = None  # with the encoder front end, since version 2
    depths: tuple[int, ...] = ()  # the numbers of its layers after which its frames are taken
    fine_tuning: FineTuning | None = None  # with the other front ends, to train further
