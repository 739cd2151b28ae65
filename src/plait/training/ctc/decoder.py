"""Build the language model, and tune the search on the development set."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from plait.engines.ctc.acoustic import Frames
from plait.engines.ctc.folder import Weights
from plait.engines.ctc.search import Search
from plait.lm import LanguageModel
from plait.lm.mixture import Mixture
from plait.lm.pruning import pruned
from plait.lm.reading import as_text, read_text
from plait.lm.smoothing import Estimation, estimate
from plait.lm.units import usable_words
from plait.lm.vocabulary import Scheme, Units
from plait.text.tokens import scoring_tokens
from plait.training.ctc.clips import Clip
from plait.training.ctc.corpus import Corpus

_SHAPES = ((1500, 3), (4000, 3), (500, 4))  # subwords and order, likeliest first
_MAX_NGRAMS = 1_000_000  # beyond that, the graph is slow to build
_CHOICES = {
    "lm": (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3),
    "word_bonus": (-2.0, -1.0, 0.0, 1.0, 2.0, 3.0),
    "blank_penalty": (-1.0, -0.5, 0.0, 0.5, 1.0, 2.0),
    "language": (0.0, 0.1, 0.3, 0.6),
}


@dataclass(frozen=True)
class Decoder:
    model: LanguageModel[Any]
    search: Search
    weights: Weights
    texts: list[str]  # what it makes of the development set
    errors: int  # in words, times those in characters


def language_models(
    corpus: Corpus, languages: tuple[str, ...], texts: Sequence[Path]
) -> Iterator[LanguageModel[Any]]:
    """Of subwords, so that any word can be spelled. Other text is mixed in as far as it helps."""
    main, dev, *pools = (
        [clip.utterance for clip in clips]
        for clips in (corpus.main, corpus.dev, *(own for own, _ in corpus.pools))
    )
    everything = [utterance for own in (main, *pools) for utterance in own]
    for pieces, order in _SHAPES:
        learned = as_text(everything, Scheme(languages, Units.SUBWORDS), corpus.tagger, pieces)
        scheme, words = learned.vocabulary.scheme, usable_words([learned], 1)
        parts = [as_text(own, scheme, corpus.tagger) for own in (main, *pools) if own]
        parts += [read_text([path], scheme, corpus.tagger) for path in texts]
        model, *others = (estimate(own.closed(words), Estimation(order)) for own in parts)
        if others:
            model = Mixture([model, *others]).fitted(as_text(dev, scheme, corpus.tagger)).merged()
        threshold = 1e-8
        while sum(len(level.keys) for level in model.levels) > _MAX_NGRAMS:
            model, threshold = pruned(model, threshold), 3 * threshold
        yield model


def tune(
    models: Iterator[LanguageModel[Any]],
    heard: Sequence[tuple[Clip, Frames]],
    corpus: Corpus,
    languages: tuple[str, ...],
    deadline: float,
    on_progress: Callable[[float], None],
) -> Decoder:
    """Climb one weight at a time, then try the other models, for as long as time allows."""
    wanted = [scoring_tokens(clip.utterance.text) for clip, _ in heard]

    def tried(model: LanguageModel[Any], search: Search, weights: Weights) -> Decoder:
        texts = [search.best(frames, weights) for _, frames in heard]
        return Decoder(model, search, weights, texts, error_product(wanted, texts))

    model = next(models)
    best = tried(model, Search(corpus.alphabet, languages, model), Weights())
    stages = [*_CHOICES, *[""] * (len(_SHAPES) - 1), "lm", "word_bonus"]
    for count, name in enumerate(stages):
        on_progress(count / len(stages))
        if name:
            best = _climbed(best, name, tried, deadline)
        elif time.monotonic() < deadline:
            model = next(models)
            other = tried(model, Search(corpus.alphabet, languages, model), best.weights)
            best = min(best, other, key=lambda own: own.errors)
    plain = tried(best.model, best.search, best.weights.model_copy(update={"lm": 0.0}))
    return min(best, plain, key=lambda own: own.errors)


def error_product(wanted: Sequence[list[str]], texts: Sequence[str]) -> int:
    """By word errors alone, a search would garble many letters of long words to get one right."""
    pairs = list(zip(wanted, map(scoring_tokens, texts), strict=True))
    words = sum(Levenshtein.distance(*pair) for pair in pairs)
    return words * sum(Levenshtein.distance(*map(" ".join, pair)) for pair in pairs)


def _climbed(
    best: Decoder,
    name: str,
    tried: Callable[[LanguageModel[Any], Search, Weights], Decoder],
    deadline: float,
) -> Decoder:
    """Step one weight up for as long as that helps, or failing that down."""
    choices, first = _CHOICES[name], best
    at = choices.index(getattr(best.weights, name))
    for direction in (choices[at + 1 :], choices[:at][::-1]):
        for value in direction:
            if time.monotonic() > deadline:
                return best
            other = tried(best.model, best.search, best.weights.model_copy(update={name: value}))
            if other.errors >= best.errors:
                break
            best = other
        if best is not first:
            break
    return best
