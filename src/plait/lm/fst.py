"""Models as weighted transducers, by Kaldi's conventions. Weights are negative logarithms."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plait.errors import FileError, PlaitError, UsageError
from plait.files import write_bytes, write_text
from plait.lm.classes import ClassModel
from plait.lm.dual import SWITCH_ID, DualModel
from plait.lm.mixture import Mixture
from plait.lm.model import LanguageModel, Scores
from plait.lm.ngram import MISSING, Keys, NgramModel
from plait.lm.text import ranges
from plait.lm.vocabulary import END_ID, START_ID, LmVocabulary

MAX_ARCS = 30_000_000
# These two read a disambiguation symbol, and write nothing.
BACKOFF, SWITCH = -1, -2
_DISAMBIGUATION = {BACKOFF: "#0", SWITCH: "#sw"}


@dataclass(frozen=True)
class Arcs:
    sources: Keys
    targets: Keys
    labels: Keys  # into the vocabulary, or `BACKOFF` or `SWITCH`
    scores: Scores

    @classmethod
    def of(cls, sources: ArrayLike, targets: ArrayLike, labels: ArrayLike, scores: Any) -> "Arcs":
        return cls(*np.broadcast_arrays(sources, targets, labels, scores))

    @classmethod
    def joined(cls, groups: Sequence["Arcs"]) -> "Arcs":
        return cls(
            *map(np.concatenate, zip(*(vars(arcs).values() for arcs in groups), strict=True))
        )

    def __getitem__(self, which: Any) -> "Arcs":
        return Arcs(*(column[which] for column in vars(self).values()))


@dataclass(frozen=True)
class LmFst:
    """The grammar transducer G. It equals the model if `#0` arcs are taken as failure arcs."""

    vocabulary: LmVocabulary
    start: int
    arcs: Arcs
    finals: Scores  # [states]

    @property
    def symbols(self) -> list[str]:
        return ["<eps>", *self.vocabulary.tokens, *_DISAMBIGUATION.values()]

    def lines(self) -> Iterator[str]:
        """OpenFst's text form, with numbers for symbols. The start state comes first."""
        arcs, size = self.arcs, len(self.vocabulary)
        inputs = np.where(arcs.labels < 0, size - arcs.labels, arcs.labels + 1)
        order = np.lexsort([inputs, arcs.sources, arcs.sources != self.start])
        columns = (arcs.sources, arcs.targets, inputs, (arcs.labels + 1).clip(min=0), -arcs.scores)
        for block in np.array_split(order, len(order) // 100_000 + 1):
            rows = zip(*(column[block].tolist() for column in columns), strict=True)
            yield "".join("{} {} {} {} {:.6f}\n".format(*row) for row in rows)
        for state in np.flatnonzero(np.isfinite(self.finals)).tolist():
            yield f"{state} {-self.finals[state]:.6f}\n"


def to_fst(model: LanguageModel[Any]) -> LmFst:
    match model:
        case NgramModel():
            return _BackoffStates(model).fst()
        case Mixture():
            return _BackoffStates(model.merged()).fst()
        case ClassModel():
            return _class_fst(model)
        case DualModel():
            return _dual_fst(model)
    raise UsageError("a neural model has no finite set of states, so it cannot be an FST")


def search_plan(
    model: LanguageModel[Any], fallback: LanguageModel[Any] | None
) -> tuple[list[LanguageModel[Any]], LanguageModel[Any] | None]:
    """The models to search with, and the one that rescores their hypotheses, if any is needed.

    A model that is an FST is searched whole. Of any other, each part that is an FST is searched:
    the combined system of Garg et al. A neural model alone rescores `fallback`.
    """
    parts = list(_finite_parts(model)) or list(_finite_parts(fallback) if fallback else ())
    if not parts:
        raise UsageError("a neural model only rescores; mix it with an n-gram model first")
    return parts, None if _is_finite(model) else model


def _is_finite(model: LanguageModel[Any]) -> bool:
    if isinstance(model, Mixture):  # of n-gram models, which merge
        parts = model.components
        return all(isinstance(part, NgramModel | Mixture) and _is_finite(part) for part in parts)
    return isinstance(model, NgramModel | ClassModel | DualModel)


def _finite_parts(model: LanguageModel[Any]) -> Iterator[LanguageModel[Any]]:
    if _is_finite(model):
        yield model
    elif isinstance(model, Mixture):
        for component in model.components:
            yield from _finite_parts(component)


def symbols_path(path: Path) -> Path:
    return path.with_name(f"{path.name.partition('.')[0]}.words.txt")


def write_fst(fst: LmFst, path: Path) -> None:
    """Binary if it is named `.fst`, and else text. The symbol table goes beside it."""
    text = "".join(fst.lines())
    write_text(symbols_path(path), "".join(f"{s} {n}\n" for n, s in enumerate(fst.symbols)))
    if path.suffix.lower() != ".fst":
        return write_text(path, text)
    import kaldifst

    with tempfile.TemporaryDirectory() as folder:
        # OpenFst takes some file names for commands, so it never sees the user's.
        draft = Path(folder, "G.fst")
        if not kaldifst.compile(text, keep_state_numbering=True).write(str(draft)):
            raise FileError(f"{path}: cannot write: the temporary folder is full")
        return write_bytes(path, draft.read_bytes())


class _BackoffStates:
    """A state for the empty history, and one for each n-gram that is a context."""

    def __init__(self, model: NgramModel) -> None:
        _check_size(sum(len(level.keys) for level in model.levels))
        self._model = model
        self._states = [np.zeros(1, np.int64)]  # by length of history, then by index in its level
        count = 1
        for order, level in enumerate(model.levels[:-1], 1):
            is_state = level.backoffs != 0
            is_state[model.contexts(order + 1)] = True
            is_state &= level.keys % len(model.vocabulary) != END_ID
            self._states.append(np.where(is_state, count + np.cumsum(is_state) - 1, MISSING))
            count += int(is_state.sum())
        self.count = count

    def states(self, rows: np.ndarray) -> Keys:
        """The state of each row's longest suffix that has one."""
        states = np.zeros(len(rows), np.int64)
        for length in range(1, min(rows.shape[1], self._model.order - 1) + 1):
            suffix_states = np.append(self._states[length], MISSING)[
                self._model.find(rows[:, -length:])
            ]
            states = np.where(suffix_states == MISSING, states, suffix_states)
        return states

    def fst(self) -> LmFst:
        model, groups, finals = self._model, [], np.zeros(self.count)
        finals[0] = model.levels[0].log_probabilities[END_ID]
        for order, level in enumerate(model.levels, 1):
            rows, sources = model.rows(order), self._states[order - 1][model.contexts(order)]
            arcs = Arcs.of(sources, self.states(rows), rows[:, -1], level.log_probabilities)
            groups.append(arcs[(rows[:, -1] > END_ID) & (sources != MISSING)])
            if order < model.order:
                is_state = self._states[order] != MISSING
                histories, rows = self._states[order][is_state], rows[is_state]
                lower = self.states(rows[:, 1:])
                groups.append(Arcs.of(histories, lower, BACKOFF, level.backoffs[is_state]))
                finals[histories] = model.score_rows(np.insert(rows, order, END_ID, axis=1))
        start = self.states(np.array([[START_ID]])).item()
        return LmFst(model.vocabulary, start, Arcs.joined(groups), finals)


def _class_fst(model: ClassModel) -> LmFst:
    """An arc for each member of a class, where the classes' FST has one for the class."""
    fst = _BackoffStates(model.ngram).fst()
    is_word = fst.arcs.labels != BACKOFF
    arcs, sizes = fst.arcs[is_word], np.bincount(model.classes)
    _check_size(sizes[arcs.labels].sum())
    members = ranges((np.cumsum(sizes) - sizes)[arcs.labels], sizes[arcs.labels])
    words = np.argsort(model.classes, kind="stable")[members]
    arcs = arcs[np.repeat(np.arange(len(arcs.labels)), sizes[arcs.labels])]
    arcs = replace(arcs, labels=words, scores=arcs.scores + model.memberships[words])
    everything = Arcs.joined([arcs, fst.arcs[~is_word]])
    return replace(fst, vocabulary=model.vocabulary, arcs=everything)


def _dual_fst(model: DualModel) -> LmFst:
    """State 0 is the start, and 1 and 2 follow a switch to each half.

    Those list every word and never back off, or the paths that the model forbids would return.
    """
    groups, finals = [], [np.full(3, -np.inf)]
    opening, first_state, first_word = np.log(model.distribution(model.start())[2:]), 3, 2
    for side, half in enumerate(model.halves):
        states = _BackoffStates(half)
        fst, local = states.fst(), np.arange(SWITCH_ID + 1, len(half.vocabulary))
        words, arcs = local - local[0] + first_word, fst.arcs
        is_switch = arcs.labels == SWITCH_ID
        labels = np.where(arcs.labels == BACKOFF, BACKOFF, arcs.labels - local[0] + first_word)
        targets = np.where(is_switch, 2 - side, arcs.targets + first_state)
        labels = np.where(is_switch, SWITCH, labels)
        groups.append(Arcs(arcs.sources + first_state, targets, labels, arcs.scores))
        entries = (
            (0, START_ID, opening[words - 2]),
            (1 + side, SWITCH_ID, np.log(model.entry(side))),
        )
        for source, before, scores in entries:
            targets = states.states(np.column_stack([np.full(len(local), before), local]))
            groups.append(Arcs.of(source, targets + first_state, words, scores))
        finals.append(fst.finals)
        first_state, first_word = first_state + states.count, first_word + len(local)
    return LmFst(model.vocabulary, 0, Arcs.joined(groups), np.concatenate(finals))


def _check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise PlaitError(
            f"the FST would have {arcs:,} arcs, and the limit is {MAX_ARCS:,}; train with --prune"
        )
