"""Shorten a list for a message."""

from collections.abc import Sequence

_SHOWN = 5


def first_few(items: Sequence[str]) -> str:
    hidden = len(items) - _SHOWN
    return ", ".join(items[:_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")
