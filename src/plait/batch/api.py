"""Transcribe many recordings, which then share the model's batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from plait.audio.inputs import AudioInput
from plait.batch.cluster import Cluster
from plait.batch.delivery import Delivery
from plait.batch.identity import input_files, input_streams
from plait.batch.inputs import Inputs
from plait.batch.result import Result
from plait.batch.runs import results_in_memory
from plait.batch.transcribing import BatchRun
from plait.corpus.arguments import StrPath
from plait.errors import SettingError, UsageError
from plait.files import protect_inputs
from plait.formats import Format
from plait.formats.settings import DEFAULT_LIMITS, SubtitleLimits
from plait.options import DEFAULT_MODEL, Options
from plait.pipeline.checkpoint import discard_old_checkpoints
from plait.pipeline.loading import Model
from plait.pipeline.outputs import Destination, Paths
from plait.pipeline.transcriber import Transcriber
from plait.settings import takes_settings
from plait.types.progress import OnProgress, ignore_progress


@takes_settings(SubtitleLimits)
@takes_settings(Options, without=["model"])
def transcribe_many(
    recordings: Iterable[AudioInput],
    *,
    model: Model = DEFAULT_MODEL,
    sample_rate: int | None = None,
    output_dir: StrPath | None = None,
    formats: str | Iterable[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    ray: str | None = None,
    workers: int = 0,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Iterator[Result]:
    """Yield a result for each recording, in order. One that fails does not stop the rest.

    recordings: Anything that `transcribe` takes, in any iterable, such as a dataset.
    output_dir: Write the transcripts here, in `formats`, as `plait transcribe` does. The
        recordings are then paths, which may be folders and manifests too, and `overwrite` and
        `resume` say what to do about outputs that exist.
    ray: "local", or a cluster's address, to spread paths over at most `workers` processes.
        With `output_dir` too, the results come as they are finished.
    """
    if not isinstance(recordings, Iterable) or isinstance(recordings, str | bytes | Mapping):
        raise SettingError(f"recordings: should be a list of them, not {recordings!r:.80}")
    if not (output_dir or ray or workers):
        if formats or resume:
            raise UsageError("formats and resume need an output_dir")
        if SubtitleLimits.taken_from(settings) != DEFAULT_LIMITS:
            raise UsageError("the limits of subtitles need an output_dir")
        transcriber = Transcriber(model, on_progress=on_progress, **settings)
        return results_in_memory(recordings, transcriber, sample_rate)
    run = prepare_run(
        list(map(_path, recordings)),
        formats=formats,
        output_dir=output_dir,
        overwrite=overwrite,
        resume=resume,
        ray=ray,
        workers=workers,
        model=model,
        on_progress=on_progress,
        **settings,
    )
    return chain((Result("", error=problem) for problem in run.inputs.problems), run)


def prepare_run(
    sources: Sequence[Path],
    *,
    formats: str | Iterable[str] | None = None,
    output: Paths = None,
    output_dir: StrPath | None = None,
    overwrite: bool = False,
    resume: bool = False,
    ray: str | None = None,
    workers: int = 0,
    **settings: Any,
) -> BatchRun:
    """A run over files, once all that can be refused beforehand has been checked."""
    limits = SubtitleLimits.taken_from(settings)
    transcriber = Transcriber(**settings)
    destination, inputs = Destination.of(formats, output, output_dir, limits), Inputs.find(sources)
    discard_old_checkpoints()
    options, recordings = transcriber.options, inputs.recordings
    paths = [recording.path for recording in recordings if recording.path]
    cluster = Cluster.at(ray, workers, transcriber, [*paths, *input_streams(options)])
    if len(recordings) > 1:
        if destination.files:
            raise UsageError("--output takes one recording; for several use --output-dir")
        if destination.printed not in (None, Format.TXT, Format.JSON, Format.CTM, Format.RTTM):
            raise UsageError(f"several {destination.printed} transcripts need --output-dir")
    protect_inputs(
        [*inputs.given, *input_files(options), *paths],
        (path for recording in recordings for path in destination.targets(recording.id)),
    )
    return BatchRun(inputs, transcriber, Delivery(destination, options, overwrite, resume), cluster)


def _path(recording: AudioInput) -> Path:
    if not isinstance(recording, str | PathLike):
        raise SettingError("with output_dir or ray, the recordings should be paths")
    return Path(recording)
