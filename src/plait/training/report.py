"""What every engine reports of a training run."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from plait.files import write_text


class TrainingReport(BaseModel):
    """The common part of a report. Each engine adds its results on the development set."""

    version: int = 1
    minutes: float  # of all attempts together
    left_out: dict[str, list[str]]  # the ids of the unusable clips, by manifest and fault

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `report.json` has it."""
        return self.model_dump(mode="json")

    def save(self, folder: Path) -> None:
        write_text(folder / "report.json", self.model_dump_json(indent=2) + "\n")
