"""Word-level language identification: a Viterbi search over scripts and spellings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from plait.switching import best_path, best_paths
from plait.text.languages import UNDETERMINED
from plait.text.scripts import script_runs
from plait.text.spelling import spelling
from plait.text.tokens import spelling_tokens
from plait.text.words import ends_clause, ends_sentence
from plait.types.spans import MIXED, Part

# All in nats.
_SWITCH_COST = 2.3
_SWITCH_COST_AT_PUNCTUATION = 1.0
MAX_SPELLING_EVIDENCE = 8.0

_CACHED_WORDS = 100_000


@dataclass(frozen=True, slots=True)
class Tag:
    language: str
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Potentials:
    """A tagger's emission and transition scores for a list of words, in the log domain."""

    labels: tuple[str, ...]
    # As [tokens, labels], given utterances as indices into the list, and where each starts.
    scores: Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.float64]]
    transitions: NDArray[np.float64]  # [labels, labels]


class Tagger(Protocol):
    @property
    def languages(self) -> tuple[str, ...]: ...

    def potentials(self, words: Sequence[str]) -> Potentials: ...

    def tag(self, word: str, label: str) -> Tag:
        """Turn the best label into a tag, taking the word's scripts into account."""


@dataclass(frozen=True)
class SpellingTagger:
    """`tag_words` as a `Tagger`, for text without punctuation."""

    languages: tuple[str, ...]

    def potentials(self, words: Sequence[str]) -> Potentials:
        labels = self.languages or (UNDETERMINED,)
        odds = [spelling_odds(word, self.languages) or (0.0,) for word in words]
        scores = np.array(odds).reshape(len(words), len(labels))
        return Potentials(
            labels, lambda ids, _: scores[ids], _SWITCH_COST * (np.eye(len(labels)) - 1)
        )

    def tag(self, word: str, label: str) -> Tag:
        return by_script(word, label, self.languages)


def best_labels(
    potentials: Potentials,
    ids: NDArray[np.intp],
    offsets: NDArray[np.intp],
    evidence: NDArray[np.float64] | float = 0.0,
) -> NDArray[np.intp]:
    """Label many utterances at once. `ids` holds their words, and `offsets` where each starts."""
    return best_paths(potentials.scores(ids, offsets) + evidence, offsets, potentials.transitions)


def tag_with(
    tagger: Tagger, words: Sequence[str], evidence: Sequence[Mapping[str, float]] = ()
) -> list[Tag]:
    """Tag the words of one utterance. `evidence` adds log odds to each word."""
    potentials = tagger.potentials(words)
    odds = np.array([[row.get(label, 0.0) for label in potentials.labels] for row in evidence])
    ids, offsets = np.arange(len(words)), np.array([0, len(words)])
    best = best_labels(potentials, ids, offsets, odds if evidence else 0.0)
    return [tagger.tag(word, potentials.labels[i]) for word, i in zip(words, best, strict=True)]


def tag_words(
    words: Sequence[str],
    languages: tuple[str, ...],
    evidence: Sequence[Mapping[str, float]] | None = None,
) -> list[Tag]:
    """Tag the words of one utterance. `evidence` adds log odds to each word, from its sound.

    Numbers follow their neighbours. A word in a script that none of `languages` uses is `und`.
    """
    if not words or not languages:
        return [Tag(UNDETERMINED)] * len(words)
    scores = np.array([spelling_odds(word, languages) for word in words])
    if evidence is not None:
        scores += [[odds.get(code, 0.0) for code in languages] for odds in evidence]
    path = best_path(scores, [*map(_switch_cost_after, ["", *words[:-1]])])
    return [by_script(w, languages[best], languages) for w, best in zip(words, path, strict=True)]


@lru_cache(_CACHED_WORDS)
def _switch_cost_after(word: str) -> float:
    return _SWITCH_COST_AT_PUNCTUATION if ends_clause(word) or ends_sentence(word) else _SWITCH_COST


@lru_cache(_CACHED_WORDS)
def spelling_odds(word: str, languages: tuple[str, ...]) -> tuple[float, ...]:
    """The log odds of each language against the best. The ending decides for a mixed word."""
    runs = script_runs(word, languages)
    text, writers = runs[-1] if runs else ("", ())
    if len(writers) < 2:
        return tuple(0.0 if not writers or code in writers else -np.inf for code in languages)
    tokens = [token for token in spelling_tokens(text) if not token.isdigit()]
    fit = {code: sum(map(spelling(code).log_probability, tokens)) for code in writers}
    best = max(fit.values())
    return tuple(
        max(fit[code] - best, -MAX_SPELLING_EVIDENCE) if code in fit else -np.inf
        for code in languages
    )


def fits(word: str, languages: tuple[str, ...]) -> list[bool]:
    """Whether its script allows each language."""
    return [odds > -np.inf for odds in spelling_odds(word, languages)]


@lru_cache(_CACHED_WORDS)
def by_script(word: str, chosen: str, languages: tuple[str, ...]) -> Tag:
    parts = tuple(
        Part(text, chosen if chosen in writers else next(iter(writers), UNDETERMINED))
        for text, writers in script_runs(word, languages)
    )
    if len(parts) > 1:
        return Tag(MIXED, parts)
    return Tag(parts[0].language if parts else chosen)
