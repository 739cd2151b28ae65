"""Users' lists of words and pronunciations: CMUdict's form, CC-CEDICT, a table, or words alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

from plait.corpus.table import (
    Header,
    declared_separator,
    find_header,
    first_rows,
    parse_rows,
    stream_lines,
)
from plait.errors import FileError, LanguageError
from plait.lexicon.entries import Phones, Symbols, language_of, symbol_of, tagged
from plait.lexicon.notations import from_arpabet, from_ipa, from_pinyin
from plait.lexicon.words import Spelling, spelling_of
from plait.text.cedict import parse_cedict
from plait.text.languages import CMUDICT, PINYIN, find_language
from plait.text.tokens import MODEL_TOKENIZER, Tokenizer
from plait.types.spacing import join_words
from plait.types.spans import MIXED, Part

MAX_WORD = 100  # characters
_ALIASES = {
    "word": ["word", "words", "name", "term", "spelling"],
    "language": ["language", "lang"],
    "phones": ["phones", "pronunciation", "pron", "ipa", "pinyin", "arpabet"],
}
_SPACED = regex.compile(r"(\S+)\s+(?:[\d.]+\s+)?([^#]+).*")  # Kaldi's may hold a probability
_JOINT = "\ua7f7"  # a rare letter, which stands for `|` while the word is normalised
_VARIANT = regex.compile(r"\(\d+\)$")


@dataclass(frozen=True, slots=True)
class DictionaryEntry:
    spelling: Spelling
    phones: Phones  # none, if it is left to plait


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    word: str
    phones: str = ""
    language: str = ""
    fault: str = ""  # why the line could not be parsed


def read_listed(
    path: Path,
    languages: tuple[str, ...],
    language: str | None = None,
    *,
    is_strict: bool,
    tokenizer: Tokenizer = MODEL_TOKENIZER,
) -> tuple[list[DictionaryEntry], list[str]]:
    """Return the entries, and the fault of each skipped row. If strict, a fault is an error."""
    rows, listed, faults = list(_rows(path)), [], []
    words = tokenizer.tokens_by_word(
        [_VARIANT.sub("", row.word).replace("|", _JOINT) for row in rows]
    )
    for row, tokens in zip(rows, words, strict=True):
        try:
            listed += _listed(row, join_words(tokens).split(), languages, language)
        except (ValueError, LanguageError) as error:
            faults.append(f"{path}: line {row.line}: {error}")
    if (faults and is_strict) or len(faults) > len(rows) / 2:
        raise FileError("\n".join(faults[:10]))
    if not listed:
        raise FileError(f"{path}: has no words")
    return listed, faults


def _rows(path: Path) -> Iterator[_Row]:
    written = list(stream_lines(path))
    header, declared = find_header(written, ["word"], _ALIASES), declared_separator(written)
    first = 1 if declared else 0
    # A list may well hold the word `name`, but in its first line only as a heading.
    if header and (
        len(set(header.names) & _ALIASES.keys()) > 1
        or not "".join(written[first : header.index]).strip()
    ):
        yield from (_table_row(header, *row) for row in parse_rows(written, header, path))
        return
    numbered = enumerate(map(str.strip, written[first:]), first + 1)
    lines = [(n, line) for n, line in numbered if line and not line.startswith(("#", ";;;"))]
    kinds = Counter(_kind(line) for _, line in lines[:: len(lines) // 1000 + 1])
    kind = declared or next((name for name, _ in kinds.most_common() if name), "")
    for number, line in lines:
        if kind == "cedict" and (entry := parse_cedict(line)):
            yield _Row(number, entry.simplified, entry.pinyin)
        elif kind == "cedict" and "[" in line:
            yield _Row(number, "", fault="not a CC-CEDICT entry")
        elif kind == "spaced" and _kind(line) and (match := _SPACED.fullmatch(line)):
            yield _Row(number, match[1], match[2])
        elif len(kind) == 1 and (cells := first_rows([line], kind, 1)):
            word, *rest = cells[0]
            codes = [cell for cell in rest[:1] if len(rest) > 1 and not cell[:1].isdigit()]
            if any(cells[0]):
                yield _Row(number, word, rest[-1] if rest else "", *codes)
        else:
            yield _Row(number, line)


def _table_row(header: Header, line: int, row: list[str]) -> _Row:
    try:
        cells = header.cells(row)
    except ValueError as error:
        return _Row(line, "", fault=str(error))
    return _Row(line, *(cells.get(name, "") for name in ("word", "phones", "language")))


def _kind(line: str) -> str:
    """What parts the word from its sounds. A name of several words has none."""
    if parse_cedict(line):
        return "cedict"
    if separator := next((part for part in "\t;," if part in line[1:]), None):
        return separator
    sounds = line.partition("#")[0].split()[1:]
    is_short = len(sounds) > 1 and sum(_is_symbol(part) for part in sounds) > len(sounds) / 2
    is_marked = any(regex.fullmatch(r"(?:[a-zü:]+[1-5])+|[A-Z]{2}[0-2]|/.*", s) for s in sounds)
    return "spaced" if is_short or is_marked else ""


def _is_symbol(text: str) -> bool:
    return len(text) == 1 or (len(text) == 2 and not text.istitle())


def _listed(
    row: _Row, words: list[str], languages: tuple[str, ...], language: str | None
) -> list[DictionaryEntry]:
    """A name of several words gives each of them, or one word if it has a pronunciation."""
    if row.fault:
        raise ValueError(row.fault)
    if not words or len(row.word) > MAX_WORD:
        raise ValueError(f"{row.word[:MAX_WORD]!r} is no word")
    names = [name for name in row.language.split("|") if name.strip().lower() not in ("", MIXED)]
    codes = [find_language(name).code for name in names] or [language or ""]
    if foreign := [code for code in codes if code and code not in languages]:
        raise ValueError(f"{foreign[0]} is not among the languages, {', '.join(languages)}")
    if row.phones and len(words) > 1:
        if " " in row.word:
            raise ValueError(f"give each word of {row.word!r} a row, with its own pronunciation")
        words = ["".join(words)]
    listed = []
    for word in words:
        if len(pieces := word.split(_JOINT)) > 1:
            if len(pieces) != len(codes) or not all(pieces):
                raise ValueError(f"{row.word} needs a language for each part, as in es|qu")
            spelling = tuple(Part(*pair) for pair in zip(pieces, codes, strict=True))
        else:
            spelling = spelling_of(word, codes[0], languages)
        if any(part.language not in languages for part in spelling):
            raise ValueError(f"{row.word} is not in the script of {', '.join(languages)}")
        listed.append(DictionaryEntry(spelling, _phones(row.phones, spelling, languages)))
    return listed


def _phones(text: str, spelling: Spelling, languages: tuple[str, ...]) -> Phones:
    if not (symbols := text.split()):
        return ()
    if all(symbol_of(symbol) and language_of(symbol) in languages for symbol in symbols):
        return tuple(symbols)
    if len(pieces := text.split("|")) != len(spelling):
        raise ValueError("a word of several languages needs a | between the sounds of each")
    phones: Phones = ()
    for piece, part in zip(map(str.strip, pieces), spelling, strict=True):
        if not (sounds := _sounds(piece, find_language(part.language).pronunciation)):
            raise ValueError(f"{text!r} is not in ARPAbet for English, pinyin for Mandarin, or IPA")
        phones += tagged(sounds, part.language)
    return phones


def _sounds(text: str, source: str) -> Symbols | None:
    """A language that is pronounced by its letters takes any symbols."""
    if not source:
        return tuple(text.lower().split() if " " in text else text.lower())
    read = {CMUDICT: from_arpabet, PINYIN: from_pinyin}.get(source)
    if not read or text.startswith(("/", "[")):
        return from_ipa(text.lower())
    return read(text) or (None if text.isascii() else from_ipa(text))
