"""What can be set for a hybrid model."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from plait.lexicon.merging import Merge
from plait.lexicon.sources import Sources
from plait.lm.vocabulary import Units
from plait.training.settings import Job


class Stage(StrEnum):
    """Those that give a model, in order."""

    MONO = "mono"
    TRI = "tri"
    LDA = "lda"
    SAT = "sat"
    MMI = "mmi"
    NETWORK = "network"


class Architecture(StrEnum):
    TDNN = "tdnn"
    TDNN_BLSTM = "tdnn-blstm"


@dataclass(frozen=True)
class Settings(Job):
    lexicon: Path | None = None
    sources: Sources = field(default_factory=Sources)
    phones: Merge | None = None  # none keeps to the lexicon
    units: Units | None = None
    last_stage: Stage = Stage.NETWORK
    gaussians: int | None = None
    architecture: Architecture = Architecture.TDNN
    width: int | None = None
    layers: int | None = None
    ivector_size: int | None = None
    keep_stages: bool = False
