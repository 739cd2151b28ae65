"""Score hypotheses against references, given as texts, as files or as utterances."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from plait.corpus.conversations.pairing import partners, unpaired
from plait.corpus.conversations.recording import Recording, concatenated
from plait.corpus.conversations.sources import RecordingReader, is_table, rttm_beside
from plait.corpus.manifest import NEUTRAL, read_manifest
from plait.errors import FileError, SettingError, UsageError, some
from plait.files import command_scope
from plait.lexicon.romanisation.tagging import romanised_tagger
from plait.lexicon.romanisation.variants import spelling_variants
from plait.scoring import bootstrap
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Score
from plait.scoring.measures import compare, measure
from plait.scoring.report import ScoreReport
from plait.scoring.settings import ScoringSettings
from plait.scoring.speakers import SpeakerSettings, compare_speakers, has_words, score_speakers
from plait.settings import takes_settings
from plait.text.languages import language_codes, language_tags
from plait.text.loading import load_tagger
from plait.text.scripts import languages_by_script
from plait.text.tagger import Tagger
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

Texts = str | PathLike[str] | Collection[str]
_USAGE = "give a list of references, and a list of as many hypotheses; or give two files"
_DELETED, _IGNORED = "counted as deleted", "not scored"

_Score = TypeVar("_Score", bound=Score)


@takes_settings(SpeakerSettings)
@takes_settings(ScoringSettings)
@command_scope()
def score(
    references: Texts,
    hypotheses: Texts,
    *,
    languages: str | Iterable[str] | None = None,
    against: Texts | None = None,
    tagger: str | PathLike[str] | None = None,
    speakers: bool = False,
    **settings: Any,
) -> ScoreReport:
    """Measure error rates: overall, for each language, at the switches, and in who spoke.

    Give two lists of texts, which are paired in order, or two tables with `id` and `text` columns.
    Either file may also be a transcript's JSON, SegLST, RTTM, or a folder of them. Whole recordings
    are then compared, with DER and cpMER where both sides say who spoke.

    languages: The codes or names of the languages in the texts.
    against: Another system's hypotheses, for a paired comparison.
    tagger: A file from `plait tag --train`.
    speakers: Pair two tables by recording, and not by id.
    """
    for_speakers = SpeakerSettings.taken_from(settings)
    tags = language_tags(languages)
    shared: dict[str, Any] = {
        "settings": ScoringSettings.of(settings),
        "languages": language_codes(tags),
        "tagger": load_tagger(tagger) or romanised_tagger(tags),
    }
    speakers = speakers or bool(for_speakers.rttm)
    given = [references, hypotheses, *([] if against is None else [against])]
    paths = [path for side in given if (path := _path(side))]
    if len(paths) < len(given):
        sides = [_numbered(side) for side in given]
        if len(set(map(len, sides))) > 1:
            raise UsageError(_USAGE)
        if speakers:
            raise UsageError("lists of texts have no speakers; give two files")
        return score_utterances(list(sides[0].values()), *sides[1:], **shared)

    shared["title"] = f"{paths[1].name} against {paths[0].name}"
    is_by_id = not speakers and all(map(is_table, paths))
    if is_by_id and (report := _score_tables(paths, partial(score_utterances, **shared))):
        return report
    recordings, systems = _read_recordings(paths, for_speakers.rttm)
    report = score_recordings(recordings, *systems, collar=for_speakers.collar, **shared)
    if not (report.utterances or report.speakers):
        raise FileError(
            f"{paths[1]}: has nothing to compare with {paths[0]}; both need words, "
            "or speakers with times, as from `plait transcribe --speakers auto`"
        )
    if not report.speakers and (speakers or any(len(r.speakers) > 1 for r in recordings)):
        logger.warning("only the words are scored, as not both sides say who spoke them")
    return report


def _score_tables(
    paths: Sequence[Path], score_by_id: Callable[..., ScoreReport]
) -> ScoreReport | None:
    """Score tables by their ids, with a warning for the ids that one side lacks.

    There is no score if the hypothesis has speakers' turns of its own making.
    """
    references, *systems = map(read_manifest, paths)
    ids = dict.fromkeys(utterance.id for utterance in references)
    if systems[0] and all(u.path and u.end and u.speaker and u.id not in ids for u in systems[0]):
        return None
    keyed = [{utterance.id: utterance for utterance in system} for system in systems]
    for path, hypotheses in zip(paths[1:], keyed, strict=True):
        _warn_of_unpaired(path, [name for name in ids if name not in hypotheses], _DELETED)
        _warn_of_unpaired(paths[0], [name for name in hypotheses if name not in ids], _IGNORED)
    return score_by_id(references, *keyed)


def _read_recordings(
    paths: Sequence[Path], rttm: Path | None
) -> tuple[list[Recording], list[dict[str, Recording]]]:
    """The reference's recordings, and each system's by their names in the reference."""
    from plait.pipeline.reading import load

    read, (reference, *others) = RecordingReader(load), paths
    systems = list(map(read, others))
    if not (references := read(reference, {recording.name for recording in systems[0]})):
        raise FileError(f"{reference}: has no utterances or turns")
    if (beside := rttm_beside(reference, references)) and not any(map(beside.samefile, others)):
        rttm = rttm or beside
    references = read.with_turns(references, rttm)
    keyed = [partners(references, system) for system in systems]
    for path, system, paired in zip(others, systems, keyed, strict=True):
        if len(references) == len(system) == 1 and not paired:
            logger.info("Took %s for the recording %s", system[0].name, references[0].name)
            paired[references[0].name] = system[0]
        _warn_of_unpaired(path, [r.name for r in references if r.name not in paired], _DELETED)
        _warn_of_unpaired(reference, [r.name for r in unpaired(system, paired)], _IGNORED)
    return references, keyed


def _warn_of_unpaired(path: Path, names: Sequence[str], outcome: str) -> None:
    if names:
        logger.warning("%s lacks %s; %s", path, some(names), outcome)


def score_recordings(
    references: Sequence[Recording],
    hypotheses: Mapping[str, Recording],
    against: Mapping[str, Recording] | None = None,
    *,
    collar: float,
    settings: ScoringSettings,
    languages: tuple[str, ...] = (),
    tagger: Tagger | None = None,
    title: str = "Scores",
) -> ScoreReport:
    """Score each recording's text as one utterance, and who spoke where both sides say.

    A reference in which somebody speaks, but which has no text, has not been transcribed.
    """
    systems = [hypotheses, *([] if against is None else [against])]
    is_text = any(r.has_text for r in references) and all(has_words(s.values()) for s in systems)
    transcribed = [r for r in references if is_text and (r.has_text or not r.speakers)]
    texts = [
        {name: concatenated(name, r.utterances or ()) for name, r in s.items()} for s in systems
    ]
    report = score_utterances(
        [concatenated(recording.name, recording.utterances or ()) for recording in transcribed],
        *texts,
        settings=settings,
        languages=languages,
        tagger=tagger,
        title=title,
    )

    def tokenise(streams: list[Utterance]) -> list[list[str]]:
        if settings.normalize:
            from plait.corpus.spoken import spoken_pairs

            codes = languages or (tagger.languages if tagger else ())
            streams = spoken_pairs(streams, {}, codes)[0]
        return [report.comparison.reference.tokenizer.tokens(stream.text) for stream in streams]

    def with_speakers(score: _Score, system: Mapping[str, Recording]) -> _Score:
        speakers = score_speakers(references, system, collar, tokenise)
        samples = speakers.samples if speakers else {}
        intervals = {name: bootstrap.interval(*sample) for name, sample in samples.items()}
        missing = tuple(r.name for r in references if r.name not in system)
        return replace(
            score, speakers=speakers, intervals={**score.intervals, **intervals}, missing=missing
        )

    report = with_speakers(report, hypotheses)
    if against is None or report.against is None:
        return report
    other = with_speakers(report.against, against)
    by_speakers = compare_speakers(report.speakers, other.speakers)
    return replace(report, against=other, differences={**report.differences, **by_speakers})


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
    if not (languages or tagger or any(row.tags or row.languages for row in references)):
        languages = _languages_heard(references, hypotheses.values())

    def aligned(system: Mapping[str, Utterance]) -> Comparison:
        spoken, letters = settings.normalize, settings.letters
        exact = Comparison.of(references, system, languages, tagger, spoken=spoken, letters=letters)
        return exact.forgiving(spelling_variants) if settings.any_spelling else exact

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


def _languages_heard(
    references: Iterable[Utterance], hypotheses: Iterable[Utterance]
) -> tuple[str, ...]:
    """The hypotheses' tags can tell which language a script stands for, as Nepali from Hindi."""
    tags = Counter(tag for row in hypotheses for tag in row.tags if tag not in (NEUTRAL, MIXED))
    text = "".join(row.text for row in references) if tags else ""
    # Text that is all in Latin letters stays undetermined, whatever was heard.
    return languages_by_script(text) and languages_by_script(text, dict(tags.most_common()))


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
