"""Cut a server's text into words, and give them the times of its word list by edit distance.

The list cannot be used as it is: it often lacks the punctuation, and cuts Chinese differently.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from plait.engines.remote.replies import ReplyWord
from plait.text.languages import UNDETERMINED
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import Word

_MIN_MATCHED = 0.8  # of the text's letters
_TIME_SLACK = 1.0  # seconds by which a server's times may be out of order, or past the end
_SPOKEN = regex.compile(r"[\p{L}\p{M}\p{N}%&+=]")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}\p{Sc}¿¡]+")


def untimed_words(text: str) -> list[Word]:
    """Punctuation that stands alone joins a neighbour."""
    words: list[Word] = []
    opening = ""
    for first, last in word_bounds(text):
        piece = text[first:last]
        if _SPOKEN.search(piece):
            attached = is_attached(text, first)
            words.append(Word(opening + piece, 0.0, 0.0, UNDETERMINED, 1.0, attached=attached))
            opening = ""
        elif _OPENING.fullmatch(piece):
            opening += piece
        elif words:
            words[-1] = replace(words[-1], text=words[-1].text + piece)
    return words


def with_server_times(
    words: Sequence[Word], listed: Sequence[ReplyWord], seconds: float
) -> list[Word] | None:
    """The words with the list's times, confidences and languages, or None if it does not fit."""
    if not _is_plausible(listed, seconds):
        return None
    letters = [
        (letter, start, end, entry)
        for entry in listed
        for spelled in [_letters(entry.word)]
        for letter, (start, end) in zip(
            spelled, pairwise(np.linspace(entry.start, entry.end, len(spelled) + 1)), strict=True
        )
    ]
    spellings = [_letters(word.text) for word in words]
    text = "".join(spellings)
    blocks = Levenshtein.opcodes(text, "".join(letter for letter, *_ in letters))
    partners = {
        block.a + step: letters[block.b + step]
        for block in blocks.as_matching_blocks()
        for step in range(block.size)
    }
    if len(partners) < _MIN_MATCHED * len(text):
        return None
    timed, first, edge = [], 0, 0.0
    for word, spelled in zip(words, spellings, strict=True):
        matched = [partners[at] for at in range(first, first + len(spelled)) if at in partners]
        first += len(spelled)
        if not matched:
            timed.append(replace(word, start=edge, end=edge))
            continue
        _, starts, ends, entries = zip(*matched, strict=True)
        confidence = min((e.confidence for e in entries if e.confidence is not None), default=1.0)
        language, edge = entries[0].language or UNDETERMINED, float(ends[-1])
        timed.append(
            Word(word.text, float(starts[0]), edge, language, confidence, (), word.attached)
        )
    return timed


def _is_plausible(listed: Sequence[ReplyWord], seconds: float) -> bool:
    """Some servers give zeros for times, or milliseconds."""
    times = [0.0, *(time for entry in listed for time in (entry.start, entry.end)), seconds]
    is_ordered = all(before - _TIME_SLACK <= after for before, after in pairwise(times))
    return is_ordered and any(entry.start < entry.end for entry in listed)


def _letters(text: str) -> str:
    return "".join(_SPOKEN.findall(text.casefold()))
