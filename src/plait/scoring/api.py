"""Score hypotheses against references, given as texts, as files or as utterances."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from plait.corpus.manifest import read_manifest
from plait.errors import SettingError, UsageError, some
from plait.scoring.comparison import Comparison
from plait.scoring.measures import compare, measure
from plait.scoring.report import ScoreReport
from plait.scoring.settings import ScoringSettings
from plait.settings import takes_settings
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.text.tagger import Tagger
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

Texts = str | PathLike[str] | Collection[str]
_USAGE = "give a list of references, and a list of as many hypotheses; or give two files"


@takes_settings(ScoringSettings)
def score(
    references: Texts,
    hypotheses: Texts,
    *,
    languages: str | Iterable[str] | None = None,
    against: Texts | None = None,
    tagger: str | PathLike[str] | None = None,
    **settings: Any,
) -> ScoreReport:
    """Measure error rates: overall, for each language, and at the switches.

    Give two lists of texts, which are paired in order, or two tables with `id` and `text` columns.

    languages: The codes or names of the languages in the texts.
    against: Another system's hypotheses, for a paired comparison.
    tagger: A file from `plait tag --train`.
    """
    scoring = ScoringSettings.of(settings)
    codes, trained = language_codes(languages), load_tagger(tagger)
    given = [references, hypotheses, *([] if against is None else [against])]
    paths = [path for side in given if (path := _path(side))]
    if len(paths) == len(given):
        return _score_files(*paths, settings=scoring, languages=codes, tagger=trained)
    sides = [_numbered(side) for side in given]
    if len(set(map(len, sides))) > 1:
        raise UsageError(_USAGE)
    return score_utterances(
        list(sides[0].values()), *sides[1:], settings=scoring, languages=codes, tagger=trained
    )


def _score_files(
    reference: Path,
    hypothesis: Path,
    against: Path | None = None,
    *,
    settings: ScoringSettings,
    languages: tuple[str, ...] = (),
    tagger: Tagger | None = None,
) -> ScoreReport:
    """Score tables by their ids, with a warning for the ids that one side lacks."""
    references = read_manifest(reference)
    ids = dict.fromkeys(utterance.id for utterance in references)

    def read(path: Path) -> dict[str, Utterance]:
        hypotheses = {utterance.id: utterance for utterance in read_manifest(path)}
        if missing := [name for name in ids if name not in hypotheses]:
            logger.warning("%s lacks %s; counted as deleted", path, some(missing))
        if extra := [name for name in hypotheses if name not in ids]:
            logger.warning("%s lacks %s; not scored", reference, some(extra))
        return hypotheses

    return score_utterances(
        references,
        read(hypothesis),
        read(against) if against else None,
        settings=settings,
        languages=languages,
        tagger=tagger,
        title=f"{hypothesis.name} against {reference.name}",
    )


def score_utterances(
    references: Sequence[Utterance],
    hypotheses: Mapping[str, Utterance],
    against: Mapping[str, Utterance] | None = None,
    *,
    settings: ScoringSettings,
    languages: tuple[str, ...] = (),
    tagger: Tagger | None = None,
    title: str = "Scores",
) -> ScoreReport:
    """Score hypotheses, which are keyed by id. A reference that has none counts as deleted."""

    def aligned(system: Mapping[str, Utterance]) -> Comparison:
        spoken, letters = settings.normalize, settings.letters
        return Comparison.of(references, system, languages, tagger, spoken=spoken, letters=letters)

    comparison, other_score, differences = aligned(hypotheses), None, {}
    measures = measure(comparison, settings.embedded, any_script=settings.any_script)
    if against is not None:
        other = aligned(against)
        other_score = measure(other, measures.embedded, any_script=settings.any_script)
        differences = compare(comparison, other, measures.embedded)
    return ScoreReport(
        **vars(measures),
        title=title,
        comparison=comparison,
        against=other_score,
        differences=differences,
    )


def _path(texts: Texts) -> Path | None:
    """A string that has no suffix and names no file is more likely a text, given by mistake."""
    if isinstance(texts, str) and not (Path(texts).suffix or os.path.lexists(texts)):
        return None
    return Path(texts) if isinstance(texts, str | PathLike) else None


def _numbered(texts: Texts) -> dict[str, Utterance]:
    if isinstance(texts, str | PathLike | Mapping) or not isinstance(texts, Iterable):
        raise SettingError(_USAGE)
    utterances = {str(index): Utterance(str(index), text) for index, text in enumerate(texts)}
    for index, utterance in utterances.items():
        if not isinstance(utterance.text, str):
            raise SettingError(f"text {index} should be a string, not {utterance.text!r:.80}")
    return utterances
