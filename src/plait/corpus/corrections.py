"""Merge the corrections to a transcript, whose JSON holds each word three times.

No original is kept, so the copy that differs from the other two is taken for the correction,
unless a checksum shows that the words are unchanged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import regex
from rapidfuzz.distance import Levenshtein

from plait.corpus.settings import Level
from plait.text.words import ends_sentence
from plait.types.spacing import UNSPACED, WIDE_PUNCTUATION

_TOKEN = regex.compile(rf"\s*(?:[{UNSPACED}{WIDE_PUNCTUATION}]|[^\s{UNSPACED}{WIDE_PUNCTUATION}]+)")
_MIN_SENTENCE = 4  # tokens, where no punctuation shows that it is one
_MAX_DIVIDED = 200  # new tokens in a row that can be shared out between two segments
_SENTENCE_END_BONUS = 3  # letters


@dataclass(frozen=True)
class Copies:
    """A segment's text as its `words` have it, and as its `text` does."""

    words: str
    segment: str
    has_typed_words: bool = False
    has_original_words: bool = False


@dataclass(frozen=True)
class Merged:
    text: str | None  # None where the copies conflict
    taken: Level | None = None  # the copy that was taken, where they differ
    unplaced: str = ""  # a sentence beside it that only the top-level text has


class _Token(str):
    """A word, or a character of Han. It remembers the space before it, which is not compared."""

    written: str

    def __new__(cls, written: str) -> "_Token":
        token = super().__new__(cls, written.strip())
        token.written = written
        return token


_Tokens = list[_Token]


def merge(segments: Sequence[Copies], text: str, level: Level | None = None) -> Iterator[Merged]:
    """Each segment's corrected text, given the top-level one. With a `level`, only that is read."""
    whole = _tokens(text)
    copies = [(_tokens(segment.words), _tokens(segment.segment)) for segment in segments]
    flat = " ".join(whole)
    guides = [s if s == w or (s and " ".join(s) in flat) or not w else w for w, s in copies]
    # With no top-level text, the words are the record as usual, unless a segment has none.
    shares = _divided(whole, guides) if whole else [s if w else w for w, s in copies]
    for index, (words, segment) in enumerate(copies):
        share, unplaced = shares[index], ""
        if share is not None and whole:
            share, unplaced = _without_sentences_beside(share, guides[index])
        if level:
            chosen = {Level.WORDS: words, Level.SEGMENTS: segment, Level.TEXT: share}[level]
            taken = None if words == segment == chosen else level
            yield Merged(_text(chosen), taken, unplaced if level == Level.TEXT else "")
        elif share is None:
            yield Merged(None)
        else:
            chosen, taken = _chosen(words, segment, share, segments[index])
            yield Merged(_text(chosen), taken, unplaced)


def is_same(first: str, second: str) -> bool:
    """Whether two texts differ at most in spaces that mean nothing."""
    return _tokens(first) == _tokens(second)


def _tokens(text: str) -> _Tokens:
    return list(map(_Token, _TOKEN.findall(" " + " ".join(text.split()))))


def _text(tokens: _Tokens | None) -> str | None:
    return None if tokens is None else "".join(token.written for token in tokens).strip()


def _chosen(
    words: _Tokens, segment: _Tokens, top: _Tokens, copies: Copies
) -> tuple[_Tokens | None, Level | None]:
    if words == segment == top:
        return words, None
    if words == top or (segment == top and (copies.has_original_words or not words)):
        return segment, Level.SEGMENTS
    if segment == top or (words == segment and copies.has_typed_words):
        return words, Level.WORDS
    if words == segment:
        return top, Level.TEXT
    return _three_way(top, words, segment), Level.WORDS


def _three_way(original: _Tokens, first: _Tokens, second: _Tokens) -> _Tokens | None:
    """As diff3 merges, but a place where only `original` differs may be a correction to that."""
    kept = [_kept(original, changed) for changed in (first, second)]
    common = [(i, kept[0][i], kept[1][i]) for i in sorted(kept[0].keys() & kept[1].keys())]
    merged: _Tokens = []
    ends = len(original), len(first), len(second)
    for (a, b, c), (x, y, z) in pairwise([(-1, -1, -1), *common, ends]):
        old, one, other = original[a + 1 : x], first[b + 1 : y], second[c + 1 : z]
        if old not in (one, other):
            return None
        merged += (other if one == old else one) + second[z : z + 1]
    return merged


def _kept(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Where each token of `old` that was not changed is in `new`."""
    blocks = Levenshtein.editops(list(map(str, old)), list(map(str, new))).as_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _divided(whole: _Tokens, guides: Sequence[_Tokens]) -> list[_Tokens | None]:
    """Each segment's share of the top-level text, or None where that cannot be told."""
    old = list(chain.from_iterable(guides))
    kept = _kept(*([regex.sub(r"\p{P}", "", t).casefold() or t for t in s] for s in (old, whole)))
    anchors = pairwise([(-1, -1), *kept.items(), (len(old), len(whole))])
    (a, b), (x, y) = next(anchors)
    cuts: list[int | None] = [0]
    for edge in accumulate(map(len, guides[:-1])):
        while x < edge:
            (a, b), (x, y) = next(anchors)
        cut = _cut(old[a + 1 : edge], old[edge:x], whole[b + 1 : y], whole[b] if b >= 0 else ".")
        cuts.append(None if cut is None else max(b + 1 + cut, cuts[-1] or 0))
    edges = pairwise([*cuts, len(whole)])
    return [None if first is None or last is None else whole[first:last] for first, last in edges]


def _cut(before: _Tokens, after: _Tokens, new: _Tokens, previous: str) -> int | None:
    """How many of the `new` tokens stand for those `before` the end of a segment."""
    if not (before and after and new):
        return len(new) if before or not (after or ends_sentence(previous)) else 0
    if len(new) > _MAX_DIVIDED:
        return None
    left, right = "".join(before), "".join(after)

    def cost(cut: int) -> int:
        distance = Levenshtein.distance(left, "".join(new[:cut]))
        distance += Levenshtein.distance(right, "".join(new[cut:]))
        return distance - _SENTENCE_END_BONUS * (cut > 0 and ends_sentence(new[cut - 1]))

    best, second, *_ = sorted(range(len(new) + 1), key=cost)
    return best if cost(best) < cost(second) else None


def _without_sentences_beside(share: _Tokens, guide: _Tokens) -> tuple[_Tokens, str]:
    """A whole sentence before or after a segment has no times. It may be a deleted segment's."""
    starts = range(len(share) - len(guide) + 1)
    first = next((i for i in starts if share[i : i + len(guide)] == guide), None)
    if first is None:
        return share, ""
    sides = share[:first], share[first + len(guide) :]
    before, after = (_is_sentence(side) for side in sides)
    unplaced = sides[0] * before + sides[1] * after
    return share[first * before : len(share) - len(sides[1]) * after], _text(unplaced) or ""


def _is_sentence(tokens: _Tokens) -> bool:
    has_letters = any(map(str.isalnum, "".join(tokens)))
    return len(tokens) >= _MIN_SENTENCE or (has_letters and ends_sentence(tokens[-1]))
