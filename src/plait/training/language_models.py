"""The language model of a trained recognizer, and the measure that its search is tuned by."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from plait.lm import LanguageModel
from plait.lm.mixture import Mixture
from plait.lm.ngram import NgramModel
from plait.lm.pruning import pruned
from plait.lm.reading import as_text, read_text
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.units import usable_words
from plait.lm.vocabulary import Scheme
from plait.text.tokens import ScoringTokenizer
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus

_MAX_NGRAMS = 1_000_000  # beyond that, the graph is slow to build


def language_model(
    corpus: TrainingCorpus,
    scheme: Scheme,
    texts: Sequence[Path],
    order: int,
    pieces: int,
    earlier: LanguageModel[Any] | None = None,
) -> NgramModel:
    """Estimate an n-gram model, interpolated with the pooled transcripts and other text.

    The model of a recognizer that is trained further is interpolated too, so that no word is lost.
    """
    scheme = earlier.vocabulary.scheme if earlier else replace(scheme, tokenizer=corpus.tokenizer)
    main, dev = ([clip.utterance for clip in clips] for clips in (corpus.main, corpus.dev))
    pools = [
        [c.utterance for c in clips if set(c.utterance.languages) <= set(scheme.languages)]
        for clips, _ in corpus.pools
    ]
    everything = [utterance for rows in (main, *pools) for utterance in rows]
    scheme = as_text(everything, scheme, corpus.tagger, pieces).vocabulary.scheme
    parts = [as_text(rows, scheme, corpus.tagger) for rows in (main, *pools) if rows]
    parts += [read_text([path], scheme, corpus.tagger) for path in texts]
    words = usable_words(parts, 1)
    model, *others = (estimate(part.closed(words), NgramSettings(order)) for part in parts)
    if components := [*others, *filter(None, [earlier])]:
        model = Mixture([model, *components]).fitted(as_text(dev, scheme, corpus.tagger)).merged()
    threshold = 1e-8
    while sum(len(level.keys) for level in model.levels) > _MAX_NGRAMS:
        model, threshold = pruned(model, threshold), 3 * threshold
    return model


def error_product(clips: Sequence[Clip], texts: Sequence[str], letters: str) -> int:
    """Return the word errors times the character errors.

    Tuned on word errors alone, a search would garble many letters of long words to get one right.
    """
    tokens = ScoringTokenizer(letters).tokens
    pairs = [(tokens(c.utterance.text), tokens(text)) for c, text in zip(clips, texts, strict=True)]
    words = sum(Levenshtein.distance(*pair) for pair in pairs)
    return words * sum(Levenshtein.distance(*map(" ".join, pair)) for pair in pairs)
