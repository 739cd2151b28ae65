"""Utterances as one array of token ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plait.lm.vocabulary import END_ID, NO_LANGUAGE, START_ID, UNKNOWN, Ids, LmVocabulary

_HELD_OUT_BLOCKS = 100


@dataclass(frozen=True)
class Text:
    vocabulary: LmVocabulary
    ids: Ids  # each utterance between `<s>` and `</s>`

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.ids == START_ID)

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        """In tokens, without the two markers."""
        return np.diff(self.starts, append=len(self.ids)) - 2

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.ids, minlength=len(self.vocabulary))

    @property
    def labels(self) -> Ids:
        return self.vocabulary.labels[self.ids]

    @property
    def is_after_switch(self) -> NDArray[np.bool_]:
        labels = self.labels
        before = np.roll(labels, 1)
        return np.asarray((labels != before) & (np.minimum(labels, before) != NO_LANGUAGE))

    @property
    def is_mixed(self) -> NDArray[np.bool_]:
        """For each utterance."""
        return np.logical_or.reduceat(self.is_after_switch, self.starts)

    def ids_in(self, vocabulary: LmVocabulary) -> Ids:
        if vocabulary is self.vocabulary:
            return self.ids
        return vocabulary.indices(self.vocabulary)[self.ids]

    def over(self, vocabulary: LmVocabulary) -> "Text":
        return Text(vocabulary, self.ids_in(vocabulary))

    def closed(self, words: Iterable[str], *, split_unknown: bool = False) -> "Text":
        """Over these words alone, with one unknown token or one for each language."""
        scheme = self.vocabulary.scheme
        unknowns = scheme.unknowns if split_unknown else [UNKNOWN]
        return self.over(LmVocabulary(scheme, [*unknowns, *words]))

    def select(self, is_kept: NDArray[np.bool_]) -> "Text":
        return Text(self.vocabulary, self.ids[np.repeat(is_kept, self.lengths + 2)])

    def split(self) -> tuple["Text", "Text"]:
        """Nine tenths and a tenth. Neighbours share a topic, so they are held out in blocks."""
        count = len(self.starts)
        blocks = np.arange(count)[::-1] * min(count, _HELD_OUT_BLOCKS) // count
        return self.select(blocks % 10 != 0), self.select(blocks % 10 == 0)

    def utterances(self) -> Iterator[Ids]:
        """Without the markers."""
        for start, length in zip(self.starts.tolist(), self.lengths.tolist(), strict=True):
            yield self.ids[start + 1 : start + 1 + length]


def with_markers(ids: Ids, offsets: NDArray[np.intp]) -> Ids:
    """Lay out utterances, which start at `offsets`, as `Text` holds them."""
    markers = np.tile(np.array([START_ID, END_ID], np.int32), len(offsets) - 1)
    return np.insert(ids, np.repeat(offsets, 2)[1:-1], markers)


def ranges(starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> NDArray[np.intp]:
    """Many `arange`s, end to end."""
    return np.asarray(np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum()))
