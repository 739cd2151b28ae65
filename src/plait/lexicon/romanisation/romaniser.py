"""Write a language's words in Latin letters: by custom, as English, or else by their sound."""

import unicodedata
from functools import cache, lru_cache

import regex
from anyascii import anyascii

from plait.lexicon.rewrite_rules import built_in
from plait.lexicon.romanisation.abjad import NUKTA, URDU_FORMS, Abjad, is_arabic
from plait.lexicon.romanisation.data import frequencies, lines_of
from plait.lexicon.romanisation.loanwords import english_word
from plait.text.languages import find_language

# Of the languages in Devanagari, the one with a full word list. It has the others' loanwords too.
LISTED = "hi"
_IN_ABJAD = "ur"  # models that hear one of these two often write the other's script
_OPENS_CLAUSE, _SUFFIX = "^", "-"  # before an entry of a `.words` file
_MIN_STEM = 2  # characters
_MIN_PART, _MIN_PART_FREQUENCY = 3, 2e-5  # of a compound: characters, and a share of all words
_MAX_WORD = 60  # characters; a longer run is no word, and is written letter for letter

_LETTERS = regex.compile(r"(?:[\p{Deva}\p{Arab}&&\p{L}\p{M}]\p{M}*+)+", regex.V1)
_DEVANAGARI = regex.compile(r"\p{Devanagari}")
_IGNORED = regex.compile(r"[\u0640\u061c\u200c-\u200f]")  # stretching, joiners and directions
_DIGIT = regex.compile(r"[\d--0-9]", regex.V1)
_PUNCTUATION = str.maketrans("।॥॰۔،؟؛٪٫٬", "....,?;%.,")


class Romaniser:
    """It is called with text, in which letters of any other script stay as they are."""

    def __init__(self, code: str) -> None:
        name = find_language(code).romanisation
        assert name
        self._rules = built_in(name)
        self._abjad = Abjad(f"{name}.letters", LISTED) if lines_of(f"{name}.letters") else None
        self.customary = (_customary(LISTED) if self._abjad else {}) | _customary(code)
        self._cached = lru_cache(maxsize=50_000)(self._word)

    def __call__(self, text: str, *, opens_clause: bool = False) -> str:
        def spelled(run: regex.Match[str]) -> str:
            is_first = opens_clause and _OPENS_CLAUSE + run[0] in self.customary
            return self._cached(_OPENS_CLAUSE * is_first + run[0])

        plain = unicodedata.normalize("NFC", _IGNORED.sub("", text)).translate(URDU_FORMS)
        return latin_marks(_LETTERS.sub(spelled, plain))

    def warm_up(self) -> None:
        """Load and index the word lists, which would otherwise hold up the first words."""
        self("اسکرین" if self._abjad else "स्क्रीन")

    def _word(self, word: str) -> str:
        if len(word) > _MAX_WORD:
            return anyascii(word).lower()
        if customary := self.customary.get(_folded(word)):
            return customary
        if _DEVANAGARI.search(word):
            return self._suffixed(word) or self._english(word) or self._by_sound(word)
        if not self._abjad:
            return romaniser(_IN_ABJAD)(word)
        listed = self._abjad.listed(word)
        vocalised = listed or self._abjad.guess(word)
        return (
            self.customary.get(_folded(vocalised))
            or (not is_arabic(word) and self._english(vocalised, lacks_vowels=not listed))
            or self._by_sound(vocalised)
        )

    def _suffixed(self, word: str) -> str | None:
        """A stem is spelled as it is alone, unless its last nasal depends on what follows."""
        for cut in range(_MIN_STEM, len(word)):
            stem, suffix = word[:cut], self.customary.get(_SUFFIX + _folded(word[cut:]))
            if suffix and (_folded(stem) in self.customary or not _folded(stem).endswith("ं")):
                return self._english(word) or self._cached(stem) + suffix
        return None

    def _english(self, word: str, *, lacks_vowels: bool = False) -> str | None:
        sounds = self._rules.pronounce(word)
        return english_word(sounds, _frequency(word), lacks_vowels=lacks_vowels)

    def _by_sound(self, word: str) -> str:
        sounds = (sound for part in _parts(word) for sound in self._rules.pronounce(part))
        return self._rules.spell(tuple(sounds)) or anyascii(word).lower()


@cache
def romaniser(code: str) -> Romaniser:
    return Romaniser(code)


def latin_marks(text: str) -> str:
    """The text with Latin punctuation and digits in place of Devanagari's and Urdu's."""
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_PUNCTUATION))


def _frequency(word: str) -> float:
    return max(frequencies(LISTED).get(form, 0.0) for form in (word, word.replace(NUKTA, "")))


def _parts(word: str) -> tuple[str, ...]:
    """The two common words of a compound, each of which deletes its schwas as it does alone."""
    floor = max(_frequency(word) / 2, _MIN_PART_FREQUENCY)
    cuts = ((word[:at], word[at:]) for at in range(_MIN_PART, len(word) - _MIN_PART + 1))
    return next((parts for parts in cuts if min(map(_frequency, parts)) > floor), (word,))


def _customary(code: str) -> dict[str, str]:
    lines = lines_of(f"{find_language(code).romanisation}.words")
    pairs = (pair.split("=") for line in lines for pair in line.split())
    return {_folded(native): latin for native, latin in pairs}


def _folded(word: str) -> str:
    """Without the differences that writers of Devanagari do not keep to."""
    return word.replace(NUKTA, "").replace("ँ", "ं")
