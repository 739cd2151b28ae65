"""What the public functions return."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from plait.lm.evaluation import Perplexity
from plait.lm.model import LanguageModel
from plait.types.spacing import join_words
from plait.types.utterance import Utterance


@dataclass(frozen=True)
class LmResult:
    """A model, with figures about it. The public functions take one in place of its model."""

    model: LanguageModel[Any] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "model"}


@dataclass(frozen=True)
class TrainedLm(LmResult):
    languages: list[str]
    vocabulary_size: int  # without the markers and the unknown tokens
    tokens: int  # in the training text
    utterances: int


@dataclass(frozen=True)
class InterpolatedLm(LmResult):
    weights: list[float]
    dev_perplexity: float | None  # none if the weights were given


@dataclass(frozen=True)
class ExportedLm(LmResult):
    files: list[Path]
    is_merged: bool  # a mixture became one back-off model, which scores a little differently

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"files": list(map(str, self.files))}


@dataclass(frozen=True)
class Baseline:
    """Another model's perplexity on the same tokens."""

    name: str
    result: Perplexity
    ratio: float  # the first model's perplexity over this one's
    ratio_interval: list[float] | None  # 95%, from a paired bootstrap


@dataclass(frozen=True)
class PerplexityReport(Perplexity):
    against: list[Baseline]

    def to_dict(self) -> dict[str, Any]:
        baselines = {
            baseline.name: baseline.result.to_dict() | {"ratio_interval": baseline.ratio_interval}
            for baseline in self.against
        }
        report = {key: value for key, value in super().to_dict().items() if key != "against"}
        return report | ({"against": baselines} if baselines else {})


@dataclass(frozen=True)
class GeneratedText:
    utterances: list[Utterance] = field(repr=False)  # tagged, unless scripts tell the languages
    source_utterances: int | None = None  # how many there were to translate; none for samples

    @property
    def lines(self) -> list[str]:
        """Plain text has no tags, so it needs no spaces beside Han."""
        return [join_words(utterance.text.split()) for utterance in self.utterances]

    def to_dict(self) -> dict[str, Any]:
        return {"lines": self.lines, "source_utterances": self.source_utterances}


@dataclass(frozen=True)
class NormalizedText:
    lines: list[str] = field(repr=False)  # empty if they were streamed to an output
    spelled: int  # how many numbers were written out
    left: dict[str, int]  # the numbers that stayed in digits, with their counts, commonest first

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
