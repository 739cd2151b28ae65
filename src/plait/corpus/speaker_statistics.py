"""Each speaker's share of each language, and rate of switching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plait.corpus.tokens import Indices, Tokens
from plait.types.utterance import Utterance


@dataclass(frozen=True)
class LanguageShare:
    tokens: int
    share: float


@dataclass(frozen=True)
class SpeakerStatistics:
    utterances: int
    hours: float | None
    tokens: int  # in some language: neither neutral nor mixed
    languages: dict[str, LanguageShare]  # commonest first
    switches: int  # inside utterances
    switches_between_utterances: int  # from the speaker's last one in the same recording
    switches_per_100_tokens: float | None  # of both kinds
    switches_per_minute: float | None  # likewise, where every utterance's length is known


def describe_speakers(
    utterances: Sequence[Utterance], tokens: Tokens, durations: Sequence[float | None]
) -> dict[str, SpeakerStatistics]:
    """Those who say most come first. A name that is written in several ways goes by the first."""
    positions: dict[str, list[int]] = {}
    for position, utterance in enumerate(utterances):
        if key := utterance.speaker_key:
            positions.setdefault(key, []).append(position)
    kept, size = tokens.in_a_language, len(tokens.languages)
    owners, labels = tokens.owners[kept], tokens.labels[kept]
    counts = np.bincount(owners * size + labels, minlength=len(utterances) * size).reshape(-1, size)
    inside = np.bincount(tokens.owners[tokens.switches[1]], minlength=len(utterances))
    between = _opens_with_a_switch(utterances, owners, labels)

    def statistics(spoken: list[int]) -> SpeakerStatistics:
        totals = counts[spoken].sum(axis=0).tolist()
        known = [seconds for index in spoken if (seconds := durations[index]) is not None]
        minutes = sum(known) / 60 if len(known) == len(spoken) else 0
        switches = int(inside[spoken].sum()), int(between[spoken].sum())
        ranked = sorted(zip(tokens.languages, totals, strict=True), key=lambda pair: -pair[1])
        return SpeakerStatistics(
            utterances=len(spoken),
            hours=sum(known) / 3600 if known else None,
            tokens=sum(totals),
            languages={code: LanguageShare(n, n / sum(totals)) for code, n in ranked if n},
            switches=switches[0],
            switches_between_utterances=switches[1],
            switches_per_100_tokens=100 * sum(switches) / sum(totals) if any(totals) else None,
            switches_per_minute=sum(switches) / minutes if minutes else None,
        )

    named = ((str(utterances[group[0]].speaker), statistics(group)) for group in positions.values())
    return dict(sorted(named, key=lambda pair: -pair[1].tokens))


def _opens_with_a_switch(
    utterances: Sequence[Utterance], owners: Indices, labels: Indices
) -> Indices:
    """1 for each utterance that opens in another language than its speaker last used there."""
    bounds = np.searchsorted(owners, np.arange(len(utterances) + 1)).tolist()
    flags = np.zeros(len(utterances), np.intp)
    last_labels: dict[object, int] = {}
    for index in sorted(range(len(utterances)), key=lambda index: utterances[index].start):
        utterance, first, end = utterances[index], bounds[index], bounds[index + 1]
        recording = utterance.path or utterance.source
        if recording and utterance.speaker and first < end:
            key = recording, utterance.speaker_key
            flags[index] = last_labels.get(key, labels[first]) != labels[first]
            last_labels[key] = labels[end - 1]
    return flags
