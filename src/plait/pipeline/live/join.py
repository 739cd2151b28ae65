"""Match the words of overlapping windows, which spell and time them a little differently."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import regex
from rapidfuzz.distance import Levenshtein

from plait.text.tokens import scoring_tokens
from plait.types.transcript import Word

_COMPARED = 12  # bytes of text before the join: about two words of English, or four Han characters
_TIME_COST = 0.5  # of each second between the two ends; wholly different text costs 1
_SAME_WORD = 0.3  # seconds that may lie between two alignments of one word
_MIN_WORD = 0.02  # seconds
_HAN_GAP = regex.compile(r"(?<=\p{Han})(?=\p{Han})")


def words_after(final: Sequence[Word], hypothesis: Sequence[Word]) -> list[Word]:
    """The rest of `hypothesis`, after the place that best matches the end of `final`.

    Times alone would lose or double a short word, since each window times it a little differently.
    Text alone would fail on a repetition, or on a word that is now spelled another way.
    """
    if not (final and hypothesis):
        return list(hypothesis)
    end = final[-1].end
    written = b"".join(_letters(word.native_text) for word in final)[-_COMPARED:]
    prefixes = [b"", *accumulate(_letters(word.text) for word in hypothesis)]

    def cost(cut: tuple[int, int]) -> float:
        index, offset = cut
        text = (
            prefixes[index] + _letters(hypothesis[index].text[:offset])
            if offset
            else prefixes[index]
        )
        length = min(len(text), len(written))
        # A window that starts with a new word has no text to compare.
        edits = Levenshtein.normalized_distance(text[-length:], written[-length:]) if length else 1
        return edits + _TIME_COST * _distance(end, hypothesis, index, offset)

    index, offset = min(_cuts(hypothesis), key=cost)
    rest = list(hypothesis[index:])
    if offset:
        rest[0] = replace(rest[0], text=rest[0].text[offset:], parts=())
    return list(_from(end, rest))


def is_among(word: Word, others: Sequence[Word]) -> bool:
    """Whether the others have its text at about its time, however they divide it into words."""
    start, end = word.start - _SAME_WORD, word.end + _SAME_WORD
    near = (other for other in others if other.end > start and other.start < end)
    return _letters(word.native_text) in b"".join(_letters(other.native_text) for other in near)


def _letters(text: str) -> bytes:
    return "".join(scoring_tokens(text)).encode()


def _cuts(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """A word's index, and an offset in its text. Each window may group Han into other words."""
    for index, word in enumerate(words):
        yield index, 0
        yield from ((index, gap.start()) for gap in _HAN_GAP.finditer(word.text))
    yield len(words), 0


def _distance(time: float, words: Sequence[Word], index: int, offset: int) -> float:
    """The seconds from `time` to a cut, which between two words is all of the pause there."""
    if offset:
        word = words[index]
        return abs(word.start + (word.end - word.start) * offset / len(word.text) - time)
    too_late = words[index - 1].end - time if index else 0.0
    too_early = time - words[index].start if index < len(words) else 0.0
    return max(0.0, too_late, too_early)


def _from(time: float, words: Sequence[Word]) -> Iterator[Word]:
    """Move the words that would overlap those before them."""
    for word in words:
        start = max(word.start, time)
        time = word.end if start == word.start else round(max(word.end, start + _MIN_WORD), 3)
        yield replace(word, start=start, end=time)
