"""The TLG decoding graph: CTC's topology, composed with a lexicon and a language model."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Any

import kaldifst

from plait.engines.ctc.alphabet import BLANK, SPACE, Alphabet, spaced
from plait.lm.fst import LmFst
from plait.lm.vocabulary import END_ID, Units

Fst = Any
_UNKNOWN_LETTER = 2.0  # nats, for each letter of a word that the language model lacks
_MAX_EXACT_COLUMNS = 400  # CTC's exact rules need an arc for each pair of them


class _CharacterLexicon:
    """The lexicon FST, L. Its input labels are the columns of the search's scores, plus one.

    A column is a unit in one language: the scores hold the alphabet once without a language, and
    then once for each. The labels after those are disambiguation symbols.
    """

    def __init__(self, g: LmFst, alphabet: Alphabet, languages: tuple[str, ...]) -> None:
        self._g, self._alphabet, self._languages = g, alphabet, languages
        self._first_symbol = len(alphabet) * (len(languages) + 1) + 1
        self._states = count(1)
        self.columns = {SPACE + 1}
        self.symbols: set[int] = set()

    def arcs(self) -> Iterator[str]:
        vocabulary = self._g.vocabulary
        for index in (0, 1):  # G's two disambiguation symbols
            yield f"0 0 {self._symbol(index)} {len(vocabulary) + 1 + index}"
        yield from self._unknown_words()
        seen: Counter[tuple[int, ...]] = Counter()
        for index, (word, language) in enumerate(vocabulary.pairs):
            if index > END_ID and not vocabulary.is_unknown[index]:
                for text in filter(self._alphabet.can_write, self._spellings(word)):
                    labels = self._labels(text, language)
                    # Each ends in a symbol, so that none is the start of another, or the same.
                    yield from self._path([*labels, self._symbol(4 + seen[labels])], index + 1)
                    seen[labels] += 1
        yield "0"

    def _spellings(self, word: str) -> list[str]:
        if self._g.vocabulary.scheme.units != Units.SUBWORDS:
            return [spaced(word.casefold())]
        if word == "▁":  # before Han, it has no space to stand for
            return [" ", ""] if any(spaced(c) == c for c in self._alphabet.characters) else [" "]
        return [spaced(word[1:]) if word[0] == "▁" else word]

    def _unknown_words(self) -> Iterator[str]:
        """Any letters at all. `<unk>` is about as likely as one rare word, but stands for many."""
        vocabulary, bonus = self._g.vocabulary, math.log(len(self._g.vocabulary))
        if vocabulary.scheme.units == Units.SUBWORDS:
            return
        for index in vocabulary.is_unknown.nonzero()[0].tolist():
            entry, first, more = (next(self._states) for _ in range(3))
            language = vocabulary.pairs[index][1]
            yield f"0 {entry} {self._symbol(2 + index % 2)} {index + 1} {-bonus}"
            yield f"{entry} {first} {SPACE + 1} 0"
            for letter in self._alphabet.characters[1:]:
                if language is None or language in vocabulary.scheme.writers(letter):
                    [label] = self._labels(letter, language)
                    if spaced(letter) == letter:
                        yield f"{entry} 0 {label} 0 {bonus}"
                    else:
                        yield from (
                            f"{s} {more} {label} 0 {_UNKNOWN_LETTER}" for s in (first, more)
                        )
            yield f"{more} 0 {self._symbol(4)} 0"

    def _labels(self, text: str, language: str | None) -> tuple[int, ...]:
        block = self._languages.index(language) + 1 if language in self._languages else 0
        units = self._alphabet.encode(text).tolist()
        labels = tuple(1 + unit + block * len(self._alphabet) * (unit != SPACE) for unit in units)
        self.columns.update(labels)
        return labels

    def _symbol(self, number: int) -> int:
        self.symbols.add(self._first_symbol + number)
        return self._first_symbol + number

    def _path(self, labels: list[int], output: int) -> Iterator[str]:
        states = [0, *(next(self._states) for _ in labels[1:]), 0]
        for step, label in enumerate(labels):
            yield f"{states[step]} {states[step + 1]} {label} {0 if step else output}"


def build_graph(g: LmFst, alphabet: Alphabet, languages: tuple[str, ...]) -> Fst:
    lexicon = _CharacterLexicon(g, alphabet, languages)
    lg = _composed(_compiled("\n".join(lexicon.arcs())), _compiled("".join(g.lines())))
    kaldifst.determinize_star(lg)
    kaldifst.minimize_encoded(lg)
    topology = _ctc_topology(sorted(lexicon.columns), sorted(lexicon.symbols), len(alphabet))
    return _composed(_compiled("\n".join(topology)), lg)


def _ctc_topology(columns: list[int], symbols: list[int], size: int) -> Iterator[str]:
    """State 0 follows a blank, and each other state its own column."""
    is_exact = len(columns) <= _MAX_EXACT_COLUMNS
    states = list(enumerate([BLANK + 1, *columns]))
    for source, last in states:
        yield f"{source} {source} {last} 0"
        if source:  # the inexact rules let a doubled letter do without its blank
            yield f"{source} 0 {BLANK + 1 if is_exact else 0} 0"
        if is_exact or not source:
            others = ((target, label) for target, label in states[1:] if (label - last) % size)
            yield from (f"{source} {target} {label} {label}" for target, label in others)
            yield from (f"{source} {source} 0 {symbol}" for symbol in symbols)
        yield str(source)


def _compiled(text: str) -> Fst:
    return kaldifst.compile(text, keep_state_numbering=True)


def _composed(left: Fst, right: Fst) -> Fst:
    kaldifst.arcsort(left, sort_type="olabel")
    kaldifst.arcsort(right, sort_type="ilabel")
    return kaldifst.compose(left, right)
