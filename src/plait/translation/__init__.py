"""Translate finished segments."""

from typing import Protocol

from plait.audio import Samples
from plait.text.languages import UNDETERMINED
from plait.transcript import Segment, languages_of


class Translator(Protocol):
    @property
    def target(self) -> str: ...

    def translate(self, segment: Segment, samples: Samples) -> str:
        """Given a segment and its sound. Raises `TranslationError` where it cannot."""


def source_language(segment: Segment, target: str) -> str:
    """The commonest language that needs translating, or else `target`."""
    foreign = (code for code in languages_of(segment.words) if code not in (target, UNDETERMINED))
    return next(foreign, target)
