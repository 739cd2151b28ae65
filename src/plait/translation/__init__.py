"""Translate finished segments."""

from typing import Protocol

from plait.audio import Samples
from plait.errors import TranslatorDownError
from plait.text.languages import UNDETERMINED
from plait.translation.tags import code_of
from plait.types.transcript import Segment, languages_of


class Translator(Protocol):
    @property
    def target(self) -> str:
        """A BCP 47 tag that starts with plait's code for the language: `de`, or `zh-Hant`."""

    def translate(self, segment: Segment, samples: Samples) -> str:
        """Given a segment and its sound. Raises `TranslationError` where it cannot."""


class TemporaryError(TranslatorDownError):
    """A failure that may pass within `duration` seconds, and not before `retry_after`."""

    def __init__(self, message: str, duration: float, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.duration = duration + 4 * retry_after  # so that a few such pauses are waited out
        self.retry_after = retry_after


def source_language(segment: Segment, target: str) -> str:
    """The commonest language that needs translating, or else that of `target`."""
    settled = (code_of(target), UNDETERMINED)
    return next((code for code in languages_of(segment.words) if code not in settled), settled[0])
