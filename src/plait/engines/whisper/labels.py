"""Set the language that words are written in beside the language that was heard."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plait.engines.whisper.listening import Evidence
from plait.text.languages import find_language
from plait.text.tagger import tag_words
from plait.transcript import Word

# Nats for each word, to weigh against its spelling.
_SPAN_ODDS = 1.5
_RELATIVE_ODDS = 2.0
_SOUND_WEIGHT = 0.3
_CLEAR_ODDS = 1.5  # weaker evidence of another language counts for nothing
_TIME_SLACK = 0.2  # seconds


def label(words: Sequence[Word], language: str, evidence: Evidence) -> list[Word]:
    """Weigh each word's spelling and neighbours with its span's language and its own sound."""
    # A misheard word of one relative often looks like the other's, so spelling has to be surer.
    family = find_language(language).family
    is_related = np.array([find_language(code).family == family for code in evidence.languages])
    prior = np.where(
        np.equal(evidence.languages, language), _SPAN_ODDS, -_RELATIVE_ODDS * is_related
    )
    sound = prior + _SOUND_WEIGHT * evidence.odds
    middles = evidence.cells.mean(axis=1)
    cells = [np.abs(middles - (word.start + word.end) / 2).argmin() for word in words]
    odds = [dict(zip(evidence.languages, sound[cell], strict=True)) for cell in cells]
    tags = tag_words([word.text for word in words], evidence.languages, odds)
    return [
        replace(word, language=tag.language, parts=tag.parts)
        for word, tag in zip(words, tags, strict=True)
    ]


def mismatched_seconds(
    words: Sequence[Word], evidence: Evidence, start: float, end: float
) -> float:
    """A translation can be as probable as the truth, but it is not in the language heard."""
    starts, ends = evidence.cells.T
    written = np.zeros_like(evidence.glimpses, dtype=bool)
    tags = tag_words([word.text for word in words], evidence.languages)  # by spelling alone
    for word, tag in zip(words, tags, strict=True):
        near = (starts < word.end + _TIME_SLACK) & (ends > word.start - _TIME_SLACK)
        for piece in tag.parts or [tag]:
            written[near, evidence.languages.index(piece.language)] = True
    odds = np.where(written, evidence.glimpses, -np.inf).max(axis=1)
    against = np.where(written.any(axis=1), -odds / _CLEAR_ODDS - 1, 0).clip(0, 1)
    return float(evidence.overlap(start, end) @ against)
