"""Language labels over a stretch of time, or over a piece of a word."""

from dataclasses import dataclass

MIXED = "mixed"  # the language of a word that switches inside itself


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a word that switches inside itself."""

    text: str
    language: str


@dataclass(frozen=True)
class Span:
    """A stretch of time in one language, in seconds."""

    start: float
    end: float
    language: str
