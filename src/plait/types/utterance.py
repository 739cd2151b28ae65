"""An utterance: a text, and what is known of its audio, its speaker and its languages."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from plait.types.spans import Span


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    text: str
    path: Path | None = None
    speaker: str | None = None
    languages: tuple[str, ...] = ()
    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # from 1
    tags: tuple[str, ...] = ()  # one for each whitespace-separated word
    spans: tuple[Span, ...] = ()  # counted from `start`
    pos: tuple[str, ...] = ()  # parts of speech, one for each word like the tags
    source: str | None = None  # the id of the utterance that it was cut from
    # The user's own columns, as headings and cells. They are only carried along.
    extra: tuple[tuple[str, str], ...] = field(default=(), compare=False)

    @property
    def speaker_key(self) -> str | None:
        """What is compared to tell speakers apart: `Ana` and `ana` are one."""
        return folded(self.speaker) if self.speaker else None

    @property
    def is_stretch(self) -> bool:
        """Whether it is only a part of its file."""
        return bool(self.start or self.end or self.channel)

    def check(self) -> None:
        """Raise a `ValueError` if its fields contradict each other."""
        for name, labels in (("tags", self.tags), ("parts of speech", self.pos)):
            if labels and len(labels) != len(self.text.split()):
                raise ValueError(f"{len(labels)} {name} for {len(self.text.split())} words")
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"it ends at {self.end} s, and starts at {self.start} s")


def folded(name: str) -> str:
    """What spellings share that differ only in Unicode form, letter case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
