"""Which language is spoken when, from one encoder pass.

Whisper names one language for all it hears, but its encoder keeps the evidence local: with its
cross-attention masked to a moment, the decoder names that moment's language. Short windows place a
switch well and name languages poorly, and whole phrases do the reverse, so both are scored.

That holds up to the small model. Turbo's decoder reads a summary that its encoder leaves in the
padding, and takes any part of the speech for English; so for a larger model, small does this.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.engines import Hints, Speech
from plait.engines.whisper.backend.frames import FRAME_RATE
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.posteriors import Posteriors
from plait.switching import best_path
from plait.text.languages import LINGUA_FRANCA, find_language

LogProbabilities = NDArray[np.float64]

# Seconds.
_WINDOW = 0.4
_MARGIN = 0.1
_MAX_PHRASE = 6.0
_MIN_ALONE = 1.2  # a shorter phrase is seldom worth an encoder pass of its own

# Nats, or for the cost nat-seconds.
_IMPOSSIBLE = -20.0
_LEAST_PRIOR, _GREATEST_PRIOR = -6.5, -3.0
_PHRASE_SWITCH_COST = 1.2
_NEW_LANGUAGE_MARGIN = 0.5
_RELATIVE_MARGIN = 1.5

_LIKELIEST = 3
_SURE = 0.9  # a phrase's language that is less probable may be coloured by its neighbours


class EncodedSpeech:
    """One encoder pass, and what the decoder's first step says of it."""

    def __init__(self, model: WhisperModel, samples: Samples, hints: Hints) -> None:
        self.model = model
        self.encoding = model.encode(samples)
        self._declared = hints.languages
        start = model.vocabulary.control("startoftranscript")
        self._first_steps = model.decoder.first_steps(self.encoding, start)

    @property
    def languages(self) -> LogProbabilities:
        """For each of the model's languages, and all the speech at once."""
        scores: LogProbabilities = self._of_languages(self._unmasked)[0]
        return scores

    @property
    def prior(self) -> LogProbabilities:
        """For each of the model's languages, whatever the speech."""
        scores: LogProbabilities = self._of_languages(self.model.first_step_prior)[0]
        return scores

    @property
    def no_speech(self) -> float:
        """The model's own probability that nobody speaks."""
        return math.exp(self._unmasked[0, self.model.vocabulary.no_speech])

    def languages_in(self, bounds: NDArray[np.float64], *, with_padding: bool) -> LogProbabilities:
        """As [stretches, languages], given each stretch's start and end."""
        times = (np.arange(self.encoding.frames) + 0.5) / FRAME_RATE
        sound = (bounds[:, :1] <= times) & (times <= bounds[:, 1:])
        padding = np.full((len(bounds), len(self.encoding.bias) - len(times)), with_padding)
        return self._of_languages(self._first_steps(np.hstack([sound, padding])))

    @cached_property
    def _unmasked(self) -> NDArray[np.float32]:
        return self._first_steps(np.ones((1, len(self.encoding.bias)), bool))

    def _of_languages(self, steps: NDArray[np.float32]) -> LogProbabilities:
        scores = steps[:, list(self.model.vocabulary.language_tokens.values())].astype(np.float64)
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return with_lookalikes(scores.clip(_IMPOSSIBLE), self.model.languages, self._declared)


