"""Word-level language tagging, from spelling and from language-ID posteriors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plait.engines.whisper.posteriors import Posteriors
from plait.text.languages import find_language
from plait.text.tagger import tag_words
from plait.types.transcript import Word

# Nats for each word, to weigh against its spelling.
_SPAN_ODDS = 1.5
_RELATIVE_ODDS = 2.0
_ACOUSTIC_WEIGHT = 0.3


def label(words: Sequence[Word], language: str, posteriors: Posteriors) -> list[Word]:
    """Weigh each word's spelling and neighbours with its span's language and its posteriors."""
    # A misheard word of one relative often looks like the other's, so spelling has to be surer.
    family = find_language(language).family
    is_related = np.array([find_language(code).family == family for code in posteriors.languages])
    prior = np.where(
        np.equal(posteriors.languages, language), _SPAN_ODDS, -_RELATIVE_ODDS * is_related
    )
    acoustic = prior + _ACOUSTIC_WEIGHT * posteriors.odds
    middles = posteriors.windows.mean(axis=1)
    windows = [np.abs(middles - (word.start + word.end) / 2).argmin() for word in words]
    odds = [dict(zip(posteriors.languages, acoustic[window], strict=True)) for window in windows]
    tags = tag_words([word.text for word in words], posteriors.languages, odds)
    return [
        replace(word, language=tag.language, parts=tag.parts)
        for word, tag in zip(words, tags, strict=True)
    ]
