"""Turn a segment's edited text into words, by a longest common subsequence with its old words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from plait.formats.readers.drafts import TYPED, UNLABELLED, UntimedWord
from plait.pipeline.retagging import is_mislabelled, with_languages
from plait.pipeline.retiming import Stretch
from plait.text.words import CLUSTERED, is_attached, word_bounds
from plait.types.spacing import UNSPACED
from plait.types.transcript import Word
from plait.types.utterance import folded

MAX_UNITS = 20_000  # words, or letters of an unspaced script, in a segment that was edited
_LETTER_SECONDS = 0.08  # what an added word takes from a pause beside it

UNSPACED_LETTER = rf"[{UNSPACED}]|(?={CLUSTERED})\X"
_LETTERS = regex.compile(UNSPACED_LETTER, regex.V1)
_PUNCTUATED = regex.compile(r"(?s)([\p{P}\p{Cf}]*+)(.*[^\p{P}\p{Cf}])?(.*)")


class _Unit(NamedTuple):
    """What is compared: a word, or one letter of it where a script has no spaces."""

    key: str
    start: int
    end: int
    opens_word: bool


def edited_words(
    old: Sequence[Word],
    text: str,
    span: Stretch,
    languages: Sequence[str],
    room: Stretch | None = None,
) -> list[Word]:
    """The words of `text`. Those that were in `old` stay as they were, and the rest are untimed.

    Words that are added at an edge of the segment's `span` may reach as far as `room`.
    """
    units = list(_units(text := " ".join(text.split())))
    kept = [(-1, 0, 0), *_kept(old, units), (len(old), len(units), len(units))]
    words: list[Word] = []
    for (before, _, free), (index, first, last) in pairwise(kept):
        if bounds := _word_bounds(units[free:first]):
            typed = [(text[start:end], is_attached(text, start)) for start, end in bounds]
            stretch = _time_for(old, before + 1, index, typed, span, room or span)
            words += replacements(old[before + 1 : index], typed, stretch)
        if first < last:
            start, end = units[first].start, units[last - 1].end
            words.append(_respelled(old[index], text[start:end], is_attached(text, start)))
    return with_languages(words, languages, old)


def replacements(
    old: Sequence[Word], typed: Sequence[tuple[str, bool]], stretch: Stretch
) -> list[Word]:
    """Words for `old`, from their texts and whether each is attached. As many keep its times."""
    is_paired = len(old) == len(typed)
    times = [(word.start, word.end) for word in old] if is_paired else [stretch] * len(typed)
    return [
        UntimedWord(text, start, end, UNLABELLED, TYPED, (), attached)
        for (text, attached), (start, end) in zip(typed, times, strict=True)
    ]


def marked_as_typed(words: Sequence[Word], stale_text: str) -> list[Word]:
    """For words that were edited in place: mark those that an older copy of the text lacks."""
    units = list(_units(stale_text))
    unchanged = {
        index
        for index, first, last in _kept(words, units)
        if words[index].text == stale_text[units[first].start : units[last - 1].end]
    }
    return [word if index in unchanged else _retyped(word) for index, word in enumerate(words)]


def _retyped(word: Word) -> Word:
    language = UNLABELLED if is_mislabelled(word) else word.language
    return replace(word, language=language, confidence=TYPED, native=None)


def _units(text: str) -> Iterator[_Unit]:
    for start, end in word_bounds(text):
        cuts = [letter.start() for letter in _LETTERS.finditer(text, start, end)][1:]
        for first, last in pairwise([start, *cuts, end]):
            written = text[first:last]
            yield _Unit(folded(_split(written)[1]) or written, first, last, first == start)


def _split(word: str) -> tuple[str, ...]:
    """The punctuation before it, its letters, and the punctuation after it."""
    match = _PUNCTUATED.fullmatch(word)
    assert match
    return match.groups("")


def _kept(old: Sequence[Word], units: Sequence[_Unit]) -> Iterator[tuple[int, int, int]]:
    """The index of each old word that is still there whole, and the range of its units."""
    keys = [[unit.key for unit in _units(word.text)] for word in old]
    flat = [key for word in keys for key in word]
    if flat and max(len(flat), len(units)) > MAX_UNITS:
        raise ValueError(f"a segment that was edited may have up to {MAX_UNITS:,} words")
    blocks = Indel.editops(flat, [unit.key for unit in units]).as_matching_blocks()
    places = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    position = 0
    for index, count in enumerate(map(len, keys)):
        first = places.get(position, -1)
        is_whole = count and all(places.get(position + n) == first + n for n in range(count))
        if is_whole and all(a.end == b.start for a, b in pairwise(units[first : first + count])):
            yield index, first, first + count
        position += count


def _word_bounds(units: Sequence[_Unit]) -> list[tuple[int, int]]:
    bounds: list[tuple[int, int]] = []
    for unit in units:
        goes_on = bounds and not unit.opens_word
        bounds.append((bounds.pop()[0] if goes_on else unit.start, unit.end))
    return bounds


def _respelled(word: Word, text: str, attached: bool) -> Word:
    """A word whose case or punctuation was changed is a person's, but it sounds the same."""
    if text == word.text:
        return replace(word, attached=attached)
    opening, _, closing = _split(text)
    native = word.native and opening + _split(word.native)[1] + closing
    return replace(word, text=text, confidence=TYPED, parts=(), attached=attached, native=native)


def _time_for(
    old: Sequence[Word],
    first: int,
    last: int,
    typed: Sequence[tuple[str, bool]],
    span: Stretch,
    room: Stretch,
) -> Stretch:
    """The time of what replaces `old[first:last]`. More letters take from the pauses beside it."""
    floor = old[first - 1].end if first else span[0]
    ceiling = max(floor, old[last].start if last < len(old) else span[1])
    start = old[first].start if 0 < first < last else floor
    end = old[last - 1].end if first < last < len(old) else ceiling
    needed = _LETTER_SECONDS * sum(len(text) for text, _ in typed)
    lacking = max(0.0, needed - (end - start)) if old else 0.0
    floor, ceiling = floor if first else room[0], ceiling if last < len(old) else room[1]
    later = max(end, min(ceiling, end + lacking))
    return round(min(start, max(floor, later - (end - start) - lacking)), 3), round(later, 3)
