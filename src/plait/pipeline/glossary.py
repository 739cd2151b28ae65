"""Replace misspelt names by a glossary: the longest match, on whole words and phrases."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import regex

from plait.errors import FileError, some
from plait.formats.readers.drafts import UNCHECKED, is_typed
from plait.formats.readers.glossary import read_glossary
from plait.pipeline.edits import UNSPACED_LETTER, replacements
from plait.pipeline.retagging import with_languages
from plait.pipeline.retiming import with_times
from plait.text.words import CLUSTERED, is_attached, word_bounds
from plait.types.spacing import UNSPACED
from plait.types.transcript import Segment, Transcript, Word, counted, space_between
from plait.types.utterance import folded

logger = logging.getLogger(__name__)

_LETTER = rf"[\w--[{UNSPACED}]--{CLUSTERED}]"
# A word ends before a possessive, so that `Jon` is found in `Jon's`, but `Don` not in `don't`.
_UNIT = regex.compile(rf"{UNSPACED_LETTER}|{_LETTER}++(?:['’](?![sS]\b){_LETTER}++)*+|\S", regex.V1)
_IS_UNSPACED = regex.compile(UNSPACED_LETTER, regex.V1).match
_HAN_RUN = regex.compile(r"\p{Han}+")

_Key = tuple[str, ...]


class _Match(NamedTuple):
    start: int
    end: int
    text: str  # what takes its place


@dataclass(frozen=True)
class Glossary:
    path: Path
    entries: dict[_Key, str | None]  # None for a right form, inside which nothing is replaced
    lengths: dict[str, list[int]]  # of the keys that begin with a unit, the longest first

    @classmethod
    def load(cls, path: Path) -> Self:
        rows = read_glossary(path)
        wrong: dict[_Key, str] = {}
        for row in rows:
            if (earlier := wrong.setdefault(_key(row.wrong), row.right)) != row.right:
                raise FileError(
                    f"{path}: line {row.line}: {row.wrong!r} is to become {row.right!r}, "
                    f"and on an earlier line {earlier!r}"
                )
        entries = dict.fromkeys(map(_key, wrong.values())) | wrong
        lengths: dict[str, list[int]] = {}
        for key in sorted(entries, key=len, reverse=True):
            if len(key) not in lengths.setdefault(key[0], []):
                lengths[key[0]].append(len(key))
        return cls(path, entries, lengths)

    def applied_to(self, transcript: Transcript, languages: Sequence[str] = ()) -> Transcript:
        """The transcript and its translation, with the right forms."""
        segments, count, passed_over = [], 0, list[str]()
        languages = (*languages, *transcript.languages)
        for segment in transcript.segments:
            bounds = _bounds(segment.words)
            matches = list(self._matches(segment.text, bounds, passed_over))
            if matches:
                segment = replace(segment, words=_replaced(segment, bounds, matches, languages))
            if text := segment.translation:
                translation = _substituted(text, list(self._matches(text, (), passed_over)))
                segment = replace(segment, translation=translation)
            segments.append(segment)
            count += len(matches)
        logger.info("%s: made %s", self.path, counted(count, "replacement"))
        if passed_over:
            names = some(list(dict.fromkeys(passed_over)))
            logger.warning("%s: did not replace inside longer words: %s", self.path, names)
        return replace(transcript, segments=tuple(segments))

    def _matches(
        self, text: str, bounds: Sequence[tuple[int, int]], passed_over: list[str]
    ) -> Iterator[_Match]:
        units, keys, free = list(_UNIT.finditer(text)), _key(text), 0
        for first, key in enumerate(keys):
            for length in self.lengths.get(key, ()) if first >= free else ():
                if (
                    len(phrase := keys[first : first + length]) < length
                    or phrase not in self.entries
                ):
                    continue
                start, end = units[first].start(), units[first + length - 1].end()
                right = self.entries[phrase]
                if not _is_whole(text, start, end, bounds):
                    passed_over += [text[start:end]] * bool(right)
                    continue
                if right and (cased := _cased(right, text[start:end])) != text[start:end]:
                    yield _Match(start, end, cased)
                free = first + length
                break


def _key(text: str) -> _Key:
    return tuple(folded(unit).replace("’", "'") for unit in _UNIT.findall(text))


def _is_whole(text: str, start: int, end: int, bounds: Sequence[tuple[int, int]]) -> bool:
    """Without spaces, a word ends where the transcript or a dictionary says that one does."""
    inner = {
        cut
        for cut in (start, end)
        if cut and _IS_UNSPACED(text, cut) and _IS_UNSPACED(text, cut - 1)
    } - {first for first, _ in bounds}
    return not inner or inner <= _dictionary_cuts(text)


def _dictionary_cuts(text: str) -> set[int]:
    """Without its guesses at unknown words, jieba leaves a misspelt name in single characters."""
    import rjieba

    cuts = {start for start, _ in word_bounds(text)}
    for run in _HAN_RUN.finditer(text):
        cuts.update(accumulate(map(len, rjieba.cut(run[0], False)), initial=run.start()))
    return cuts


def _cased(right: str, written: str) -> str:
    """A common word keeps the capital that it has at the start of a sentence."""
    keeps_capital = right.islower() and written[0].isupper() and folded(right) != folded(written)
    return right[0].upper() + right[1:] if keeps_capital else right


def _bounds(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Where each word is in the text of them all."""
    spaces = [0, *(len(space_between(*pair)) for pair in pairwise(words))]
    ends = accumulate(space + len(word.text) for space, word in zip(spaces, words, strict=False))
    return [(end - len(word.text), end) for word, end in zip(words, ends, strict=True)]


def _substituted(
    text: str, matches: Sequence[_Match], first: int = 0, last: int | None = None
) -> str:
    pieces = []
    for match in matches:
        pieces += [text[first : match.start], match.text]
        first = match.end
    return "".join([*pieces, text[first:last]])


def _replaced(
    segment: Segment,
    bounds: Sequence[tuple[int, int]],
    matches: Sequence[_Match],
    languages: Sequence[str],
) -> tuple[Word, ...]:
    """New words take the time of the old. Nobody has read them here, so they are not a person's."""
    groups: list[tuple[int, int, list[_Match]]] = []  # matches that touch the same words
    for match in matches:
        touched = [i for i, (a, b) in enumerate(bounds) if a < match.end and match.start < b]
        if groups and touched[0] < groups[-1][1]:
            groups[-1] = groups[-1][0], touched[-1] + 1, [*groups[-1][2], match]
        else:
            groups.append((touched[0], touched[-1] + 1, [match]))
    words = list(segment.words)
    for first, last, inside in reversed(groups):
        old = segment.words[first:last]
        text = _substituted(segment.text, inside, bounds[first][0], bounds[last - 1][1])
        typed = [
            (text[a:b], is_attached(text, a) if a else old[0].attached)
            for a, b in word_bounds(text)
        ]
        new = with_times(replacements(old, typed, (old[0].start, old[-1].end)))
        words[first:last] = (
            new if all(map(is_typed, old)) else [replace(w, confidence=UNCHECKED) for w in new]
        )
    return tuple(with_languages(words, languages, segment.words))
