"""Cut speech into spans of one matrix language, by a Viterbi search over language posteriors."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

import numpy as np

from plait.audio import SAMPLE_RATE
from plait.engines import Speech
from plait.engines.whisper.posteriors import Posteriors
from plait.switching import best_path
from plait.text.languages import find_language
from plait.types.spans import Span

# Seconds.
_FULL_PAUSE = 0.4
_MAX_EMBEDDED = 2.2
_MAX_FRAGMENT, _MAX_BESIDE_FRAGMENT = 1.7, 4.0
_MAX_UNCLEAR = 3.0
_MIN_SENTENCE = 2.0

# Nats, or for the costs nat-seconds.
_SWITCH_COST_AT_PAUSE = 0.4
_SWITCH_COST = 1.6
_CLEAR_MARGIN = 1.0


def language_spans(posteriors: Posteriors, speech: Speech) -> list[Span]:
    """Cover the speech with spans. Each is cut at a pause, or else where it is quietest."""
    starts, ends = posteriors.windows.T
    pauses = posteriors.pauses
    costs = np.interp(pauses, [0, _FULL_PAUSE], [_SWITCH_COST, _SWITCH_COST_AT_PAUSE])
    path = _without_embedded(
        best_path(posteriors.odds * posteriors.seconds[:, None], costs), posteriors
    )

    switches = list(_span_starts(path, posteriors))
    cuts = [
        float(ends[window - 1] + starts[window]) / 2
        if pauses[window]
        else _quietest(speech, *posteriors.windows[window - 1 : window + 1].mean(axis=1))
        for window in switches
    ]
    return [
        Span(start, end, posteriors.languages[path[window]])
        for (start, end), window in zip(
            pairwise([0.0, *cuts, speech.duration]), [0, *switches], strict=True
        )
    ]


def joined_within_phrases(
    spans: Sequence[Span], speech: Speech, languages: Collection[str]
) -> list[Span]:
    """Undo each cut between those languages that is not in a pause."""
    joined = [spans[0]]
    for span in spans[1:]:
        is_pause = not any(start < span.start < end for start, end in speech.regions)
        if is_pause or not {joined[-1].language, span.language} <= set(languages):
            joined.append(span)
        else:
            joined[-1] = replace(joined[-1], end=span.end)
    return joined


def _span_starts(path: list[int], posteriors: Posteriors) -> Iterator[int]:
    """The windows where the language changes, or where it might have changed to a relative.

    Beside its relative a language takes on its colour, so there each sentence is judged alone.
    """
    families = [find_language(code).family for code in posteriors.languages]
    seconds, pauses = posteriors.seconds, posteriors.pauses
    first = 0
    for window in range(1, len(path)):
        rest = len(list(takewhile(path[window].__eq__, path[window:])))
        shorter = min(seconds[first:window].sum(), seconds[window : window + rest].sum())
        is_new_sentence = pauses[window] > _FULL_PAUSE / 2 and shorter >= _MIN_SENTENCE
        has_relative = families.count(families[path[window]]) > 1
        if path[window] != path[window - 1] or (has_relative and is_new_sentence):
            first = window
            yield window


def _without_embedded(path: list[int], posteriors: Posteriors) -> list[int]:
    """Give a few words of an embedded language, such as English, to the sentence beside them.

    That sentence is their context, and its decode can keep them as they were spoken. Decoded in
    the embedded language, speech that was not in it would be translated.
    """
    runs = [list(windows) for _, windows in groupby(range(len(path)), path.__getitem__)]
    merged = list(path)
    pauses = [math.inf, *posteriors.pauses[1:], math.inf]
    run_seconds = np.repeat([posteriors.seconds[run].sum() for run in runs], list(map(len, runs)))
    for run in runs:
        first, last = run[0], run[-1]
        pause, neighbour = min((pauses[first], first - 1), (pauses[last + 1], last + 1))
        if pause == math.inf:
            continue
        language, matrix = (posteriors.languages[path[window]] for window in (first, neighbour))
        if not find_language(matrix).embeds(language):
            continue
        seconds = run_seconds[first]
        margin = (posteriors.odds[run, path[first]] - posteriors.odds[run, path[neighbour]]).mean()
        # Either part may be the one that is too short to be a sentence.
        is_fragment = seconds < _MAX_EMBEDDED or (
            run_seconds[neighbour] < _MAX_FRAGMENT and seconds < _MAX_BESIDE_FRAGMENT
        )
        runs_on = is_fragment and pause < _FULL_PAUSE / 2
        if runs_on or (seconds < _MAX_UNCLEAR and margin < _CLEAR_MARGIN):
            merged[first : last + 1] = [path[neighbour]] * len(run)
    return merged


def _quietest(speech: Speech, start: float, end: float) -> float:
    """The middle of the quietest 80 ms, strictly between two times: the likeliest word gap."""
    half = round(0.04 * SAMPLE_RATE)
    first, last = math.ceil(start * SAMPLE_RATE) + 1, int(end * SAMPLE_RATE) - 1
    energy = np.cumsum(
        np.square(np.pad(speech.samples, half)[first : last + 2 * half], dtype=float)
    )
    return (first + int((energy[2 * half :] - energy[: -2 * half]).argmin())) / SAMPLE_RATE
