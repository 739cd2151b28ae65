"""The settings of the writers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from plait.settings import setting, validated


@dataclass(frozen=True)
class SubtitleLimits:
    """The most that a subtitle cue may hold, and the longest that it may stay."""

    line_length: int | None = setting(
        None,
        min=5,
        max=500,
        help="The most characters in a subtitle line. Without it, 42, or 16 with Han or kana.",
    )
    max_lines: int = setting(
        2, min=1, max=6, help="The most lines in a subtitle cue, with those of any translation."
    )
    max_cue_seconds: float = setting(
        7.0, min=1, max=60, help="The longest that a subtitle cue stays on the screen."
    )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From a caller's keyword arguments. With none, the validator need not be loaded."""
        return validated(cls, given) if given else cls()

    @classmethod
    def taken_from(cls, settings: dict[str, Any]) -> Self:
        """Remove the limits from keyword arguments that hold other settings too."""
        return cls.of({f.name: settings.pop(f.name) for f in fields(cls) if f.name in settings})


DEFAULT_LIMITS = SubtitleLimits()
