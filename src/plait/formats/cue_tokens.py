"""Cut a segment into the tokens of subtitle lines, each with the cost of a break before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from plait.errors import LanguageError
from plait.text.languages import LINGUA_FRANCA, UNDETERMINED, Language, find_language
from plait.text.words import ends_clause, ends_sentence
from plait.types.spacing import UNSPACED
from plait.types.transcript import Word, space_between
from plait.types.writing import ROMANISED, language_tag

INSIDE_PHRASE = 100.0  # the cost of a break that is made only where there is no other way
_AFTER_LABEL = 3.0
_AT_SENTENCE_END, _AT_CLAUSE_END, _AT_SPACE, _AT_NO_SPACE = 0.0, 0.3, 1.0, 1.5
_PAUSE_DISCOUNT = 2.5  # for each second

_GRAPHEME = regex.compile(r"\X")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_LATIN = regex.compile(r"\P{L}*\p{Latin}")
_CAPITALISED = regex.compile(r"\P{L}*\p{Lu}\p{Ll}")
_UNKNOWN = Language(UNDETERMINED, "", ("Latn",))


class Token(NamedTuple):
    """A word, a speaker's label, or a piece of one that is longer than a line."""

    text: str
    start: float
    end: float
    length: int  # in graphemes
    line_length: int  # the most graphemes in a line that holds it
    space: str  # what comes before it on a line
    break_cost: float


class _Spelling(NamedTuple):
    """What follows from a word's text and language alone, and so is worked out once."""

    text: str
    length: int
    line_length: int
    language: str
    is_capitalised: bool
    cost_after: float | None  # of a break after its punctuation, if it has any


def tokenize(words: Sequence[Word], line_length: int | None, label: str = "") -> list[Token]:
    """The tokens of one sentence. `label` goes before them, and takes half the first's time."""
    words = [word for word in words if word.text.strip()]
    if not words:
        return []
    spellings = [_spelling(word.text, language_tag(word), line_length) for word in words]
    spaces = [" ", *(space_between(*pair) for pair in pairwise(words))]
    costs = [0.0, *map(_break_cost, words, words[1:], spellings)]
    for first, last in _phrases(spellings):
        length = sum(s.length for s in spellings[first:last]) + spaces[first + 1 : last].count(" ")
        if length <= min(spelling.line_length for spelling in spellings[first:last]):
            costs[first + 1 : last] = [INSIDE_PHRASE] * (last - first - 1)
    tokens = [
        Token(spelt.text, word.start, word.end, spelt.length, spelt.line_length, space, cost)
        for word, spelt, space, cost in zip(words, spellings, spaces, costs, strict=True)
    ]
    if label:
        tokens[:1] = _labelled(tokens[0], _spelling(label, UNDETERMINED, line_length))
    if any(token.length > token.line_length for token in tokens):
        return [piece for token in tokens for piece in _pieces(token)]
    return tokens


def _break_cost(before: Word, after: Word, spelling: _Spelling) -> float:
    cost = spelling.cost_after
    if cost is None:
        cost = _AT_NO_SPACE if after.attached else _AT_SPACE
    pause = after.start - before.end
    return max(0.0, cost - _PAUSE_DISCOUNT * pause) if pause > 0 else cost


def _phrases(spellings: Sequence[_Spelling]) -> Iterator[tuple[int, int]]:
    """The bounds of each name of several words, and of each phrase in an embedded language."""
    yield from _runs([spelling.is_capitalised for spelling in spellings], spellings)
    languages = [spelling.language for spelling in spellings]
    if len(counts := Counter(languages)) > 1:
        hosts = [c for c in counts if not any(_language(other).embeds(c) for other in counts)]
        # A phrase of the host language is embedded too, in a sentence that is mostly another's.
        matrix = counts.most_common(1)[0][0]
        yield from _runs([(c != matrix or c not in hosts) and c for c in languages], spellings)


def _runs(keys: Sequence[object], spellings: Sequence[_Spelling]) -> Iterator[tuple[int, int]]:
    """The bounds of each run of words with one true key and no punctuation between them."""
    joined = [
        key and key == following and spelling.cost_after is None
        for key, following, spelling in zip(keys, keys[1:], spellings, strict=False)
    ]
    first = 0
    for is_joined, group in groupby(joined):
        count = len(list(group))
        if is_joined:
            yield first, first + count + 1
        first += count


def _labelled(token: Token, label: _Spelling) -> list[Token]:
    middle = (token.start + token.end) / 2
    return [
        Token(label.text, token.start, middle, label.length, label.line_length, " ", 0.0),
        token._replace(start=middle, break_cost=_AFTER_LABEL),
    ]


def _pieces(token: Token) -> Iterator[Token]:
    """A token that is longer than a line is cut into pieces, which share its time."""
    texts = regex.findall(rf"\X{{1,{token.line_length}}}", token.text)
    step = (token.end - token.start) / len(texts)
    for index, text in enumerate(texts):
        start = token.start + index * step
        piece = token._replace(text=text, start=start, end=start + step, length=_length(text))
        yield piece._replace(space="", break_cost=_AT_NO_SPACE) if index else piece


@lru_cache(maxsize=1 << 15)
def _spelling(text: str, tag: str, line_length: int | None) -> _Spelling:
    text, code = " ".join(text.split()), tag.removesuffix(ROMANISED)
    language = _language(code)
    # A mixed word, or one labelled by hand, may hold Han under another language's name.
    usual_length = (_language("zh") if _UNSPACED.search(text) else language).line_width
    # All the words of a translation have one language, so only their letters tell the borrowed.
    is_borrowed = tag == code and "Latn" not in language.scripts and _LATIN.match(text)
    return _Spelling(
        text,
        _length(text),
        line_length or usual_length,
        LINGUA_FRANCA if is_borrowed else code,
        bool(_CAPITALISED.match(text)),
        _AT_SENTENCE_END if ends_sentence(text) else _AT_CLAUSE_END if ends_clause(text) else None,
    )


def _length(text: str) -> int:
    return len(text) if text.isascii() else len(_GRAPHEME.findall(text))


@lru_cache
def _language(code: str) -> Language:
    try:
        return find_language(code)
    except LanguageError:
        return _UNKNOWN
