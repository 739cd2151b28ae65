"""Whether a word in an Indic or other alphabet is an English word, spelled by its sound."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

import regex
from anyascii import anyascii

from plait.types.spacing import UNSPACED

_OTHER_ALPHABET = regex.compile(rf"[\p{{L}}--\p{{Latin}}--[{UNSPACED}]]", regex.V1)
# Letters that romanisation gives another value than they have in English loanwords.
_LOAN_VALUES = {"റ്റ": "t", "ന്റ": "nt", "ൻറ": "nt", "ം": "m", "ं": "n", "ँ": "n", "ং": "n", "ં": "n"}

# English spellings, longest first, and what each may become once romanised.
_CONSONANTS = {
    r"(?<=.)(?:ss|[tsc])i(?=[oa][nlu])": "[sjc]i?y?",
    r"t(?=ur[ea]|ual)": "[tc]",
    r"t?ch": "[cks]",
    r"ght": "t",
    r"(?<=[aeiou])gh": "[pg]?",
    r"^kn|gn(?=$|s$|e[dr]|ing)|mn$": "g?[nm]",
    r"^wr": "r",
    r"^th(?=e$|e[ynrs]|is$|at$)": "d",
    r"th": "[td]",
    r"sh|s?c(?=[eiy])": "s",
    r"ph|f+": "p",
    r"dg|g+(?=[eiy])": "[gj]",
    r"qu": "k[vu]?",
    r"ck|c+(?![eiy])|[kq]": "k",
    r"x": "(?:[kg][sj]|j)",
    r"s+|z+": "[sj]",
    r"wh?|v": "[vb]",
    r"ng(?![eiy])": "[nm]g?",
    r"(?<=[aeiou])r+(?![aeiouy])": "r?",
    r"(?<=[ao])l(?=[kfd])": "l?",
    r"m+|n+(?=[^aeiouy])": "[mn]",
    r"(?<=e)d$": "[dt]",
    r"h": "h?",
}
_VOWELS = {
    "a": "aeoiy",
    "e": "aeiy",
    "i": "aiy",
    "o": "aouv",
    "u": "auyiv",
    "y": "aeiy",
    "w": "uvy",
}
_SPELLING = re.compile(
    "|".join(f"({spelling})" for spelling in _CONSONANTS)
    + r"|(?P<vowels>[aeiouy]+(?:w(?![aeiouy]))?)|(?P<other>.)(?P=other)*"
)


def same_words(words: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each word that spells one of the Latin ones in another alphabet, with that one."""
    latin = sorted(word for word in words if word.isascii() and word.isalpha())
    for word in filter(_OTHER_ALPHABET.match, words if latin else ()):
        sound = _romanised(word)
        if match := next((other for other in latin if _sounds(other).fullmatch(sound)), None):
            yield word, match


@lru_cache(maxsize=100_000)
def _romanised(word: str) -> str:
    for letters, value in _LOAN_VALUES.items():
        word = word.replace(letters, value)
    plain = re.sub("[^a-z]", "", anyascii(word).lower()).translate(str.maketrans("fzwq", "pjvk"))
    return re.sub(r"([^aeiou])(?:h|\1)+", r"\1", plain)


@lru_cache(maxsize=100_000)
def _sounds(word: str) -> re.Pattern[str]:
    """Consonants must agree. A vowel may be left out, as abugidas do, but not be far off."""
    if len(word) > 40:
        return re.compile(re.escape(word))
    values, pieces = list(_CONSONANTS.values()), []
    for match in _SPELLING.finditer(word):
        if match["vowels"]:
            letters = "".join(sorted({c for vowel in match[0] for c in _VOWELS[vowel]}))
            # Only inside a word, or as a silent e, can a vowel go unwritten.
            is_written = not match.start() or (match.end() == len(word) and match[0] != "e")
            pieces.append(f"[{letters}]{{{int(is_written)},4}}")
        else:
            pieces.append(match["other"] or values[(match.lastindex or 1) - 1])
    return re.compile("".join(pieces))
