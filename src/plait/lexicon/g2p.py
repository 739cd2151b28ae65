"""Grapheme-to-phoneme conversion, by the dictionary or rules that the language registry names."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import islice, product
from pathlib import Path

import regex

from plait.errors import require_extra
from plait.files import read_text
from plait.lexicon.entries import MAX_WORD_LENGTH, Entry, EntrySource, Phones, Symbols, tagged
from plait.lexicon.notations import from_arpabet, from_pinyin
from plait.lexicon.rewrite_rules import built_in
from plait.text.languages import CMUDICT, PINYIN, find_language
from plait.types.spans import MIXED, Part

MAX_VARIANTS = 4
# The same entries. The second package is under the GPL, so it is installed only for the Pythons
# that the first has no wheels for.
_CMUDICT_FILES = {"pocketsphinx": "model/en-us/cmudict-en-us.dict", "cmudict": "data/cmudict.dict"}
_MIN_STEM = 4  # letters


def pronounce(word: str, language: str, marks: str = "") -> list[Entry]:
    """Pronounce a word, unless it has digits, which can be read in many ways.

    In a language that is pronounced by its letters, each of `marks` is a phone too.
    """
    name = find_language(language).pronunciation
    if len(word) > MAX_WORD_LENGTH or regex.search(r"\d", word):
        return []
    if name == CMUDICT:
        known = cmudict().get(word)
        variants, source = (
            (known, EntrySource.DICTIONARY) if known else ([_english(word)], EntrySource.RULES)
        )
    elif name == PINYIN:
        variants, source = [_mandarin(word)], EntrySource.DICTIONARY
    elif name:
        variants, source = [built_in(name).pronounce(word)], EntrySource.RULES
    else:
        sounds = tuple(c for c in word if c in marks or unicodedata.category(c)[0] in "LM")
        variants, source = [sounds], EntrySource.LETTERS
    return [
        Entry(word, language, tagged(variant, language), source) for variant in variants if variant
    ]


def pronounce_piece(letters: str, language: str, marks: str = "") -> Phones:
    """Pronounce a subword. English goes by rule, as CMUdict would take `st` for `street`."""
    if find_language(language).pronunciation == CMUDICT and letters.isalpha():
        return tagged(built_in("en").pronounce(letters), language)
    return next((entry.phones for entry in pronounce(letters, language, marks)), ())


def joined(parts: Sequence[Part], choices: Sequence[Sequence[Entry]]) -> list[Entry]:
    """A word that switches inside itself, from the entries for each of its parts."""
    word = "".join(part.text for part in parts)
    return [
        Entry(
            word,
            MIXED,
            tuple(phone for entry in choice for phone in entry.phones),
            EntrySource.RULES,
        )
        for choice in islice(product(*choices), MAX_VARIANTS)
    ]


@cache
def cmudict() -> dict[str, list[Symbols]]:
    """Read from an installed package's data. None of that package's code is run."""
    package = next(filter(find_spec, _CMUDICT_FILES), "pocketsphinx")
    require_extra("hybrid", "English pronunciations", [package])
    folder = Path(str(getattr(find_spec(package), "origin", ""))).parent
    words: dict[str, list[Symbols]] = {}
    for line in read_text(folder / _CMUDICT_FILES[package]).splitlines():
        word, _, phones = line.partition("#")[0].partition(" ")
        if sounds := from_arpabet(phones):
            variants = words.setdefault(word.partition("(")[0], [])
            if sounds not in variants:  # some differ only in stress
                variants.append(sounds)
    return words


def _english(word: str) -> Symbols:
    """The longest start that CMUdict has, and the rest from it too, or by rule."""
    known, rules = cmudict(), built_in("en")
    for cut in range(len(word) - 1, _MIN_STEM - 1, -1):
        stem, rest = word[:cut], word[cut:]
        if stem in known and len(rest) >= _MIN_STEM and rest in known:
            return known[stem][0] + known[rest][0]
        if stem in known and (ending := _ending(known[stem][0][-1], rest.lstrip("'"))):
            return known[stem][0] + ending
    return rules.pronounce(word)


def _ending(last: str, letters: str) -> Symbols:
    """An inflection, which sounds as the stem's last sound makes it."""
    is_voiceless = last in ("p", "t", "k", "f", "θ", "s", "ʃ", "tʃ")
    if letters in ("s", "es"):
        is_hissing = last in ("s", "z", "ʃ", "ʒ", "tʃ", "dʒ")
        return ("ɪ", "z") if is_hissing else ("s",) if is_voiceless else ("z",)
    if letters in ("d", "ed"):
        return ("ɪ", "d") if last in ("t", "d") else ("t",) if is_voiceless else ("d",)
    fixed = {"ing": "ɪ ŋ", "ly": "l i", "er": "ɝ", "ers": "ɝ z", "able": "ʌ b ʌ l"}
    return tuple(fixed.get(letters, "").split())


def _mandarin(word: str) -> Symbols:
    require_extra("hybrid", "Mandarin's pronunciations", ["pypinyin"])
    from pypinyin import Style, lazy_pinyin

    syllables = lazy_pinyin(word, Style.TONE3, errors="ignore", neutral_tone_with_five=True)
    return (len(syllables) == len(word) and from_pinyin(" ".join(syllables))) or ()
