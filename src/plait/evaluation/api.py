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
from plait.corpus.manifest import read_manifest, render_manifest, write_manifest
from plait.engines.letters import letters_of
from plait.engines.loading import engine_of
from plait.errors import UsageError
from plait.evaluation.hypotheses import Hypotheses
from plait.files import check_outputs, command_scope, encoded
from plait.options import DEFAULT_MODEL, TRANSLATION, Options
from plait.pipeline.checkpoint import discard_old_checkpoints
from plait.pipeline.loading import Model
from plait.pipeline.outputs import remove_partials, write_partial
from plait.pipeline.transcriber import Transcriber
from plait.scoring.api import score_utterances
from plait.scoring.report import ScoreReport, check_report_path
from plait.scoring.settings import ScoringSettings
from plait.settings import refuse_settings, takes_settings
from plait.types.progress import OnProgress, ignore_progress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(ScoreReport):
    engine: str
    hypotheses: dict[str, Utterance]  # by id, without the utterances that could not be read

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"engine": self.engine}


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

    model: A name, a folder, or what `load_model` returned.
    output: Save the hypotheses here, as a table.
    html: Write a page with plots and alignments here.
    resume: Go on from where a run with the same settings was stopped.
    ray: "local", or a cluster's address, to spread the work over at most `workers` processes.
    """
    refuse_settings(settings, TRANSLATION)
    manifest = Path(manifest)
    output, html = (Path(path) if path else None for path in (output, html))
    given = {f.name: settings.pop(f.name) for f in fields(ScoringSettings) if f.name in settings}
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    options = transcriber.options
    discard_old_checkpoints()
    cluster = Cluster.at(ray, workers, transcriber, input_streams(options))
    check_report_path(html)
    scoring = ScoringSettings.of(given)
    scoring = replace(scoring, letters=scoring.letters or letters_of(options.model))
    references = read_manifest(manifest, with_audio=True)
    inputs = [manifest, *input_files(options), *(reference.path for reference in references)]
    check_outputs([output] if output else [], inputs, overwrite=overwrite)
    if output and html and output.resolve() == html.resolve():
        raise UsageError(f"{html}: give --output and --html different files")

    hypotheses = Hypotheses(manifest, references, options, resume=resume)
    try:
        _transcribe(
            references, hypotheses, transcriber, cluster, lambda f: on_progress(manifest.name, f)
        )
        if output:
            write_manifest(output, list(hypotheses.by_id().values()))
            remove_partials(output, manifest)
        report = score_utterances(
            references,
            hypotheses.by_id(),
            settings=scoring,
            languages=options.languages,
            tagger=transcriber.tagger,
            title=f"{options.model} on {manifest.name}",
        )
        if html:
            report.write_html(html)
            logger.info("Wrote %s", html)
    except BaseException:
        _keep_partial(hypotheses, manifest, len(references), output)
        raise
    hypotheses.discard()
    engine = engine_of(options.model) if cluster else transcriber.recognizer.capabilities.engine
    return Evaluation(**vars(report), engine=engine, hypotheses=hypotheses.by_id())


def _transcribe(
    references: Sequence[Utterance],
    hypotheses: Hypotheses,
    transcriber: Transcriber,
    cluster: Cluster | None,
    on_fraction: Callable[[float], None],
) -> None:
    # File by file, so that a long recording is decoded once for all its stretches.
    left = sorted((row for row in references if row not in hypotheses), key=lambda r: str(r.path))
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


def _keep_partial(hypotheses: Hypotheses, manifest: Path, total: int, output: Path | None) -> None:
    """It gives no score, which would be taken for the whole manifest's."""
    if not (done := list(hypotheses.by_id().values())):
        return
    hypotheses.save()
    if output and len(done) < total:
        content = encoded(render_manifest(done, output.parent))
        logger.info("Wrote %s", write_partial(output, content, manifest))
    logger.error(
        "%s: stopped after %d of %d utterances; the same command with --resume goes on from there",
        manifest,
        len(done),
        total,
    )
