"""Merge the clips of several manifests, so that each audio and each id is there once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from plait.training.clips import Clip
from plait.training.coverage import AudioCoverage


def superseded(sets: Sequence[list[Clip]]) -> set[Clip]:
    """Find the clips whose audio has a better transcript elsewhere.

    A later manifest corrects an earlier one, but a model's labels never replace a person's.
    """
    groups = [
        [clip for clip in clips if clip.is_model_labelled == is_model_labelled]
        for is_model_labelled in (False, True)
        for clips in reversed(sets)
    ]
    best, *others = list(filter(None, groups)) or [[]]
    if not others:
        return set()
    coverage, outdated = AudioCoverage(best), set[Clip]()
    for clips in others:
        outdated.update(filter(coverage.holds, clips))
        coverage.add(clip for clip in clips if clip not in outdated)
    return outdated


def with_distinct_ids(sets: Sequence[list[Clip]]) -> list[list[Clip]]:
    """Number an id that is taken already: `intro`, `intro (2)`, and so on."""
    taken: set[str] = set()

    def distinct(clip: Clip) -> Clip:
        given = clip.utterance.id
        names = chain([given], (f"{given} ({number})" for number in count(2)))
        taken.add(name := next(name for name in names if name not in taken))
        return replace(clip, utterance=replace(clip.utterance, id=name))

    return [list(map(distinct, clips)) for clips in sets]
