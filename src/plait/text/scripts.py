"""Writing systems, by their ISO 15924 codes."""

from collections.abc import Iterable
from functools import cache

import regex

from plait.text.languages import COMMONEST_BY_SCRIPT, LINGUA_FRANCA, find_language

# Codes that stand for a style or a set of Unicode's scripts.
_UNICODE_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Aran": ["Arab"], "Kore": ["Hang"]}
_SHARED = r"\p{Script=Common}\p{Script=Inherited}"


def _letters(codes: Iterable[str]) -> str:
    scripts = {script for code in codes for script in find_language(code).scripts}
    names = sorted(name for script in scripts for name in _UNICODE_SCRIPTS.get(script, [script]))
    return "".join(rf"\p{{Script={name}}}" for name in names)


@cache
def foreign_characters(codes: tuple[str, ...]) -> regex.Pattern[str]:
    """Matches runs of the characters that none of these languages writes, U+FFFD among them."""
    return regex.compile(rf"(?:[^{_SHARED}{_letters(codes)}]|\ufffd)+")


@cache
def _writers(character: str, codes: tuple[str, ...]) -> tuple[str, ...] | None:
    if not regex.match(rf"[[\p{{L}}\p{{M}}]--[{_SHARED}]]", character, regex.V1):
        return None
    return tuple(code for code in codes if not foreign_characters((code,)).match(character))


def script_runs(word: str, codes: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
    """Cut a word where its script changes, giving each run the languages that could write it.

    Digits and punctuation stay with the letters before them. A word without letters has no runs.
    """
    runs: list[tuple[int, tuple[str, ...]]] = []
    for index, character in enumerate(word):
        writers = _writers(character, codes)
        if writers is None:
            continue
        shared = tuple(code for code in writers if runs and code in runs[-1][1])
        if shared:
            runs[-1] = (runs[-1][0], shared)
        elif not runs or writers != runs[-1][1]:
            runs.append((index if runs else 0, writers))
    ends = [start for start, _ in runs[1:]] + [len(word)]
    return [(word[start:end], writers) for (start, writers), end in zip(runs, ends, strict=False)]


def languages_by_script(text: str) -> tuple[str, ...]:
    """Take each script in a text for its commonest language. Latin alone tells nothing."""
    characters = set(text)
    codes: tuple[str, ...] = ()
    for code in COMMONEST_BY_SCRIPT:
        if written := {character for character in characters if _writers(character, (code,))}:
            codes += (code,)
            characters -= written
    return () if codes == (LINGUA_FRANCA,) else codes