def posteriors_of(encoded: EncodedSpeech, speech: Speech, hints: Hints) -> Posteriors:
    edges = (
        np.linspace(start, end, max(1, round((end - start) / _WINDOW)) + 1)
        for start, end in speech.regions
    )
    windows = np.array([window for region in edges for window in pairwise(region)])
    around = windows.mean(axis=1, keepdims=True) + np.array([-0.5, 0.5]) * _WINDOW
    local = encoded.languages_in(around, with_padding=False)
    # The commonest languages are told apart well as they are. And one that is not expected
    # really is the less likely for being rare.
    is_expected = np.isin(encoded.model.languages, hints.languages or hints.heard)
    prior = encoded.prior.clip(np.where(is_expected, -np.inf, _LEAST_PRIOR), _GREATEST_PRIOR)
    posteriors = Posteriors(encoded.model.languages, windows, local, local, prior)

    phrases = list(_phrases(posteriors, hints))
    bounds = np.array([(windows[p[0], 0] - _MARGIN, windows[p[-1], 1] + _MARGIN) for p in phrases])
    scores = encoded.languages_in(bounds, with_padding=True)
    is_doubtful = (certainty(scores, posteriors.languages) < _SURE) & (len(phrases) > 1)
    is_doubtful &= bounds[:, 1] - bounds[:, 0] > _MIN_ALONE
    for row in np.flatnonzero(is_doubtful):
        alone = EncodedSpeech(encoded.model, speech.between(*bounds[row].clip(0)).samples, hints)
        scores[row] = (scores[row] + alone.languages) / 2
    return replace(posteriors, phrases=np.repeat(scores, list(map(len, phrases)), axis=0))


def certainty(scores: LogProbabilities, languages: tuple[str, ...]) -> NDArray[np.float64]:
    """The probability of each row's likeliest language, with those that sound the same."""
    groups = ((code, *find_language(code).sounds_like) for code in languages)
    pooled = [np.exp(scores[:, [*map(languages.index, group)]]).sum(axis=1) for group in groups]
    return np.asarray(np.max(pooled, axis=0))


def with_lookalikes(
    scores: LogProbabilities, languages: tuple[str, ...], declared: tuple[str, ...]
) -> NDArray[np.float64]:
    """A declared language gets the probability of the undeclared ones that it is mistaken for."""
    known = [find_language(code) for code in declared if code in languages]
    taken = {code for language in known for code in (language.code, *language.sounds_like)}
    pooled = scores.copy()
    for language in known:
        for other in sorted(set(language.mistaken_for) - taken):
            column, source = map(languages.index, (language.code, other))
            pooled[:, column] = np.logaddexp(pooled[:, column], scores[:, source])
            pooled[:, source] = _IMPOSSIBLE
    return pooled


def _phrases(posteriors: Posteriors, hints: Hints) -> Iterator[NDArray[np.int64]]:
    """Group windows into phrases, which end at a pause and where their language changes."""
    everything = posteriors.among(posteriors.distinct_languages())
    likeliest = np.exp(everything.local).sum(axis=0).argsort()[-_LIKELIEST:]
    candidates = (*hints.languages, *hints.heard, *(everything.languages[i] for i in likeliest))
    odds = posteriors.among(tuple(c for c in posteriors.languages if c in candidates)).local
    path = best_path(odds * posteriors.seconds[:, None], _PHRASE_SWITCH_COST)
    breaks = np.flatnonzero((np.diff(path) != 0) | (posteriors.pauses[1:] > 0)) + 1
    for run in np.split(np.arange(len(path)), breaks):
        yield from np.array_split(run, math.ceil(posteriors.seconds[run].sum() / _MAX_PHRASE))


def languages_present(posteriors: Posteriors, hints: Hints, new_cost: float) -> tuple[str, ...]:
    """The expected languages, and then any that explains enough of the speech better."""
    present = hints.languages or tuple(dict.fromkeys([*hints.heard, LINGUA_FRANCA]))
    everything = posteriors.among(posteriors.distinct_languages(present))
    is_first = not (hints.languages or hints.heard)
    # With nothing to go on, one phrase is easily misnamed (Spanish as Greek); windows steady it.
    scores = everything.odds if is_first else everything.phrases
    # The bias that lets a declared language hold its own against a relative is too much here.
    margins = [
        _RELATIVE_MARGIN if find_language(code).relative else _NEW_LANGUAGE_MARGIN
        for code in everything.languages
    ]
    # The first language of a recording needs only to be the likeliest.
    cost = 0.0 if is_first else new_cost
    while True:
        explained = scores[:, [everything.languages.index(code) for code in present]].max(axis=1)
        gains = (posteriors.seconds[:, None] * (scores - explained[:, None] - margins).clip(0)).sum(
            axis=0
        )
        if gains.max() <= cost:
            return present
        present += (everything.languages[gains.argmax()],)
        cost = new_cost
