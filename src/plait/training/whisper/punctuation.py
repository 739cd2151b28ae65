"""Restore case and punctuation to a transcript, from a hypothesis of the same speech.

Trained on bare transcripts, Whisper would stop writing either.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import regex
from rapidfuzz.distance import Levenshtein

from plait.types.spacing import UNSPACED

_FINAL, _INNER = ".?!。？！।॥۔؟", ",;،؛，、"
_MARKS = _FINAL + _INNER
# A word is a Han or kana character, or else runs to the next space or such character.
_WORD = regex.compile(
    rf"(\s*)([{UNSPACED}]|[^\s{UNSPACED}]+?(?=[{_MARKS}]*(?:[\s{UNSPACED}]|$)))([{_MARKS}]*)"
)


@dataclass(frozen=True)
class _StyledWord:
    space: str
    text: str
    marks: str

    @property
    def ends_sentence(self) -> bool:
        return self.marks.endswith(tuple(_FINAL))


def is_bare(text: str) -> bool:
    return _lacks_case(text) or _lacks_punctuation(text)


def restored(texts: Sequence[str], hypothesis: str, full_stop: str) -> list[str]:
    """Give consecutive transcripts what each of them lacks. Each is taken to end a sentence."""
    parts = [_words(text.lower() if _is_upper_case(text) else text) for text in texts]
    counterparts = iter(_counterparts([*chain(*parts)], _words(hypothesis)))
    results = []
    for text, words in zip(texts, parts, strict=True):
        sources = [*islice(counterparts, len(words))]
        if _lacks_punctuation(text):
            words = [replace(w, marks=s.marks) for w, s in zip(words, sources, strict=True)]
            if not words[-1].ends_sentence:
                words[-1] = replace(words[-1], marks=full_stop)
        if _lacks_case(text):
            opens = [True, *(word.ends_sentence for word in words[:-1])]
            words = [
                replace(
                    word, text=source.text[0].title() + source.text[1:] if is_first else source.text
                )
                for word, source, is_first in zip(words, sources, opens, strict=True)
            ]
        results.append("".join(word.space + word.text + word.marks for word in words))
    return results


def _lacks_punctuation(text: str) -> bool:
    return not any(word.marks for word in _words(text))


def _lacks_case(text: str) -> bool:
    """A sentence that opens in a script without case may well have no capital."""
    is_lower_case = text[0].islower() or (text.islower() and _lacks_punctuation(text))
    return is_lower_case or _is_upper_case(text)


def _is_upper_case(text: str) -> bool:
    """An abbreviation among words of another script is not."""
    return text.isupper() and not regex.search(r"\p{Lo}", text)


def _words(text: str) -> list[_StyledWord]:
    return [_StyledWord(*groups) for groups in _WORD.findall(text)]


def _counterparts(words: Sequence[_StyledWord], source: Sequence[_StyledWord]) -> list[_StyledWord]:
    """Return the words, with the case and marks that an alignment by edit distance supports."""
    results = [replace(word, marks="") for word in words]
    keys = ([word.text.casefold() for word in side] for side in (words, source))
    for step in Levenshtein.opcodes(*keys):
        if step.tag != "equal":
            continue
        if step.src_start and step.dest_start:  # a mark holds if the word on either side matches
            before = step.src_start - 1
            results[before] = replace(results[before], marks=source[step.dest_start - 1].marks)
        for index, at in enumerate(range(step.dest_start, step.dest_end), step.src_start):
            # A capital that only opens the hypothesis's sentence says nothing of the word.
            is_first = not at or source[at - 1].ends_sentence
            results[index] = replace(source[at], text=words[index].text) if is_first else source[at]
    if source:
        results[-1] = replace(results[-1], marks=source[-1].marks)
    return results
