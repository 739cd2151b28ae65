"""Text normalisation and tokenization, for scoring and for models.

Case, punctuation, event marks, Unicode form and Traditional against Simplified are ignored.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import regex

from plait.errors import UsageError
from plait.text.chinese import ChineseScript, to_script
from plait.text.events import BLANK, without_event_marks
from plait.text.words import CLUSTERED, TSHEG, dictionary_words
from plait.types.spacing import UNSPACED

VERSION = 2

_INVISIBLE = regex.compile(r"[\0\u200c\u200d\u2060\u00ad\ufeff]")
# Normalising a run of combining marks takes quadratic time. Unicode's stream-safe form cuts it.
_MARK_RUN = regex.compile(r"\p{M}{30}(?=\p{M})")
_RESERVED = regex.compile(rf'[\s\p{{C}}\[\]<>▁{BLANK}",;]')  # by event marks, subwords and tables
_ALPHANUMERIC = r"\p{L}\p{M}\p{N}"
_BETWEEN_DIGITS = "[.,:/⁄٫٬]"
_NUMBER = regex.compile(rf"[-+]?\.?\d+(?:{_BETWEEN_DIGITS}\d+)*+")
_RAISED_DIGIT = regex.compile(r"\p{No}(?<=\d.)")  # NFKC would make 102 of 10²
_MINUS = regex.compile(r"[-−–]\p{Sc}?(?=\.?\d)")
_ABBREVIATING_DOT = regex.compile(r"\.(?<=\b\p{Latin}\.)(?=\p{Latin}\b)")  # `U.S.` is `us`
_IS_UNSPACED = regex.compile(f"[{UNSPACED}]").match
_IS_CLUSTERED = regex.compile(CLUSTERED, regex.V1).match
_SENTENCE_MARKS = '.,;!?¡¿"“”„«»(){}[]<>।॥،؛؟۔—'

_VERSION_1_EVENT_MARK = regex.compile(r"\[[^\[\]\n]*\]|<[^<>\n]*>")
_VERSION_1_DIGIT_MARK = regex.compile(r"(?<=\d)[.,:](?=\d)")


@dataclass(frozen=True)
class Tokenizer:
    """A model's tokens: each Han or kana character, each number, and each other word.

    A model stores its tokenizer, and reads text by the rules that it was trained with. Version 1
    drops a number's sign and marks, takes any text in `[]` or `<>` for an event mark, and cuts
    Thai and its like only at spaces.
    """

    letters: str = ""  # marks that count as letters, such as `'` for a glottal stop
    version: int = VERSION

    _CLUSTERED_TOKEN: ClassVar[str] = f"{CLUSTERED}+{TSHEG}?"

    def __post_init__(self) -> None:
        for letter in self.letters:
            if _RESERVED.search(_folded(letter)) or len(_folded(letter)) != 1:
                raise UsageError(f'{letter!r} cannot count as a letter; list marks as in "\':"')
        marks = {mark for mark in _folded(self.letters) if not mark.isalnum()}
        object.__setattr__(self, "letters", "".join(sorted(marks)))

    def tokens(self, text: str) -> list[str]:
        return self._cut(self._normalised(text))

    def tokens_by_word(self, words: Sequence[str]) -> list[list[str]]:
        """`tokens` for each of many words, in far less time."""
        lines = self._normalised_lines(words)
        return [[line] if line.isascii() and line.isalnum() else self._cut(line) for line in lines]

    def spaced_words(self, text: str) -> list[str]:
        """What stands between spaces, and so has one tag. Event marks are blanked out."""
        return self._without_event_marks(text).split()

    def is_unspaced(self, token: str) -> bool:
        """Whether it is in a script that is written without spaces."""
        return bool(_IS_UNSPACED(token)) or self.is_segmented(token)

    def is_segmented(self, token: str) -> bool:
        """Whether it is cut out of a phrase of Thai or its like."""
        return self.version > 1 and bool(_IS_CLUSTERED(token))

    def dropped_marks(self, words: Iterable[str]) -> dict[str, str]:
        """The marks that are deleted from words and might be letters, each with such a word."""
        marked = [word for word in words if not word.isalnum()]
        pattern = _token_pattern(self.letters, self.version, self._CLUSTERED_TOKEN)
        examples: dict[str, str] = {}
        for written, word in zip(marked, self._normalised_lines(marked), strict=True):
            marks = pattern.sub("", word.strip(_SENTENCE_MARKS))
            if marks and not regex.search(rf"[\d{UNSPACED}{BLANK}]|^\P{{L}}*+$", word):
                examples = dict.fromkeys(_RESERVED.sub("", marks), written) | examples
        return dict(sorted(examples.items()))

    def _without_event_marks(self, text: str) -> str:
        if self.version > 1:
            return without_event_marks(text)
        return _VERSION_1_EVENT_MARK.sub(lambda mark: regex.sub(r"\S", BLANK, mark[0]), text)

    def _normalised_lines(self, words: Sequence[str]) -> list[str]:
        return self._normalised("\n".join(words)).split("\n") if words else []

    def _normalised(self, text: str) -> str:
        if self.version > 1:
            text = _MINUS.sub("-", _folded(_RAISED_DIGIT.sub(r" \g<0>", without_event_marks(text))))
        else:
            text = _VERSION_1_DIGIT_MARK.sub("", self._without_event_marks(_folded(text)))
        if "." not in self.letters:
            text = _ABBREVIATING_DOT.sub("", text)
        # Taiwan writes 著 for both of these, and no conversion can tell which is meant.
        return to_script(text, ChineseScript.SIMPLIFIED).replace("著", "着")

    def _cut(self, normalised: str) -> list[str]:
        pattern = _token_pattern(self.letters, self.version, self._CLUSTERED_TOKEN)
        tokens: list[str] = pattern.findall(normalised)
        if self.letters:  # a mark that stands alone is punctuation all the same
            tokens = [token for token in tokens if token.strip(self.letters)]
        return self._segmented(tokens) if self.version > 1 else tokens

    def _segmented(self, tokens: list[str]) -> list[str]:
        words: list[str] = []
        for token in tokens:
            if _IS_CLUSTERED(token):
                # NFKC takes the vowel AM apart, which neither the dictionary nor readers expect.
                words += dictionary_words(token.replace("ํา", "ำ").replace("ໍາ", "ຳ"))
            else:
                words.append(token)
        return words


class ScoringTokenizer(Tokenizer):
    """Cuts Thai and its like into grapheme clusters, so that no score depends on a dictionary."""

    _CLUSTERED_TOKEN = rf"(?={CLUSTERED})\X"

    def _segmented(self, tokens: list[str]) -> list[str]:
        return tokens


def _folded(text: str) -> str:
    text = _MARK_RUN.sub("\\g<0>\u034f", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


@cache
def _token_pattern(letters: str, version: int, clustered_token: str) -> regex.Pattern[str]:
    marks = "".join(rf"\U{ord(mark):08x}" for mark in letters)
    if version == 1:
        letter = rf"[[{_ALPHANUMERIC}{marks}]--[{UNSPACED}]]"
        return regex.compile(rf"[{UNSPACED}]|{letter}+(?:'{letter}+)*", regex.V1)
    letter = rf"[[{_ALPHANUMERIC}{marks}]--[{UNSPACED}]--{CLUSTERED}]"
    # After a letter, a digit or a unit, `-` is a hyphen: `covid-19`, `3-5`, `5%-10%`.
    sign = rf"[-+](?<!(?:{letter}|[-+%°)\p{{Sc}}]).)"
    point = r"\.(?<![\w.]\.)"
    word = rf"{letter}+(?:(?:'|{_BETWEEN_DIGITS}(?<=\d.)(?=\d)){letter}+)*"
    return regex.compile(
        rf"[{UNSPACED}]|{clustered_token}|(?:(?:{sign})?(?:{point})?(?=\d))?{word}", regex.V1
    )


MODEL_TOKENIZER, VERSION_1_TOKENIZER = Tokenizer(), Tokenizer(version=1)
SCORING_TOKENIZER = ScoringTokenizer()

scoring_tokens = SCORING_TOKENIZER.tokens
# For looking words up in word lists and in taggers' stored features, which must never change.
spelling_tokens = VERSION_1_TOKENIZER.tokens


def is_number(token: str) -> bool:
    """Such as `42`, `-4.2` or `3:30`, which are of no language."""
    return token.isdigit() or (token[-1:].isdigit() and bool(_NUMBER.fullmatch(token)))


def dropped_marks_notice(examples: dict[str, str]) -> str:
    """What to tell the user of `Tokenizer.dropped_marks`."""
    listed = ", ".join(f"{mark} (as in {word[:30]})" for mark, word in list(examples.items())[:8])
    return f"dropped as punctuation: {listed}; if any is a letter, keep it with --letters"
