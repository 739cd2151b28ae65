"""The settings of hybrid training."""

# ruff: noqa: RUF009  (a setting is a dataclass field)

from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from plait.lexicon.merging import Merge
from plait.lexicon.sources import Sources
from plait.lm.vocabulary import Units
from plait.settings import setting
from plait.training.settings import Strings, TrainingSettings

_setting = partial(setting, rich_help_panel="With --engine hybrid")


class HybridStage(StrEnum):
    """The stages that give a model, in order."""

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
class HybridSettings(TrainingSettings):
    """Each step records the settings that it was made with, so these are not in `identity`."""

    lexicon: Path | None = _setting(
        None, help="A lexicon from `plait lexicon`. Without it, one is built."
    )
    entries: Strings = _setting((), help="A file of your own words to add.", metavar="FILE")
    accent: Strings = _setting((), help="A file of accent rules, or `singapore`.")
    phones: Merge | None = _setting(
        None, help="How the languages' phones are merged. Without it, the lexicon says."
    )
    units: Units | None = _setting(None, help="The units of the language model.")
    last_stage: HybridStage = _setting(HybridStage.NETWORK, help="Stop after this stage.")
    gaussians: int | None = _setting(
        None, help="The total number of Gaussians in a GMM stage.", min=100, max=1_000_000
    )
    network: Architecture = _setting(Architecture.TDNN, help="The network's architecture.")
    width: int | None = _setting(None, help="The width of the network's layers.", min=32, max=4096)
    layers: int | None = _setting(
        None, help="The number of time-delay or BLSTM layers.", min=1, max=30
    )
    ivector_size: int | None = _setting(None, help="The dimension of an i-vector.", min=2, max=400)
    keep_stages: bool = _setting(False, help="Keep each stage's model in OUTPUT.training.")

    @property
    def sources(self) -> Sources:
        return Sources(entries=self.entries, accents=self.accent)
