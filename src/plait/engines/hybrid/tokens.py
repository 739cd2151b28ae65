"""Pronunciations for a language model's tokens, which are words or subwords."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

import regex
from rapidfuzz.distance import Levenshtein

from plait.lexicon import Entry, EntrySource, Lexicon, Phones, language_of, symbol_of
from plait.lexicon.building import Builder
from plait.lexicon.g2p import pronounce_piece
from plait.lexicon.words import spelling_of
from plait.lm.units import WORD_START, split_word
from plait.lm.vocabulary import END_ID, LmVocabulary, Scheme, Units
from plait.types.spans import MIXED

_MAX_EXAMPLES = 50_000  # words that the pieces' pronunciations are learned from
_MAX_VARIANTS, _MIN_SHARE = 3, 0.15  # of a piece, and against its commonest
_HAN_WORD = regex.compile(r"\p{Han}{2,}")


@dataclass(frozen=True, slots=True)
class Token:
    label: int  # its number in the graph
    phones: Phones
    cost: float = 0.0
    starts_word: bool = True
    is_whole: bool = True  # or else the word may go on


def pronounced(vocabulary: LmVocabulary, lexicon: Lexicon) -> Iterator[Token]:
    known = [
        (index + 1, *pair)
        for index, pair in enumerate(vocabulary.pairs)
        if index > END_ID and not vocabulary.is_unknown[index]
    ]
    if vocabulary.scheme.units == Units.SUBWORDS:
        return _pieces(known, vocabulary, lexicon)
    return _words(known, lexicon)


def unmodelled(vocabulary: LmVocabulary, lexicon: Lexicon, keywords: Set[str]) -> list[Entry]:
    """The words that need a way of their own into the graph. They come in as `<unk>`."""
    units, known = vocabulary.scheme.units, {word.casefold() for word, _ in vocabulary.pairs}

    def is_wanted(entry: Entry) -> bool:
        if units == Units.SUBWORDS:
            return entry.source == EntrySource.USER
        is_spelled = units == Units.HAN and _HAN_WORD.fullmatch(entry.word)
        return entry.word not in known and (entry.source == EntrySource.USER or not is_spelled)

    return [entry for entry in lexicon.entries if entry.word in keywords or is_wanted(entry)]


def _words(known: Sequence[tuple[int, str, str | None]], lexicon: Lexicon) -> Iterator[Token]:
    builder = Builder(lexicon)
    for label, written, language in known:
        word = written.casefold()
        listed = lexicon.by_word.get(word, ())
        entries = [entry for entry in listed if language is None or entry.language == language]
        entries += [entry for entry in listed if language and entry.language == MIXED]
        entries = entries or builder.entries(spelling_of(word, language, lexicon.languages))
        yield from (Token(label, phones) for phones in dict.fromkeys(e.phones for e in entries))


def _pieces(
    known: Sequence[tuple[int, str, str | None]], vocabulary: LmVocabulary, lexicon: Lexicon
) -> Iterator[Token]:
    """A piece sounds as it does in the lexicon's words, or failing any, as its letters say."""
    marks = lexicon.tokenizer.letters
    counts: dict[str, Counter[Phones]] = defaultdict(Counter)
    for entry in lexicon.entries[:: len(lexicon.entries) // _MAX_EXAMPLES + 1]:
        for token, phones in _cut(entry, vocabulary.scheme, lexicon):
            counts[token][phones] += 1
    for label, piece, language in known:
        letters = piece.removeprefix(WORD_START)
        variants = counts[vocabulary.tokens[label - 1]].most_common(_MAX_VARIANTS)
        for phones, count in variants or [(_guess(letters, language, lexicon.languages, marks), 1)]:
            share = count / variants[0][1] if variants else 1
            if share >= _MIN_SHARE and (phones or not letters):
                yield Token(label, phones, -math.log(share), letters != piece, is_whole=False)


def _cut(entry: Entry, scheme: Scheme, lexicon: Lexicon) -> list[tuple[str, Phones]]:
    """Share a word's phones among its pieces, by aligning them with each piece's guessed phones."""
    ending = language_of(entry.phones[-1])
    tokens = split_word(entry.word, ending if ending in scheme.languages else None, scheme)
    pieces = [(scheme.parse(token)[0].removeprefix(WORD_START)) for token in tokens]
    if "".join(pieces) != entry.word:
        return []
    guesses = [
        _guess(piece, ending, lexicon.languages, lexicon.tokenizer.letters) for piece in pieces
    ]
    guessed = [symbol_of(phone) for guess in guesses for phone in guess]
    places = [len(entry.phones)] * (len(guessed) + 1)
    for step in Levenshtein.opcodes(guessed, [symbol_of(phone) for phone in entry.phones]):
        for at in range(step.src_start, step.src_end):
            places[at] = min(step.dest_start + at - step.src_start, step.dest_end)
    bounds = [0, *(end and places[end] for end in accumulate(map(len, guesses[:-1]))), places[-1]]
    shares = (entry.phones[start:end] for start, end in pairwise(bounds))
    triples = zip(tokens, pieces, shares, strict=True)
    return [(token, phones) for token, piece, phones in triples if piece and phones]


@lru_cache(maxsize=100_000)
def _guess(letters: str, language: str | None, languages: tuple[str, ...], marks: str) -> Phones:
    parts = spelling_of(letters, language, languages) if letters else ()
    if any(part.language not in languages for part in parts):
        return ()
    return tuple(
        phone for part in parts for phone in pronounce_piece(part.text, part.language, marks)
    )
