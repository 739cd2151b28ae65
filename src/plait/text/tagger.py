"""Give each word a language, from its script, its spelling and its neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from plait.switching import best_path
from plait.text.languages import UNDETERMINED
from plait.text.scripts import script_runs
from plait.text.spelling import spelling
from plait.text.tokens import scoring_tokens
from plait.text.words import ends_clause, ends_sentence

MIXED = "mixed"

# All in nats.
_SWITCH_COST = 2.3
_SWITCH_COST_AT_PUNCTUATION = 1.0
_MAX_SPELLING_EVIDENCE = 8.0


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a word that switches inside itself."""

    text: str
    language: str


@dataclass(frozen=True, slots=True)
class Tag:
    language: str
    parts: tuple[Part, ...] = ()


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
    scores = np.array([_scores(word, languages) for word in words])
    if evidence is not None:
        scores += [[odds.get(code, 0.0) for code in languages] for odds in evidence]
    costs = [
        _SWITCH_COST_AT_PUNCTUATION if ends_clause(word) or ends_sentence(word) else _SWITCH_COST
        for word in ["", *words[:-1]]
    ]
    path = best_path(scores, costs)
    return [_tag(w, languages[best], languages) for w, best in zip(words, path, strict=True)]


@lru_cache(maxsize=100_000)
def _scores(word: str, languages: tuple[str, ...]) -> tuple[float, ...]:
    """The log odds of each language against the best. The ending decides for a mixed word."""
    runs = script_runs(word, languages)
    text, writers = runs[-1] if runs else ("", ())
    if len(writers) < 2:
        return tuple(0.0 if not writers or code in writers else -np.inf for code in languages)
    tokens = [token for token in scoring_tokens(text) if not token.isdigit()]
    fit = {code: sum(map(spelling(code).log_probability, tokens)) for code in writers}
    best = max(fit.values())
    return tuple(
        max(fit[code] - best, -_MAX_SPELLING_EVIDENCE) if code in fit else -np.inf
        for code in languages
    )


def _tag(word: str, chosen: str, languages: tuple[str, ...]) -> Tag:
    parts = tuple(
        Part(text, chosen if chosen in writers else next(iter(writers), UNDETERMINED))
        for text, writers in script_runs(word, languages)
    )
    if len(parts) > 1:
        return Tag(MIXED, parts)
    return Tag(parts[0].language if parts else chosen)
