"""Restore case and punctuation to a transcript, from a hypothesis of the same speech.

Trained on bare transcripts, Whisper would stop writing either.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

import regex
from rapidfuzz.distance import Levenshtein

from plait.types.spacing import UNSPACED

_FINAL, _INNER = ".?!。？！।॥۔؟", ",;،؛，、"
_MARKS = _FINAL + _INNER
_WORD = regex.compile(
    rf"(\s*)([{UNSPACED}]|[^\s{UNSPACED}]+?)([{_MARKS}]*)(?=\s|$|(?<=[{UNSPACED}{_MARKS}])\P{{N}}|[{UNSPACED}])"
)
_STYLED_SHARE = 0.2  # of a manifest's transcripts; fewer are slips, or only abbreviations


@dataclass(frozen=True)
class Style:
    has_case: bool
    has_punctuation: bool

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Style":
        cased = [text for text in texts if text.lower() != text.upper()]
        starts = [text for text in cased if text[0].lower() != text[0].upper()]
        capitalised = sum(text[0].isupper() and not text.isupper() for text in starts)
        punctuated = sum(any(word.marks for word in _words(text)) for text in texts)
        return cls(
            capitalised >= _STYLED_SHARE * len(starts) and not all(map(str.isupper, cased or "a")),
            punctuated >= _STYLED_SHARE * len(texts),
        )


@dataclass(frozen=True)
class _StyledWord:
    space: str
    text: str
    marks: str

    @property
    def ends_sentence(self) -> bool:
        return self.marks.endswith(tuple(_FINAL))


def restored(texts: Sequence[str], hypothesis: str, style: Style, full_stop: str) -> list[str]:
    """Give what `style` lacks to consecutive transcripts, each of which ends a sentence."""
    parts = [_words(text.lower() if text.isupper() else text) for text in texts]
    words, source = [*chain(*parts)], _words(hypothesis)
    bounds = list(accumulate(map(len, parts), initial=0))
    aligned, matched = _aligned(words, source)
    for index, word in enumerate(words):
        other = source[aligned[index]] if index in aligned else _StyledWord("", "", "")
        if not style.has_punctuation:
            if index + 1 in bounds:
                word = replace(
                    word, marks=word.marks or (other.marks if other.ends_sentence else full_stop)
                )
            elif not word.marks and {index, index + 1} & matched:
                word = replace(word, marks=other.marks)
        if not style.has_case:
            at = aligned.get(index, 0)
            if index in matched and at and not source[at - 1].ends_sentence:
                word = replace(word, text=other.text)
            if index in bounds or words[index - 1].ends_sentence:
                word = replace(word, text=word.text[:1].title() + word.text[1:])
        words[index] = word
    return [
        "".join(word.space + word.text + word.marks for word in words[first:last])
        for first, last in pairwise(bounds)
    ]


def _words(text: str) -> list[_StyledWord]:
    return [_StyledWord(*groups) for groups in _WORD.findall(text)]


def _aligned(
    words: Sequence[_StyledWord], source: Sequence[_StyledWord]
) -> tuple[Mapping[int, int], set[int]]:
    """Return each word's counterpart by edit distance, and the words that equal theirs."""
    aligned: dict[int, int] = {}
    matched: set[int] = set()
    for step in Levenshtein.opcodes(
        *([w.text.casefold() for w in side] for side in (words, source))
    ):
        indices = range(step.src_start, step.src_end)
        aligned |= zip(indices, range(step.dest_start, step.dest_end), strict=False)
        matched.update(indices if step.tag == "equal" else ())
    if words and source and len(words) - 1 not in matched:
        aligned[len(words) - 1] = len(source) - 1
    return aligned, matched
