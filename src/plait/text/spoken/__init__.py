"""Text normalisation: verbalize each number in the language around it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from plait.text.languages import UNDETERMINED, find_language
from plait.text.spelling import spelling
from plait.text.spoken.english import English
from plait.text.spoken.expressions import Expression, find_expressions
from plait.text.spoken.indic import Hindi, Marathi
from plait.text.spoken.mandarin import Mandarin
from plait.text.spoken.spanish import Spanish
from plait.text.spoken.verbalizer import UnspeakableError, Verbalizer
from plait.text.tagger import tag_words
from plait.types.spacing import UNSPACED
from plait.types.spans import MIXED

VERBALIZERS: dict[str, Verbalizer] = {
    verbalizer.code: verbalizer
    for verbalizer in (English(), Hindi(), Mandarin(), Marathi(), Spanish())
}
_FUNCTION_WORD_FREQUENCY = 0.003
_WORD = regex.compile(rf"[{UNSPACED}]+|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
_SPACED_WORD = regex.compile(r"(?<!\S)\S")


@dataclass(frozen=True)
class Spoken:
    text: str
    sources: tuple[int, ...]  # for each whitespace-separated word, the one that it came from
    spelled: int
    left: tuple[str, ...]  # what could not be spelled with certainty, and stands as it was


@dataclass(frozen=True)
class _ContextWord:
    text: str
    start: int
    language: str

    @property
    def is_function_word(self) -> bool:
        """Such as `which` or `但是`, which no number counts."""
        if self.language in (MIXED, UNDETERMINED):
            return True
        openers = tuple(find_language(self.language).phrase_openers.split())
        if regex.match(f"[{UNSPACED}]", self.text):
            return self.text.startswith(openers)
        word = self.text.casefold()
        return word in openers or spelling(self.language).frequency(word) > _FUNCTION_WORD_FREQUENCY


def spell_out(
    text: str, languages: tuple[str, ...], tags: Sequence[str] = (), default: str | None = None
) -> Spoken:
    """`tags` has a language for each whitespace-separated word. `default` is for a bare number."""
    starts = [match.start() for match in _SPACED_WORD.finditer(text)]
    expressions = list(find_expressions(text))
    words = _words(text, expressions, languages, starts, tags) if expressions else []
    default = default or (languages[0] if len(languages) == 1 else None)
    pieces: list[str] = []
    origins: list[int] = []  # for each character of the result, its place in the text
    left, done = [], 0
    for expression in expressions:
        verbalizer = VERBALIZERS.get(_language(expression, words, text) or default or "")
        try:
            if verbalizer is None:
                raise UnspeakableError
            spelled = verbalizer.say(expression)
        except UnspeakableError:
            left.append(text[expression.start : expression.end])
            continue
        pieces += [text[done : expression.start], spelled]
        origins += [*range(done, expression.start), *[expression.start] * len(spelled)]
        done = expression.end
    result = "".join([*pieces, text[done:]])
    origins += range(done, len(text))
    firsts = (origins[match.start()] for match in _SPACED_WORD.finditer(result))
    sources = tuple(bisect_left(starts, first + 1) - 1 for first in firsts)
    return Spoken(result, sources, len(expressions) - len(left), tuple(left))


def main_language(text: str, languages: tuple[str, ...]) -> str | None:
    codes = [tag.language for tag in tag_words(_WORD.findall(text), languages)]
    return max(dict.fromkeys(codes), key=codes.count, default=None)


def _words(
    text: str,
    expressions: Sequence[Expression],
    languages: tuple[str, ...],
    starts: Sequence[int],
    tags: Sequence[str],
) -> list[_ContextWord]:
    """The words outside the expressions: `km` and `pm` say nothing of the language."""
    letters = list(text)
    for expression in expressions:
        letters[expression.start : expression.end] = " " * (expression.end - expression.start)
    matches = list(_WORD.finditer("".join(letters)))
    guesses = tag_words([word[0] for word in matches], languages)
    owners = [bisect_left(starts, word.start() + 1) - 1 for word in matches]
    words = []
    for index, (word, guess, owner) in enumerate(zip(matches, guesses, owners, strict=True)):
        is_alone = owners[max(0, index - 1) : index + 2].count(owner) == 1
        is_tagged = tags and is_alone and tags[owner] in languages
        words.append(
            _ContextWord(word[0], word.start(), tags[owner] if is_tagged else guess.language)
        )
    return words


def _language(expression: Expression, words: Sequence[_ContextWord], text: str) -> str | None:
    """A number goes with what it counts, which follows it. Failing that, with what led up to it."""
    index = bisect_left(words, expression.start, key=lambda word: word.start)
    if index < len(words):
        following = words[index]
        is_near = not text[expression.end : following.start].strip()
        if not index or (is_near and not following.is_function_word):
            return following.language
    return words[index - 1].language if index else None
