"""Corpus statistics: the amount of each language, and the indices of code-mixing."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from plait.corpus.speaker_statistics import SpeakerStatistics, describe_speakers
from plait.corpus.tokens import Indices, Tokens
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

_RARE = 10  # occurrences


@dataclass(frozen=True)
class LanguageStatistics:
    tokens: int
    types: int
    hours: float | None
    spans: int  # runs of the language, in utterances that switch
    mean_span: float | None  # in tokens
    span_lengths: dict[int, int]


@dataclass(frozen=True)
class Bigrams:
    tokens: int
    types: int
    once: float | None  # the share of the types that occur once
    rare: float | None  # and ten times or fewer


@dataclass(frozen=True)
class Statistics:
    utterances: int
    speakers: int
    hours: float | None
    tokens: int
    neutral_tokens: int  # numbers, and words of no language or of an unknown one
    mixed_tokens: int
    guessed_tokens: int  # those whose language is from a tagger, as the corpus gives none
    languages_guessed: bool
    languages: dict[str, LanguageStatistics]
    mixed_utterances: int
    switches: int
    switches_per_utterance: float | None
    utterances_by_switches: dict[int, int]
    cmi: float | None  # the mean over all utterances
    cmi_mixed: float | None  # and over those that switch
    m_index: float | None
    i_index: float | None
    switch_bigrams: Bigrams
    other_bigrams: Bigrams
    by_speaker: dict[str, SpeakerStatistics]

    def to_dict(self) -> dict[str, Any]:
        """What `plait corpus stats --json` prints, so the histograms have strings for keys."""
        fields = dict(json.loads(json.dumps(asdict(self))))
        if not self.by_speaker:
            del fields["by_speaker"]
        return fields


def describe(
    utterances: Sequence[Utterance], tokens: Tokens, durations: Sequence[float | None]
) -> Statistics:
    """Neutral tokens and words that switch inside themselves are dropped before any index."""
    kept = tokens.in_a_language
    labels, owners, ids = tokens.labels[kept], tokens.owners[kept], tokens.ids[kept]
    shape = len(utterances), len(tokens.languages)
    counts = np.bincount(owners * shape[1] + labels, minlength=np.prod(shape)).reshape(shape)
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    switches = np.bincount(tokens.owners[tokens.switches[1]], minlength=len(utterances))
    cmi = 100 * (1 - counts.max(axis=1, initial=0)[sizes > 0] / sizes[sizes > 0])

    is_next, is_same = owners[1:] == owners[:-1], labels[1:] == labels[:-1]
    starts = np.flatnonzero(np.concatenate([[True], ~(is_next & is_same)])[: len(kept)])
    lengths = np.diff([*starts, len(kept)])
    hours = _hours(utterances, tokens.languages, counts, durations)
    languages = {}
    for label in np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]:
        spans = lengths[(labels[starts] == label) & (switches[owners[starts]] > 0)]
        languages[tokens.languages[label]] = LanguageStatistics(
            tokens=int(totals[label]),
            types=len(np.unique(ids[labels == label])),
            hours=hours.get(tokens.languages[label]),
            spans=len(spans),
            mean_span=_ratio(spans.sum(), len(spans)),
            span_lengths=_histogram(spans),
        )

    units = ids * shape[1] + labels  # in one script, a word is a token with its language
    bigrams = units[:-1] * len(tokens.vocabulary) * shape[1] + units[1:]
    squares = float(np.square(totals / max(1, len(kept))).sum())
    mixed = (
        int(np.sum(tokens.labels == tokens.languages.index(MIXED)))
        if MIXED in tokens.languages
        else 0
    )
    guessed = int(np.count_nonzero(~tokens.is_tagged & ~tokens.is_neutral))
    known = [seconds for seconds in durations if seconds is not None]
    return Statistics(
        utterances=len(utterances),
        speakers=len({utterance.speaker_key for utterance in utterances} - {None}),
        hours=sum(known) / 3600 if known else None,
        tokens=len(tokens.ids),
        neutral_tokens=len(tokens.ids) - len(kept) - mixed,
        mixed_tokens=mixed,
        guessed_tokens=guessed,
        languages_guessed=guessed > 0,
        languages=languages,
        mixed_utterances=int(np.count_nonzero(switches)),
        switches=int(switches.sum()),
        switches_per_utterance=_ratio(switches.sum(), len(utterances)),
        utterances_by_switches=_histogram(switches),
        cmi=_ratio(cmi.sum(), len(cmi)),
        cmi_mixed=_ratio(cmi.sum(), np.count_nonzero(cmi)),
        m_index=_ratio(1 - squares, max(1, len(languages) - 1) * squares),
        i_index=_ratio(switches.sum(), is_next.sum()),
        switch_bigrams=_bigrams(bigrams[is_next & ~is_same]),
        other_bigrams=_bigrams(bigrams[is_next & is_same]),
        by_speaker=describe_speakers(utterances, tokens, durations),
    )


def _hours(
    utterances: Sequence[Utterance],
    languages: tuple[str, ...],
    counts: Indices,
    durations: Sequence[float | None],
) -> dict[str, float]:
    """Sum each language's `spans`. Without them, an utterance's tokens share its time equally."""
    hours: dict[str, float] = {}
    for utterance, token_counts, seconds in zip(
        utterances, counts.tolist(), durations, strict=True
    ):
        shares = [(span.language, span.end - span.start) for span in utterance.spans]
        if not shares and seconds and any(token_counts):
            shares = [
                (code, seconds * n / sum(token_counts))
                for code, n in zip(languages, token_counts, strict=True)
            ]
        for code, share in shares:
            hours[code] = hours.get(code, 0.0) + share / 3600
    return hours


def _bigrams(keys: Indices) -> Bigrams:
    counts = np.unique(keys, return_counts=True)[1]
    once, rare = (_ratio(np.count_nonzero(counts <= most), len(counts)) for most in (1, _RARE))
    return Bigrams(len(keys), len(counts), once, rare)


def _histogram(values: Indices) -> dict[int, int]:
    return dict(sorted(Counter(values.tolist()).items()))


def _ratio(numerator: float | np.number, denominator: float | np.number) -> float | None:
    return float(numerator / denominator) if denominator else None
