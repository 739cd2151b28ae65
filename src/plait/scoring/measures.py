"""Compute MER, CER, PIER and the measures at switches from an alignment."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from plait.corpus.tokens import Flags, Indices, Tokens
from plait.scoring import bootstrap
from plait.scoring.alignment import GAP
from plait.scoring.bit_parallel import FIRST_BAND
from plait.scoring.comparison import Comparison
from plait.scoring.counts import AfterSwitch, Confusion, Counts, Rate, Score
from plait.text.languages import UNDETERMINED
from plait.text.transliteration import same_words
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

_CONFUSIONS = 30
_REACH = 4
# Before the nearest switch, after it, and in an utterance that has none.
_PLACES = [
    f"≤−{_REACH}",
    *(f"−{step}" for step in range(_REACH - 1, 0, -1)),
    *(f"+{step}" for step in range(1, _REACH)),
    f"≥+{_REACH}",
    "none",
]


def score(
    references: Sequence[Utterance],
    hypotheses: Mapping[str, Utterance],
    languages: tuple[str, ...] = (),
) -> Score:
    return measure(Comparison.of(references, hypotheses, languages))


def measure(
    comparison: Comparison, embedded: tuple[str, ...] = (), *, any_script: bool = False
) -> Score:
    """Unless they are named, the embedded languages are all but the commonest."""
    reference = comparison.reference
    languages = _by_language(comparison)
    spoken = [code for code, counts in languages.items() if counts.tokens]
    embedded = embedded or tuple(c for c in spoken if c not in (MIXED, UNDETERMINED))[1:]
    texts = reference.texts(), comparison.hypothesis.texts()
    distances = cpdist(*texts, scorer=Levenshtein.distance, score_hint=FIRST_BAND, dtype=np.int64)
    samples = {
        "mer": (comparison.errors, reference.lengths),
        "cer": (distances, np.fromiter(map(len, texts[0]), np.intp)),
        "pier": _points_of_interest(comparison, embedded),
    }
    rates = {
        name: Rate(int(top.sum()), int(bottom.sum())) for name, (top, bottom) in samples.items()
    }
    firsts = reference.switches[1]
    is_judged = ~reference.is_neutral & ~comparison.is_deleted & ~_is_in(reference, (UNDETERMINED,))
    forgiving = _by_language(comparison.forgiving(same_words)).values() if any_script else None
    return Score(
        utterances=len(comparison.utterance_ids),
        missing=comparison.missing,
        languages=languages,
        wer=None if reference.is_unspaced.any() else rates["mer"].value,
        cer=rates["cer"],
        pier=rates["pier"],
        embedded=embedded,
        after_switch=_after_switch(comparison, firsts),
        after_switch_to={
            code: _after_switch(comparison, positions)
            for code in spoken
            if len(positions := firsts[reference.labels[firsts] == reference.languages.index(code)])
        },
        language_accuracy=_share(comparison.is_right_language[is_judged]),
        by_distance=_by_distance(comparison),
        confusions=_confusions(comparison),
        intervals={name: bootstrap.interval(*sample) for name, sample in samples.items()},
        language_intervals={c: bootstrap.interval(*_in_language(comparison, c)) for c in languages},
        any_script=None if forgiving is None else sum(forgiving, Counts()),
    )


def compare(
    first: Comparison, second: Comparison, embedded: tuple[str, ...]
) -> dict[str, bootstrap.Difference]:
    """Two systems on the same references."""
    (one, points), (other, _) = (
        _points_of_interest(system, embedded) for system in (first, second)
    )
    return {
        "mer": bootstrap.difference(first.errors, second.errors, first.reference.lengths),
        "pier": bootstrap.difference(one, other, points),
    }


def _by_language(comparison: Comparison) -> dict[str, Counts]:
    """Insertions go to the inserted token's language, and other errors to the reference's."""
    reference = comparison.reference
    columns = [
        np.bincount(labels, minlength=len(reference.languages)).tolist()
        for labels in (
            reference.labels,
            reference.labels[~comparison.is_correct & ~comparison.is_deleted],
            reference.labels[comparison.is_deleted],
            comparison.hypothesis.labels[comparison.inserted],
        )
    ]
    rows = [(code, Counts(*row)) for code, *row in zip(reference.languages, *columns, strict=True)]
    rows.sort(key=lambda row: -row[1].tokens)
    return {code: counts for code, counts in rows if counts.tokens or counts.errors}


def _is_in(tokens: Tokens, languages: tuple[str, ...]) -> Flags:
    return np.array([code in languages for code in tokens.languages], bool)[tokens.labels]


def _in_language(comparison: Comparison, code: str) -> tuple[Indices, Indices]:
    """Errors and tokens, for each utterance."""
    is_language, hypothesis = _is_in(comparison.reference, (code,)), comparison.hypothesis
    inserted = comparison.inserted[
        hypothesis.labels[comparison.inserted] == hypothesis.languages.index(code)
    ]
    insertions = np.bincount(hypothesis.owners[inserted], minlength=len(comparison.utterance_ids))
    return comparison.per_utterance(
        is_language & ~comparison.is_correct
    ) + insertions, comparison.per_utterance(is_language)


def _points_of_interest(
    comparison: Comparison, embedded: tuple[str, ...]
) -> tuple[Indices, Indices]:
    """Edits on embedded words, and those words, for each utterance."""
    is_point = _is_in(comparison.reference, embedded) & ~comparison.reference.is_neutral
    return comparison.per_utterance(comparison.edits * is_point), comparison.per_utterance(is_point)


def _share(flags: Flags) -> Rate:
    return Rate(int(flags.sum()), len(flags))


def _after_switch(comparison: Comparison, firsts: Indices) -> AfterSwitch:
    return AfterSwitch(
        _share(comparison.is_correct[firsts]), _share(comparison.is_right_language[firsts])
    )


def _by_distance(comparison: Comparison) -> dict[str, Rate]:
    reference, size = comparison.reference, len(comparison.reference.ids)
    positions, firsts = np.arange(size), reference.switches[1]
    passed = np.cumsum(np.bincount(firsts, minlength=size))
    last, coming = (np.concatenate([[-1], firsts, [size]])[passed + step] for step in (0, 1))
    after = np.where(last >= reference.offsets[reference.owners], positions - last + 1, size + 1)
    before = np.where(
        coming < reference.offsets[reference.owners + 1], coming - positions, size + 1
    )
    places = np.where(
        after <= before, _REACH - 1 + after.clip(max=_REACH), _REACH - before.clip(max=_REACH)
    )
    places[np.minimum(after, before) > size] = len(_PLACES) - 1
    edits, tokens = (
        np.bincount(places, weights, len(_PLACES)) for weights in (comparison.edits, None)
    )
    return {place: Rate(int(e), int(t)) for place, e, t in zip(_PLACES, edits, tokens, strict=True)}


def _confusions(comparison: Comparison) -> tuple[Confusion, ...]:
    words = [*comparison.reference.vocabulary, ""]  # so that `GAP` is the empty word
    wrong, inserted, size = np.flatnonzero(~comparison.is_correct), comparison.inserted, len(words)
    partners = np.append(comparison.alignment.of_reference[wrong], inserted)
    reference = np.append(comparison.reference.ids[wrong], np.full(len(inserted), GAP))
    hypothesis = np.append(comparison.hypothesis.ids, GAP)[partners]
    keys, counts = np.unique(reference % size * size + hypothesis % size, return_counts=True)
    return tuple(
        Confusion(words[keys[rank] // size], words[keys[rank] % size], int(counts[rank]))
        for rank in np.argsort(-counts, kind="stable")[:_CONFUSIONS]
    )
