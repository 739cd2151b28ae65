"""Error counts and rates, and the score that holds them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from plait.scoring.bootstrap import Interval, listed

if TYPE_CHECKING:
    from plait.scoring.speaker_counts import SpeakerScore


@dataclass(frozen=True, slots=True)
class Counts:
    tokens: int = 0  # in the reference
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.tokens + other.tokens,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def mer(self) -> float | None:
        """The mixed error rate, as a fraction. An empty reference has none."""
        return self.errors / self.tokens if self.tokens else None

    def to_dict(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "errors": self.errors, "mer": self.mer} | asdict(self)


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None


@dataclass(frozen=True, slots=True)
class AfterSwitch:
    """Of the first reference words after a switch."""

    word_correct: Rate
    language_correct: Rate

    def to_dict(self) -> dict[str, Any]:
        return {
            "tokens": self.word_correct.total,
            "word_correct": self.word_correct.value,
            "language_correct": self.language_correct.value,
        }


@dataclass(frozen=True, slots=True)
class Confusion:
    reference: str  # empty for an insertion
    hypothesis: str  # empty for a deletion
    count: int


@dataclass(frozen=True)
class Score:
    utterances: int
    missing: tuple[str, ...]  # ids with no hypothesis, counted as deleted
    languages: Mapping[str, Counts]  # commonest first
    wer: float | None  # none where there is a script without spaces
    cer: Rate
    pier: Rate
    embedded: tuple[str, ...]  # the languages whose words PIER is about
    after_switch: AfterSwitch
    after_switch_to: Mapping[str, AfterSwitch]
    language_accuracy: Rate
    by_distance: Mapping[str, Rate]  # edits, by a token's place beside the nearest switch
    confusions: tuple[Confusion, ...]
    intervals: Mapping[str, Interval | None]  # for `mer`, `cer`, `pier`, and any `der` and `cpmer`
    language_intervals: Mapping[str, Interval | None]
    any_script: Counts | None  # if asked for: with words in the other script forgiven
    speakers: "SpeakerScore | None" = None  # where both sides say who spoke

    @property
    def total(self) -> Counts:
        return sum(self.languages.values(), Counts())

    @property
    def mer(self) -> float | None:
        return self.total.mer

    @property
    def der(self) -> float | None:
        return self.speakers.diarization.der if self.speakers else None

    @property
    def cpmer(self) -> float | None:
        return self.speakers.concatenated.mer if self.speakers else None

    def to_dict(self) -> dict[str, Any]:
        languages = {
            code: counts.to_dict() | {"interval": listed(self.language_intervals[code])}
            for code, counts in sorted(self.languages.items())
        }
        switches = {code: after.to_dict() for code, after in self.after_switch_to.items()}
        measures = {
            "languages": languages,
            "wer": self.wer,
            "cer": self.cer.value,
            "pier": self.pier.value,
            "embedded": {
                "languages": list(self.embedded),
                "tokens": self.pier.total,
                "errors": self.pier.count,
            },
            "after_switch": self.after_switch.to_dict() | {"languages": switches},
            "language_accuracy": self.language_accuracy.value,
            "intervals": {name: listed(interval) for name, interval in self.intervals.items()},
            "by_distance": {
                place: {"tokens": rate.total, "errors": rate.count}
                for place, rate in self.by_distance.items()
            },
            "confusions": list(map(asdict, self.confusions)),
            "utterances": self.utterances,
            "missing": list(self.missing),
        }
        forgiving = {"any_script": self.any_script.to_dict()} if self.any_script else {}
        speakers = self.speakers.to_dict() if self.speakers else {}
        return self.total.to_dict() | measures | forgiving | speakers
