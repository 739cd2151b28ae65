"""The report of a Whisper or CTC run: errors before and after, and the learning curves."""

from pathlib import Path

from pydantic import BaseModel

from plait.files import write_text
from plait.scoring.counts import Counts
from plait.training.curves import CurvePoint, plot_curves
from plait.training.report import TrainingReport


class TunedDecoding(BaseModel):
    """Error rates on the development utterances that the search was tuned on."""

    utterances: int
    greedy_mer: float | None
    mer: float | None
    cer: float | None


class BeforeAndAfter(BaseModel):
    """Errors by language of a stock model and the trained one, on some development utterances."""

    utterances: int
    stock: str = ""  # the name of the model before
    before: dict[str, Counts] | None  # none if the stock model cannot transcribe
    after: dict[str, Counts]

    @property
    def is_better(self) -> bool:
        """Whether the trained model makes fewer errors in all."""
        before, after = (sum(side.values(), Counts()) for side in (self.before or {}, self.after))
        return self.before is None or after.errors < before.errors

    @property
    def worse(self) -> list[str]:
        before = self.before or {}
        return [
            code
            for code, counts in self.after.items()
            if counts.tokens and code in before and counts.errors > before[code].errors
        ]


class NetworkReport(TrainingReport):
    base: str
    curve: list[CurvePoint]
    comparison: BeforeAndAfter

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_text(folder / "curves.svg", plot_curves(self.curve))


class CtcReport(NetworkReport):
    decoding: TunedDecoding
