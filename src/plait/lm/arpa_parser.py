"""Read the ARPA format, a block of lines at a time, as a loop over lines is far slower."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO, cast

import numpy as np
import regex
from numpy.typing import NDArray

from plait.errors import FileError
from plait.lm.arpa import COMMENT, LN_10
from plait.lm.header import ModelHeader
from plait.lm.ngram import MISSING, NEVER, Level, Logs, NgramModel
from plait.lm.vocabulary import END, START, UNKNOWN, LmVocabulary, Scheme, Units

logger = logging.getLogger(__name__)

Fields = NDArray[np.object_]  # of bytes
Indices = NDArray[np.intp]

_BLOCK = 1 << 17  # characters; the fields of a larger one do not stay in the processor's cache
_MAX_PREAMBLE = 1000  # lines
_NOT_ARPA = "not a language model: an ARPA file starts with \\data\\"
# Only these separate fields: a word may hold another kind of space.
_SEPARATORS = bytes.maketrans(b"\t\n", b"  ")


@dataclass(frozen=True)
class _Lines:
    """Lines that are not empty, cut into fields."""

    fields: Fields
    firsts: Indices  # where each line starts in `fields`
    sizes: Indices
    numbers: Indices  # in the file
    is_heading: NDArray[np.bool_]

    @classmethod
    def of(cls, block: bytes, first_number: int) -> Self:
        """The block ends with a line break."""
        spaced, codes = block.translate(_SEPARATORS), np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(np.frombuffer(spaced, np.uint8) == ord(" "))
        starts, is_last = np.append(0, ends[:-1] + 1), codes[ends] == ord("\n")
        filled = np.flatnonzero(starts < ends)
        fields = np.fromiter(spaced.split(b" "), object, len(ends))[filled]
        numbers = first_number + (np.cumsum(is_last) - is_last)[filled]
        firsts = np.flatnonzero(np.diff(numbers, prepend=0))
        sizes = np.diff(firsts, append=len(fields))
        initials = codes[starts[filled[firsts]]]
        return cls(fields, firsts, sizes, numbers[firsts], initials == ord("\\"))

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, rows: slice) -> "_Lines":
        columns = self.firsts[rows], self.sizes[rows], self.numbers[rows], self.is_heading[rows]
        return _Lines(self.fields, *columns)


class _Entries(NamedTuple):
    words: Fields  # [entries, order]
    logs: NDArray[np.float64]  # [entries, 2]: the probability and the back-off weight
    lines: Indices


class ArpaParser:
    def __init__(self, path: Path, file: TextIO) -> None:
        self._path = path
        self._number = 0  # of the line that was read last
        self._blocks = self._read_blocks(file)
        self._pending = _Lines.of(b"\n", 1)
        self._line = ""  # the last that was not empty
        self._has_begun = False

    def parse(self) -> NgramModel:
        scheme, sizes = self._preamble(), self._sizes()
        model, numbers = self._unigrams(sizes[0], scheme)
        for order, size in enumerate(sizes[1:], 2):
            level = self._ngrams(model, order, size, numbers)
            model = NgramModel(model.vocabulary, [*model.levels, level])
        if self._line != "\\end\\":
            raise self._error("expected \\end\\")
        return model

    def _read_blocks(self, file: TextIO) -> Iterator[_Lines]:
        # Bad bytes are let through, so that the error can name their line.
        cast(TextIOWrapper, file).reconfigure(errors="surrogateescape")
        count = 0
        try:
            while text := file.read(_BLOCK) + file.readline():
                block = text.encode().removesuffix(b"\n") + b"\n"
                yield _Lines.of(block, count + 1)
                count += block.count(b"\n")
        except EOFError:
            raise self._error("the gzip file ends too soon") from None
        except UnicodeEncodeError as error:
            number = count + text.count("\n", 0, error.start) + 1
            raise self._error("not UTF-8 text", number) from None
        raise self._error("the file ends too soon" if self._has_begun else _NOT_ARPA, count)

    def _peek(self) -> _Lines:
        while not self._pending:
            self._pending = next(self._blocks)
        return self._pending

    def _take(self, count: int) -> _Lines:
        lines, self._pending = self._peek()[:count], self._pending[count:]
        self._number = int(lines.numbers[-1])
        return lines

    def _advance(self) -> str:
        line = self._take(1)
        self._line = b" ".join(line.fields[line.firsts[0] :][: line.sizes[0]]).decode()
        return self._line

    def _error(self, cause: str, number: int = 0) -> FileError:
        return FileError(f"{self._path}: line {number or self._number or 1}: {cause}")

    def _preamble(self) -> Scheme | None:
        scheme = None
        while (line := self._advance()) != "\\data\\":
            if line.startswith(f"{COMMENT}{{"):
                scheme = ModelHeader.parse(line.removeprefix(COMMENT), self._path).scheme
            if self._number > _MAX_PREAMBLE:
                raise self._error(_NOT_ARPA)
        self._has_begun = True
        return scheme

    def _sizes(self) -> list[int]:
        sizes: list[int] = []
        while self._advance():
            match = regex.fullmatch(rf"ngram\s+{len(sizes) + 1}\s*=\s*([0-9]{{1,12}})", self._line)
            if not match:
                break
            sizes.append(int(match[1]))
        if not sizes or not self._line.startswith("\\"):
            raise self._error(f"expected `ngram {len(sizes) + 1}=` and a count")
        return sizes

    def _entries(self, order: int, size: int) -> Iterator[_Entries]:
        if self._line != f"\\{order}-grams:":
            raise self._error(f"expected \\{order}-grams:")
        count = 0
        while before_heading := int(np.append(self._peek().is_heading, True).argmax()):
            yield self._checked(self._take(before_heading), order)
            count += before_heading
        self._advance()
        if count != size:
            raise self._error(f"found {count} {order}-grams, and the header gives {size}")

    def _checked(self, lines: _Lines, order: int) -> _Entries:
        extra, logs = lines.sizes - order - 1, np.zeros((len(lines), 2))
        logs[:, 0] = _floats(lines.fields[lines.firsts])
        logs[extra == 1, 1] = _floats(lines.fields[lines.firsts[extra == 1] + order + 1])
        is_valid = (extra >= 0) & (extra <= 1) & (logs[:, 0] <= 0) & (logs[:, 1] < 99)
        for number in lines.numbers[~is_valid][:1]:
            raise self._error(
                f"expected a log probability of at most 0, {order} word{'s' * (order > 1)}, "
                "and perhaps a back-off weight",
                number,
            )
        words = lines.fields[lines.firsts[:, None] + np.arange(1, order + 1)]
        return _Entries(words, logs, lines.numbers)

    def _unigrams(self, size: int, scheme: Scheme | None) -> tuple[NgramModel, dict[bytes, int]]:
        entries: dict[str, list[float]] = {}
        for words, logs, lines in self._entries(1, size):
            decoded = map(bytes.decode, words[:, 0])
            for word, values, line in zip(decoded, logs.tolist(), lines, strict=True):
                if word in entries:
                    raise self._error(f"{word!r} is listed twice", line)
                entries[word] = values
        if missing := {START, END} - entries.keys():
            raise self._error(f"the 1-grams lack {min(missing)}")
        spelling = "<UNK>" if UNKNOWN not in entries and "<UNK>" in entries else UNKNOWN
        entries = {UNKNOWN: entries.pop(spelling, [-99, 0])} | entries
        if scheme is None:
            has_han_words = regex.search(r"\p{Han}{2}", " ".join(entries))
            scheme = Scheme(units=Units.WORDS if has_han_words else Units.HAN)
        vocabulary = LmVocabulary(scheme, entries)
        scores, backoffs = _natural(np.array([entries[token] for token in vocabulary.tokens]).T)
        numbers = {token.encode(): number for number, token in enumerate(vocabulary.tokens)}
        level = Level(np.arange(len(vocabulary)), scores, backoffs)
        numbers[spelling.encode()] = numbers[UNKNOWN.encode()]
        return NgramModel(vocabulary, [level]), numbers

    def _ngrams(self, below: NgramModel, order: int, size: int, numbers: dict[bytes, int]) -> Level:
        none = np.zeros((0, order), np.int32), np.zeros((0, 2), np.float32), np.zeros(0, np.intp)
        parts: list[tuple[NDArray[Any], ...]] = [none]
        for words, logs, lines in self._entries(order, size):
            found = map(numbers.get, words.ravel().tolist(), repeat(MISSING))
            ids = np.fromiter(found, np.int32, words.size).reshape(words.shape)
            for index in np.flatnonzero(ids == MISSING)[:1]:
                cause = f"{words.flat[index].decode()!r} is not among the 1-grams"
                raise self._error(cause, lines[index // order])
            parts.append((ids, logs.astype(np.float32), lines))
        rows, values, lines = map(np.concatenate, zip(*parts, strict=True))
        del parts
        contexts = below.find(rows[:, :-1])
        keys = contexts * len(below.vocabulary) + rows[:, -1]
        # Those without a context have negative keys, and so come first.
        orphans = np.flatnonzero(contexts == MISSING)
        ranks = np.argsort(keys, kind="stable")[len(orphans) :]
        if len(orphans):  # pruning can leave them, and Kaldi too skips them
            logger.warning(
                "%s: line %d: skipped a %d-gram whose context is not among the %d-grams%s",
                *(self._path, lines[orphans[0]], order, order - 1),
                f", and {len(orphans) - 1} more like it" * (len(orphans) > 1),
            )
        for index in ranks[1:][np.diff(keys[ranks]) == 0][:1]:
            raise self._error(f"this {order}-gram is listed twice", lines[index])
        return Level(keys[ranks], *_natural(values[ranks].T))


def _floats(fields: Fields) -> NDArray[np.float64] | float:
    """A field that is no number gives NaN, which is looked for by halving."""
    try:
        return fields.astype(np.float64)
    except ValueError:
        halves = np.array_split(fields, 2)
        return math.nan if len(fields) == 1 else np.hstack([*map(_floats, halves)])


def _natural(logs: NDArray[np.floating]) -> Logs:
    return np.ascontiguousarray((logs * LN_10).clip(min=NEVER), np.float32)
