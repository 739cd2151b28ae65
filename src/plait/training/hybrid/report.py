"""How the run went, stage by stage."""

from pathlib import Path

from pydantic import BaseModel

from plait.engines.hybrid.folder import Weights
from plait.files import write_text
from plait.scoring.counts import Counts


class Result(BaseModel):
    """A model on the development utterances."""

    stage: str
    weights: Weights
    mer: float | None
    cer: float | None
    languages: dict[str, Counts]
    errors: int  # what it was tuned on
    minutes: float = 0.0  # that it took to train


class Report(BaseModel):
    version: int = 1
    minutes: float
    utterances: int  # of the development set, that the results are from
    stages: list[Result]
    final: Result
    network_epochs: float | None
    left_out: dict[str, list[str]]
    unaligned: list[str]
    unpronounced: list[str]

    def save(self, folder: Path) -> None:
        write_text(folder / "report.json", self.model_dump_json(indent=2) + "\n")
