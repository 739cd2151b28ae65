"""Transcribe a manifest and score the result."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from plait.batch.cluster import Cluster
from plait.batch.identity import input_files, input_streams
from plait.batch.runs import results_of
from plait.corpus.conversations.recording import Recording, recordings_of
from plait.corpus.conversations.sources import RecordingReader, rttm_beside
from plait.corpus.manifest import read_manifest, read_turns, render_manifest, write_manifest
from plait.engines.letters import letters_of
from plait.engines.loading import engine_of
from plait.errors import FileError, UsageError
from plait.evaluation.hypotheses import Hypotheses, RecordingHypotheses, UtteranceHypotheses
from plait.files import check_outputs, command_scope, encoded
from plait.lexicon.romanisation.tagging import romanised_tagger
from plait.options import DEFAULT_MODEL, TRANSLATION, Options
from plait.pipeline.checkpoint import discard_old_checkpoints
from plait.pipeline.loading import Model
from plait.pipeline.outputs import remove_partials, write_partial
from plait.pipeline.reading import load
from plait.pipeline.transcriber import Transcriber
from plait.scoring.api import score_recordings, score_utterances
from plait.scoring.report import ScoreReport, check_report_path
from plait.scoring.settings import ScoringSettings
from plait.scoring.speakers import SpeakerSettings
from plait.settings import refuse_settings, takes_settings
from plait.types.progress import OnProgress, ignore_progress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(ScoreReport):
    engine: str
    hypotheses: dict[str, Utterance]  # by id, of what could be read; with speakers, the segments

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"engine": self.engine}


@takes_settings(SpeakerSettings)
@takes_settings(ScoringSettings)
@takes_settings(Options, without=["model", *TRANSLATION])
@command_scope()
def evaluate(
    manifest: str | PathLike[str],
    *,
    model: Model = DEFAULT_MODEL,
    output: str | PathLike[str] | None = None,
    html: str | PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    ray: str | None = None,
    workers: int = 0,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Evaluation:
    """Transcribe a manifest and score the result. Audio that cannot be read counts as deleted.

    With `speakers`, whole recordings are transcribed, and who spoke is scored too: against the
    rows' `speaker`, `start` and `end`, or against `rttm` or the RTTM file beside the manifest.

    model: A name, a folder, or what `load_model` returned.
    output: Save the hypotheses here, as a table.
    html: Write a page with plots and alignments here.
    resume: Go on from where a run with the same settings was stopped.
    ray: "local", or a cluster's address, to spread the work over at most `workers` processes.
    """
    refuse_settings(settings, TRANSLATION)
    manifest = Path(manifest)
    output, html = (Path(path) if path else None for path in (output, html))
    for_speakers = SpeakerSettings.taken_from(settings)
    given = {f.name: settings.pop(f.name) for f in fields(ScoringSettings) if f.name in settings}
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    options = transcriber.options
    discard_old_checkpoints()
    cluster = Cluster.at(ray, workers, transcriber, input_streams(options))
    check_report_path(html)
    scoring = ScoringSettings.of(given)
    scoring = replace(scoring, letters=scoring.letters or letters_of(options.model))
    if for_speakers.rttm and not options.speakers:
        raise UsageError("--rttm needs --speakers auto, or their number")
    references = (read_turns if options.speakers else read_manifest)(manifest, with_audio=True)
    recordings = _recordings(manifest, references, for_speakers.rttm) if options.speakers else []
    inputs = [manifest, *input_files(options), *(reference.path for reference in references)]
    check_outputs([output] if output else [], inputs, overwrite=overwrite)
    if output and html and output.resolve() == html.resolve():
        raise UsageError(f"{html}: give --output and --html different files")

    hypotheses: RecordingHypotheses | UtteranceHypotheses
    if recordings:
        whole = [Utterance(recording.name, "", recording.audio) for recording in recordings]
        hypotheses = RecordingHypotheses(manifest, whole, options, resume=resume)
    else:
        hypotheses = UtteranceHypotheses(manifest, references, options, resume=resume)
    try:
        _transcribe(hypotheses, transcriber, cluster, lambda f: on_progress(manifest.name, f))
        if output:
            write_manifest(output, hypotheses.rows())
            remove_partials(output, manifest)
        shared: dict[str, Any] = {
            "settings": scoring,
            "languages": options.languages,
            "tagger": transcriber.tagger or romanised_tagger(options.language_tags),
            "title": f"{options.model} on {manifest.name}",
        }
        if isinstance(hypotheses, RecordingHypotheses):
            shared["collar"] = for_speakers.collar
            report = score_recordings(recordings, hypotheses.recordings(), **shared)
        else:
            report = score_utterances(references, hypotheses.by_id(), **shared)
        if html:
            report.write_html(html)
            logger.info("Wrote %s", html)
    except BaseException:
        _keep_partial(hypotheses, manifest, output)
        raise
    hypotheses.discard()
    engine = engine_of(options.model) if cluster else transcriber.recognizer.capabilities.engine
    return Evaluation(**vars(report), engine=engine, hypotheses=hypotheses.by_id())


def _recordings(manifest: Path, rows: Sequence[Utterance], rttm: Path | None) -> list[Recording]:
    """There are none if nothing says who spoke. The rows are then scored one by one."""
    recordings = recordings_of(rows)
    rttm = rttm or rttm_beside(manifest, recordings)
    recordings = RecordingReader(load).with_turns(recordings, rttm)
    if any(r.has_turns or (r.has_text and r.speakers) for r in recordings):
        return recordings
    lack = (
        f"{manifest}: has no speakers to score; give it speaker, start and end columns, or --rttm"
    )
    if not any(row.text for row in rows):
        raise FileError(lack)
    logger.warning("%s", lack)
    return []


def _transcribe(
    hypotheses: Hypotheses[Any],
    transcriber: Transcriber,
    cluster: Cluster | None,
    on_fraction: Callable[[float], None],
) -> None:
    # File by file, so that a long recording is decoded once for all its stretches.
    left = sorted((r for r in hypotheses.sources if r not in hypotheses), key=lambda r: str(r.path))
    if cluster:
        results = cluster.results(left, transcriber.options)
    else:
        results = (pair for pair in enumerate(results_of(left, transcriber.quiet())))
    with closing(results):
        on_fraction(0)
        for count, (index, result) in enumerate(results, start=1):
            if result.error or not result.transcript:
                logger.error("%s; %s counts as deleted", result.error, left[index].id)
            else:
                hypotheses.add(left[index], result.transcript)
            on_fraction(count / len(left))


def _keep_partial(hypotheses: Hypotheses[Any], manifest: Path, output: Path | None) -> None:
    """It gives no score, which would be taken for the whole manifest's."""
    done, total = sum(row in hypotheses for row in hypotheses.sources), len(hypotheses.sources)
    if not done:
        return
    hypotheses.save()
    if output and done < total:
        content = encoded(render_manifest(hypotheses.rows(), output.parent))
        logger.info("Wrote %s", write_partial(output, content, manifest))
    logger.error(
        "%s: stopped after %d of %d %s; the same command with --resume goes on from there",
        manifest,
        done,
        total,
        hypotheses.unit,
    )
