"""The files of a romanisation, and the word lists that it draws on."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent


def lines_of(name: str) -> list[str]:
    """A file's lines without its comments, or none if a language has no such file."""
    path = _FOLDER / name
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [line for line in lines if line and not line.startswith("#")]


@cache
def frequencies(code: str) -> Mapping[str, float]:
    """Each word's share of running text, commonest first."""
    import wordfreq

    return wordfreq.get_frequency_dict(code, "small")
