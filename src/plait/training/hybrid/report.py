"""The report of a hybrid run, stage by stage."""

from pydantic import BaseModel

from plait.engines.hybrid.folder import HybridWeights
from plait.scoring.counts import Counts
from plait.training.report import TrainingReport


class StageResult(BaseModel):
    """The errors of one stage's model on the development utterances."""

    stage: str
    weights: HybridWeights
    mer: float | None
    cer: float | None
    languages: dict[str, Counts]
    errors: int  # word errors times character errors, which the weights were tuned on
    minutes: float = 0.0  # that it took to train


class HybridReport(TrainingReport):
    utterances: int  # of the development set, that the results are from
    stages: list[StageResult]
    final: StageResult
    network_epochs: float | None
    unaligned: list[str]
    unpronounced: list[str]
