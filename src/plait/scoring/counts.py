"""Error counts that add up, over utterances and over languages."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any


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


@dataclass(frozen=True)
class Score:
    languages: Mapping[str, Counts] = field(default_factory=dict)
    utterances: int = 0
    missing: tuple[str, ...] = ()  # ids with no hypothesis, counted as deleted

    def __add__(self, other: "Score") -> "Score":
        languages = dict(self.languages)
        for code, counts in other.languages.items():
            languages[code] = languages.get(code, Counts()) + counts
        return Score(languages, self.utterances + other.utterances, self.missing + other.missing)

    @property
    def total(self) -> Counts:
        return sum(self.languages.values(), Counts())

    def to_dict(self) -> dict[str, Any]:
        return self.total.to_dict() | {
            "languages": {code: self.languages[code].to_dict() for code in sorted(self.languages)},
            "utterances": self.utterances,
            "missing": list(self.missing),
        }
