"""Give an utterance the languages that a language tier has for its stretch of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from plait.corpus.cells import NEUTRAL, parse_tag
from plait.corpus.exchange.tiers import Interval, Tier
from plait.text.languages import UNDETERMINED, language_codes
from plait.types.spans import MIXED, Span
from plait.types.utterance import Utterance


def labels_during(tiers: Sequence[Tier], start: float, end: float) -> list[Interval]:
    """The intervals that share over half of their time, or of the stretch's, with the stretch."""
    labels = []
    for tier in tiers:
        first = bisect_right(tier.intervals, start, key=lambda label: label.end)
        last = bisect_left(tier.intervals, end, key=lambda label: label.start)
        for label in tier.intervals[first:last]:
            shared = min(end, label.end) - max(start, label.start)
            if 2 * shared > min(end - start, label.end - label.start):
                labels.append(
                    label._replace(start=max(start, label.start), end=min(end, label.end))
                )
    return sorted(labels, key=lambda label: label.start)


def with_languages(utterance: Utterance, labels: Sequence[Interval], start: float) -> Utterance:
    """Words get tags if each has a label, or if all are in one language.

    `start` is the utterance's start on the labels' clock.
    """
    words = len(utterance.text.split())
    names = [label.text for label in labels]
    if len(names) == 1 and len(names[0].split()) == words > 2:
        names = names[0].split()
    tags = [parse_tag(name) for name in names]
    languages = language_codes(n for n in names if n.lower() not in (NEUTRAL, MIXED, UNDETERMINED))
    if len(languages) == 1 and set(tags) == set(languages):
        tags = [languages[0]] * words
    is_timed = len(labels) > 1 and all(label.is_timed for label in labels)
    return replace(
        utterance,
        languages=languages,
        tags=tuple(tags) if len(tags) == words else (),
        spans=_spans(labels, start) if is_timed else (),
    )


def _spans(labels: Sequence[Interval], start: float) -> tuple[Span, ...]:
    spans: list[Span] = []
    for label in labels:
        if (language := parse_tag(label.text)) in (NEUTRAL, MIXED):
            continue
        goes_on = spans and spans[-1].language == language
        spans.append(
            Span(spans.pop().start if goes_on else label.start - start, label.end - start, language)
        )
    return tuple(spans)
