"""Restore the vowels that an abjad leaves out, from a sister language that writes them.

Urdu and Hindi share most of their words. So an Urdu word is looked up by its consonants in Hindi's
word list, and the commonest entry that its letters allow gives the vowels.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import regex

from plait.lexicon.romanisation.data import frequencies, lines_of

NUKTA = "\u093c"  # the dot that makes z of j, and that Hindi writers often leave out

_SHORT_VOWEL = "(?:[िुृ्](?!$)|[ेो](?=ह))?"
_DOUBLED = "(?:[कगचजटडतदपब{}]्)?"  # an aspirate is doubled by its plain consonant
_ALIKE = str.maketrans("खघछझठढथधफभणञङंँमषृऋ", "कगचजटडतदपबननननननशरर")
_NOT_IN_SKELETON = regex.compile(r"[^क-ह\n]|[यवह]")
_REPEATED = regex.compile(r"(.)\1+")
_ONLY_IN_ARABIC_WORDS = regex.compile("[ثحخذصضطظعغق]")
# Arabic's forms of Urdu's letters, which models and keyboards mix in.
URDU_FORMS = str.maketrans("يىكهةۃۂۀأإ", "ییکہہہہہاا") | {ord("ۓ"): "ئے"}
_VOWEL_LETTERS = dict(zip("ािीुेो", "आइईउएओ", strict=True))
_UNCARRIED_SIGN = regex.compile(rf"(?:अ|(?<![क-ह{NUKTA}]))([ािीुेो])")


@dataclass(frozen=True)
class _Letter:
    guess: str
    pattern: str


class Abjad:
    """Rewrites words in Devanagari, by the table of letters in a file."""

    def __init__(self, table: str, sister: str) -> None:
        rows = [line.split("\t") for line in lines_of(table)]
        self._sister = sister
        self._written = regex.compile("|".join(f"({row[0]})" for row in rows))
        self._letters = [_letter(*row[1:]) for row in rows]

    def listed(self, word: str) -> str | None:
        """The sister language's spelling, with the dots that the word's own letters call for."""
        letters = self._read(word)
        pattern = regex.compile("".join(f"({letter.pattern})" for letter in letters))
        for candidate in _by_skeleton(self._sister).get(_skeletons(self.guess(word)), ()):
            if match := pattern.fullmatch(candidate):
                return "".join(map(_dotted, match.groups(), letters))
        return None

    def guess(self, word: str) -> str:
        """Letter for letter, which takes every short vowel for a schwa."""
        signs = "".join(letter.guess for letter in self._read(word))
        return _UNCARRIED_SIGN.sub(lambda sign: _VOWEL_LETTERS[sign[1]], signs)

    def _read(self, word: str) -> list[_Letter]:
        return [self._letters[(m.lastindex or 1) - 1] for m in self._written.finditer(word)]


def is_arabic(word: str) -> bool:
    """Whether it has a letter that only words from Arabic and Persian have."""
    return bool(_ONLY_IN_ARABIC_WORDS.search(word))


def _letter(guess: str, pattern: str = "") -> _Letter:
    pattern = pattern or f"{_DOUBLED.format(guess[0])}{guess[0]}+"
    return _Letter(guess.strip("_"), pattern.strip("_").replace("+", _SHORT_VOWEL))


def _dotted(text: str, letter: _Letter) -> str:
    return text.replace(letter.guess[0], letter.guess) if NUKTA in letter.guess else text


def _skeletons(lines: str) -> str:
    """The consonants that both scripts write alike."""
    return _REPEATED.sub(r"\1", _NOT_IN_SKELETON.sub("", lines.translate(_ALIKE)))


@cache
def _by_skeleton(code: str) -> dict[str, list[str]]:
    """The words of a list, commonest first, without their dots."""
    words = "\n".join(frequencies(code)).replace(NUKTA, "")
    index = defaultdict(list)
    for word, skeleton in zip(words.split("\n"), _skeletons(words).split("\n"), strict=True):
        index[skeleton].append(word)
    return index
