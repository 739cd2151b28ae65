"""Parse languages as people and corpora write them: `zh,en`, `Spanish-English`, `es-MX`.

Every word must be accounted for, so a name neither loses a language nor gains one.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

import langcodes
import regex

from plait.errors import LanguageError
from plait.text.language_tags import is_code, is_subtag

# A list may be written as Python or JSON prints it.
_SEPARATOR = regex.compile(r"""['"]?[,;+/&|\[\]、] *['"]?|\s\p{Pd}\s""")
_FULL_WIDTH = regex.compile(r"\p{East_Asian_Width=Fullwidth}+")
_WORD = regex.compile(r"(?P<before>[\s\p{Pd}_()]*)(?P<word>[^\s\p{Pd}_()]+)")
_MAX_NAME_WORDS = 7
_MAX_PHRASE = 200  # characters


@dataclass(frozen=True)
class _NameWord:
    text: str
    is_hyphenated: bool  # to the word before it
    is_bracketed: bool


@dataclass(frozen=True)
class NameParser:
    names: Mapping[str, tuple[str, ...]]  # codes by lower-case name; these go before CLDR's names
    unclear: Mapping[str, str]  # names with several meanings, and what to write instead
    varieties: frozenset[str]  # such as `mexican`; countries' names need not be listed
    fillers: frozenset[str]  # words that say nothing of which language it is, such as `spoken`
    scripts: Mapping[str, str]  # the fillers that ask for a script, such as `roman`

    def tags(self, text: str) -> Iterator[str]:
        """Each language's code, followed by its script where one is named: `hi-Latn`."""
        text = _FULL_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        for phrase in _SEPARATOR.split(unicodedata.normalize("NFC", text)):
            if len(phrase := phrase.strip()) > _MAX_PHRASE:
                raise _unknown(f"{phrase[:20]}...")
            if phrase:
                yield from self.names.get(phrase.casefold()) or self._phrase(phrase)

    def _phrase(self, phrase: str) -> list[str]:
        matches = list(_WORD.finditer(phrase))
        words = [
            _NameWord(
                match["word"],
                is_hyphenated=bool(match["before"].strip(" ()")),
                is_bracketed=phrase.rfind("(", 0, match.end()) > phrase.rfind(")", 0, match.end()),
            )
            for match in matches
        ]
        # Most words of three letters are some language's code, such as the `new` of `New Spanish`.
        has_names = any(len(word.text) > 3 and _is_major(word.text) for word in words)
        codes: list[str] = []
        scripts: dict[int, str] = {}  # by the index of the code
        while words:
            first = words[0].text
            is_word = len(first) == 3 and (
                has_names or (len(matches) > 1 and first in self.fillers)
            )
            is_tag = is_code(first) and (_is_major(first) or not is_word)
            length, named = self._name(words, phrase, shortest=2 if is_tag else 1)
            if not length and is_tag:
                length, named = _tag_length(words), [first]
                subtags = (word.text.title() for word in words[1:length] if word.text.isalpha())
                scripts |= {len(codes): subtag for subtag in subtags if len(subtag) == 4}
            for name in self.scripts.keys() & (word.text.casefold() for word in words[:length]):
                follows = words[0].is_bracketed and not named
                scripts[len(codes) - follows] = self.scripts[name]
            if not length:
                raise _unknown(phrase)
            codes += [langcodes.get(code).language or code for code in named]
            del words[:length]
        if not codes:
            raise _unknown(phrase)
        # `Roman Urdu` names the script before its language, and `Urdu Roman` after.
        scripts = {min(index, len(codes) - 1): script for index, script in scripts.items()}
        return [f"{code}-{scripts[i]}" if i in scripts else code for i, code in enumerate(codes)]

    def _name(
        self, words: Sequence[_NameWord], phrase: str, shortest: int
    ) -> tuple[int, Sequence[str]]:
        """The number of words in the longest name or qualifier at the start, and its codes."""
        for length in range(min(len(words), _MAX_NAME_WORDS), shortest - 1, -1):
            name = " ".join(word.text for word in words[:length]).casefold()
            if name in self.unclear:
                raise LanguageError(f"{name!r} has several meanings; write {self.unclear[name]}")
            if name in self.names:
                return length, self.names[name]
            if all(is_code(word.text) and len(word.text) == 2 for word in words[:length]):
                continue
            code = _look_up("language", name, "en")
            if name in self.fillers:
                return length, []
            if self._is_qualifier(words, length, name, phrase, is_language=bool(code)):
                return length, []
            if (code := _look_up("language", name, "und") or code) and code != "und":
                return length, [code]
        return 0, []

    def _is_qualifier(
        self, words: Sequence[_NameWord], length: int, name: str, phrase: str, *, is_language: bool
    ) -> bool:
        """Whether `name` only says which variety of the language beside it is meant."""
        is_variety = name in self.varieties or bool(_look_up("territory", name, "en"))
        is_hyphenated = any(word.is_hyphenated for word in [words[0], *words[length : length + 1]])
        if words[0].is_bracketed:
            is_script = not is_variety and bool(_look_up("script", name, "en"))
            is_qualifier, is_unclear = is_variety or is_script, is_script and is_language
        elif is_language:  # `Irish-English` is a pair, but `Irish English` may be a dialect
            is_qualifier = False
            is_unclear = is_variety and len(words) > length and not words[length].is_hyphenated
        else:
            is_qualifier, is_unclear = is_variety, is_variety and is_hyphenated
        if is_unclear:
            raise LanguageError(
                f"{phrase!r} could be one language or two; give codes, such as es,en"
            )
        return is_qualifier


def _tag_length(words: Sequence[_NameWord]) -> int:
    """The number of words in the code at the start, with its script, region and variant."""
    code, *rest = words
    subtags = takewhile(
        lambda word: (
            word.is_hyphenated
            and not (len(word.text) > 3 and _is_major(word.text))  # `Thai` is also a script's code
            and is_subtag(code.text, word.text)
        ),
        rest,
    )
    return 1 + len(list(subtags))


def _is_major(word: str) -> bool:
    """Whether it is the English name, or the long code, of a language with a two-letter code."""
    code = word if is_code(word) else _look_up("language", word.casefold(), "en")
    return len(langcodes.get(code).prefer_macrolanguage().language or "") == 2 if code else False


def _look_up(category: str, name: str, language: str) -> str | None:
    """An exact match in CLDR's names. `langcodes.find` would also take any name's beginning."""
    codes = _names(category, language).get(name.replace("’", "'"))
    return str(codes[0].decode()) if codes else None


@cache
def _names(category: str, language: str) -> Any:
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename(f"trie/{language}/name_to_{category}.marisa"))


def _unknown(name: str) -> LanguageError:
    return LanguageError(f"unknown language {name.casefold()!r}; give a code such as zh, or a name")
