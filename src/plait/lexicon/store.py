"""A lexicon's file: a few lines that start with `#`, and then a table."""

from pathlib import Path

import regex

from plait.corpus.table import find_header, parse_rows, stream_lines
from plait.errors import FileError, LanguageError, UsageError
from plait.files import write_text
from plait.lexicon.entries import Entry, EntrySource, Lexicon, language_of, symbol_of
from plait.text.languages import find_language, language_codes
from plait.text.tokens import Tokenizer
from plait.types.spans import MIXED

VERSION = 1
_COLUMNS = ["word", "language", "phones", "source"]
# A spreadsheet adds quotation marks and separators to these lines.
_SETTING = regex.compile(r'(?im)^"?# *(plait lexicon|languages:|tokenizer:|merged:) *([^"\t;,\n]*)')
_MERGED = regex.compile(r"(?<=\w)=")  # after a phone's language, as `=` may be a phone too


def save(lexicon: Lexicon, path: Path) -> None:
    lines = [f"# plait lexicon {VERSION}", f"# languages: {' '.join(lexicon.languages)}"]
    # As code points, which no spreadsheet takes for quotation marks or formulas.
    letters = (f" U+{ord(letter):04X}" for letter in lexicon.tokenizer.letters)
    lines.append(f"# tokenizer: {lexicon.tokenizer.version}{''.join(letters)}")
    if lexicon.merged:
        lines.append(f"# merged: {' '.join(map('='.join, lexicon.merged))}")
    lines.append("\t".join(_COLUMNS))
    lines += [f"{e.word}\t{e.language}\t{' '.join(e.phones)}\t{e.source}" for e in lexicon.entries]
    write_text(path, "\n".join(lines) + "\n")


def save_kaldi(lexicon: Lexicon, path: Path) -> None:
    """Kaldi's `lexicon.txt`. Merged phones go by the name of the first."""
    names = {phone: group[0] for group in lexicon.merged for phone in group}
    lines = (" ".join([e.word, *(names.get(p, p) for p in e.phones)]) for e in lexicon.entries)
    write_text(path, "".join(f"{line}\n" for line in dict.fromkeys(lines)))


def load(path: Path) -> Lexicon:
    lines = list(stream_lines(path))
    settings = {name.lower(): text.strip() for name, text in _SETTING.findall("".join(lines))}
    if not (settings.get("plait lexicon", "").isdecimal() and settings.get("languages:")):
        raise FileError(f"{path}: not a lexicon from `plait lexicon build`")
    if int(settings["plait lexicon"]) > VERSION:
        raise FileError(f"{path}: made by a newer plait; upgrade plait to use it")
    if not (header := find_header(lines, _COLUMNS[:3])):
        raise FileError(f"{path}: found no header row with the columns {', '.join(_COLUMNS[:3])}")
    rows, entries = list(parse_rows(lines, header, path)), []
    languages = language_codes(settings["languages:"])
    column = header.names.index("word")
    tokenizer = _tokenizer(settings.get("tokenizer:", "1"), path)
    words = tokenizer.tokens_by_word(["".join(row[column : column + 1]) for _, row in rows])
    for (line, row), tokens in zip(rows, words, strict=True):
        try:
            entries.append(_entry("".join(tokens), header.cells(row), languages))
        except (ValueError, LanguageError) as error:
            raise FileError(f"{path}: line {line}: {error}") from error
    merged = tuple(tuple(_MERGED.split(group)) for group in settings.get("merged:", "").split())
    return Lexicon(languages, tuple(entries), merged, tokenizer)


def _tokenizer(setting: str, path: Path) -> Tokenizer:
    try:
        version, *points = setting.upper().split()
        letters = "".join(chr(int(point.removeprefix("U+"), 16)) for point in points)
        return Tokenizer(letters, int(version))
    except (ValueError, OverflowError, UsageError) as error:
        raise FileError(f"{path}: its `# tokenizer:` line is damaged") from error


def _entry(word: str, cells: dict[str, str], languages: tuple[str, ...]) -> Entry:
    phones, label = tuple(cells.get("phones", "").split()), cells.get("language", "").lower()
    if not (word and phones and all(symbol_of(p) and language_of(p) in languages for p in phones)):
        raise ValueError(f"it needs a word, and phones with a language, such as a_{languages[0]}")
    label = label if label == MIXED else find_language(label).code
    return Entry(
        word, label, phones, EntrySource(cells.get("source", "").lower() or EntrySource.USER)
    )
