"""The ARPA format. A comment above `\\data\\` keeps plait's languages and units."""

import gzip
import logging
import math
from array import array
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import TextIO

import numpy as np
import regex
from numpy.typing import NDArray

from plait.errors import FileError
from plait.files import replacing
from plait.lm.header import ModelHeader
from plait.lm.ngram import MISSING, NEVER, Level, Logs, NgramModel
from plait.lm.vocabulary import END, START, UNKNOWN, LmVocabulary, Scheme, Units

logger = logging.getLogger(__name__)

_COMMENT = "# plait "
_LN_10 = math.log(10)
_MAX_PREAMBLE = 1000  # lines
_NOT_ARPA = "not a language model: an ARPA file starts with \\data\\"
_ROWS = 200_000  # written at a time


def write_arpa(model: NgramModel, path: Path) -> None:
    words = np.array(model.vocabulary.tokens, object)
    firsts, others = "\t" + words, " " + words
    is_packed = path.suffix.lower() == ".gz"
    with (
        replacing(path) as raw,
        gzip.GzipFile("", "wb", 3, raw, mtime=0) if is_packed else nullcontext(raw) as file,
    ):
        sizes = "".join(f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(model.levels, 1))
        header = ModelHeader.of(model.vocabulary.scheme).model_dump_json(exclude_none=True)
        file.write(f"{_COMMENT}{header}\n\n\\data\\\n{sizes}".encode())
        for order, level in enumerate(model.levels, 1):
            file.write(f"\n\\{order}-grams:\n".encode())
            for first in range(0, len(level.keys), _ROWS):
                which = slice(first, first + _ROWS)
                rows = model.rows(order, which)
                columns = [*_decimals(level.log_probabilities[which]), firsts[rows[:, 0]]]
                columns += [others[column] for column in rows.T[1:]]
                if order < model.order:
                    columns += [np.array("\t", object), *_decimals(level.backoffs[which])]
                cells = np.stack(np.broadcast_arrays(*columns, np.array("\n", object)), axis=1)
                file.write("".join(cells.ravel().tolist()).encode())
        file.write(b"\n\\end\\\n")


def _decimals(scores: Logs) -> list[NDArray[np.object_]]:
    """Base-10 logarithms to six places, looked up in two parts: formatting each is far slower."""
    millionths = np.rint(scores.astype(np.float64) * (1e6 / _LN_10))
    millionths[millionths < -98.99e6] = -99e6  # exactly, as some tools look for it
    thousandths, rest = np.divmod(np.abs(millionths).astype(np.intp), 1000)
    heads, tails = _digit_tables()
    return [heads[(millionths < 0).astype(np.intp), thousandths], tails[rest]]


@cache
def _digit_tables() -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    heads = np.array([f"{n / 1000:.3f}" for n in range(99_001)], object)
    return np.stack([heads, "-" + heads]), np.array([f"{n:03}" for n in range(1000)], object)


class ArpaParser:
    def __init__(self, path: Path, file: TextIO) -> None:
        self._path = path
        self._number = 0  # of the line that was read last
        self._lines = self._filled_lines(file)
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

    def _filled_lines(self, file: TextIO) -> Iterator[str]:
        try:
            for self._number, line in enumerate(file, 1):
                if text := line.strip(" \t\n"):
                    yield text
        except EOFError:
            raise self._error("the gzip file ends too soon") from None
        except UnicodeDecodeError:
            raise self._error("not UTF-8 text, here or soon after", self._number + 1) from None
        raise self._error("the file ends too soon" if self._has_begun else _NOT_ARPA)

    def _advance(self) -> str:
        self._line = next(self._lines)
        return self._line

    def _error(self, cause: str, number: int = 0) -> FileError:
        return FileError(f"{self._path}: line {number or self._number or 1}: {cause}")

    def _preamble(self) -> Scheme | None:
        scheme = None
        while (line := self._advance()) != "\\data\\":
            if line.startswith(f"{_COMMENT}{{"):
                scheme = ModelHeader.parse(line.removeprefix(_COMMENT), self._path).scheme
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

    def _entries(self, order: int, size: int) -> Iterator[tuple[list[str], float, float]]:
        if self._line != f"\\{order}-grams:":
            raise self._error(f"expected \\{order}-grams:")
        count = 0
        while (line := next(self._lines))[0] != "\\":
            # Only these two separate: a word may hold another kind of space.
            fields = line.replace("\t", " ").split(" ")
            fields = list(filter(None, fields)) if "" in fields else fields
            extra = len(fields) - order - 1
            try:
                score, backoff = float(fields[0]), float(fields[-1]) if extra > 0 else 0.0
            except ValueError:
                score = backoff = math.nan
            if not (0 <= extra <= 1 and score <= 0 and backoff < 99):
                raise self._error(
                    f"expected a log probability of at most 0, {order} word{'s' * (order > 1)}, "
                    "and perhaps a back-off weight"
                )
            count += 1
            yield fields[1 : order + 1], score, backoff
        self._line = line
        if count != size:
            raise self._error(f"found {count} {order}-grams, and the header gives {size}")

    def _unigrams(self, size: int, scheme: Scheme | None) -> tuple[NgramModel, dict[str, int]]:
        entries: dict[str, tuple[float, float]] = {}
        for [word], score, backoff in self._entries(1, size):
            if word in entries:
                raise self._error(f"{word!r} is listed twice")
            entries[word] = score, backoff
        if missing := {START, END} - entries.keys():
            raise self._error(f"the 1-grams lack {min(missing)}")
        spelling = "<UNK>" if UNKNOWN not in entries and "<UNK>" in entries else UNKNOWN
        entries = {UNKNOWN: entries.pop(spelling, (-99, 0))} | entries
        if scheme is None:
            has_han_words = regex.search(r"\p{Han}{2}", " ".join(entries))
            scheme = Scheme(units=Units.WORDS if has_han_words else Units.HAN)
        vocabulary = LmVocabulary(scheme, entries)
        scores, backoffs = _natural(np.array([entries[token] for token in vocabulary.tokens]).T)
        numbers = {token: number for number, token in enumerate(vocabulary.tokens)}
        level = Level(np.arange(len(vocabulary)), scores, backoffs)
        return NgramModel(vocabulary, [level]), numbers | {spelling: numbers[UNKNOWN]}

    def _ngrams(self, below: NgramModel, order: int, size: int, numbers: dict[str, int]) -> Level:
        ids, values, lines = array("i"), array("f"), array("q")
        number_of = numbers.__getitem__
        for words, score, backoff in self._entries(order, size):
            try:
                ids.fromlist([*map(number_of, words)])
            except KeyError as error:
                raise self._error(f"{error} is not among the 1-grams") from None
            values.fromlist([score, backoff])
            lines.append(self._number)
        rows = np.array(ids, np.int32).reshape(-1, order)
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
        return Level(keys[ranks], *_natural(np.array(values).reshape(-1, 2)[ranks].T))


def _natural(logs: NDArray[np.floating]) -> Logs:
    return np.ascontiguousarray((logs * _LN_10).clip(min=NEVER), np.float32)
