"""Writing systems, by their ISO 15924 codes."""

from collections.abc import Callable, Iterable
from functools import cache, partial

import regex

from plait.text.languages import COMMONEST_BY_SCRIPT, LINGUA_FRANCA, find_language

# Codes that stand for a style or a set of Unicode's scripts.
_UNICODE_SCRIPTS = {"Hans": ["Hani"], "Hant": ["Hani"], "Aran": ["Arab"], "Kore": ["Hang"]}
_SHARED = r"\p{Script=Common}\p{Script=Inherited}"
_LETTER = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{_SHARED}]]", regex.V1)


def _letters(codes: Iterable[str]) -> str:
    scripts = {script for code in codes for script in find_language(code).scripts}
    names = sorted(name for script in scripts for name in _UNICODE_SCRIPTS.get(script, [script]))
    return "".join(rf"\p{{Script={name}}}" for name in names)


@cache
def foreign_characters(codes: tuple[str, ...]) -> regex.Pattern[str]:
    """Matches runs of the characters that none of these languages writes, U+FFFD among them."""
    return regex.compile(rf"(?:[^{_SHARED}{_letters(codes)}]|\ufffd)+")


@cache
def _writers_among(codes: tuple[str, ...]) -> Callable[[str], tuple[str, ...] | None]:
    return cache(partial(_writers, codes=codes))


def _writers(character: str, codes: tuple[str, ...]) -> tuple[str, ...] | None:
    if not _LETTER.match(character):
        return None
    return tuple(code for code in codes if not foreign_characters((code,)).match(character))


def script_runs(word: str, codes: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
    """Cut a word where its script changes, giving each run the languages that could write it.

    Digits and punctuation stay with the letters before them. A word without letters has no runs.
    """
    by_character = [*map(_writers_among(codes), word)]
    if len(kinds := {*by_character} - {None}) < 2:  # as in nearly every word
        return [(word, writers) for writers in kinds if writers is not None]
    runs: list[tuple[int, tuple[str, ...]]] = []
    for index, writers in enumerate(by_character):
        if writers is None:
            continue
        shared = tuple(code for code in writers if runs and code in runs[-1][1])
        if shared:
            runs[-1] = (runs[-1][0], shared)
        elif not runs or writers != runs[-1][1]:
            runs.append((index if runs else 0, writers))
    ends = [start for start, _ in runs[1:]] + [len(word)]
    return [(word[start:end], writers) for (start, writers), end in zip(runs, ends, strict=False)]


def languages_by_script(text: str, likeliest: Iterable[str] = ()) -> tuple[str, ...]:
    """Take each script for the first of `likeliest` that writes it, or its commonest language.

    Latin alone tells nothing.
    """
    characters = set(text)
    codes: tuple[str, ...] = ()
    for code in (*likeliest, *COMMONEST_BY_SCRIPT):
        if written := set(filter(_writers_among((code,)), characters)):
            codes += (code,)
            characters -= written
    return () if codes == (LINGUA_FRANCA,) else codes
