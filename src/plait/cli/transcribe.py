"""plait transcribe"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from plait.batch.delivery import Delivery
from plait.batch.inputs import Inputs
from plait.batch.setup import Setup
from plait.cli import models
from plait.cli import options as shared
from plait.cli.batch import Batch
from plait.cli.summary import Summary
from plait.cli.translating import Translating
from plait.errors import UsageError
from plait.files import protect_inputs
from plait.formats import Format
from plait.pipeline.api import DEFAULT_MODEL, Device, split_keywords
from plait.pipeline.checkpoint import discard_old_checkpoints
from plait.pipeline.progress import Channels
from plait.text.chinese import ChineseScript
from plait.text.languages import language_codes


def transcribe(
    audio: Annotated[
        list[Path],
        typer.Argument(
            help="Audio or video files, folders or manifests; - is standard input.", readable=False
        ),
    ],
    languages: shared.Languages = None,
    model: shared.Model = DEFAULT_MODEL,
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    keywords: shared.Keywords = None,
    prompt: shared.Prompt = "",
    verbatim: shared.Verbatim = False,
    tagger: shared.TaggerFile = None,
    lm: shared.Lm = None,
    lm_weight: shared.LmWeight = None,
    translate_to: shared.TranslateTo = None,
    translator: shared.TranslatorName = None,
    chinese: shared.Chinese = ChineseScript.SIMPLIFIED,
    channels: Annotated[
        Channels, typer.Option(case_sensitive=False, help="separate keeps a call's sides apart.")
    ] = Channels.MIX,
    track: shared.Track = None,
    overwrite: shared.Overwrite = False,
    resume: shared.Resume = False,
    device: models.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
    ray: models.Ray = None,
    workers: models.Workers = 0,
) -> None:
    """Transcribe recordings. Without --languages, plait finds them and says which."""
    setup = Setup(
        model=model,
        languages=language_codes(languages),
        keywords=split_keywords(keywords or ()),
        chinese=chinese,
        channels=channels,
        prompt=prompt,
        tagger=tagger,
        lm=lm,
        lm_weight=lm_weight,
        translate_to=translate_to,
        translator=translator,
        device=device,
        threads=threads,
        track=track,
        verbatim=verbatim,
    )
    discard_old_checkpoints()
    delivery = Delivery(shared.destination(formats, output, output_dir), setup, overwrite, resume)
    recognizer = cache(lambda: models.open_model(model, device, threads))
    translating = Translating(translate_to, translator, chinese, recognizer, device, threads)
    inputs = Inputs.find(audio)
    recordings = (recording.path for recording in inputs.recordings if recording.path)
    cluster = models.open_cluster(ray, workers, [*recordings, *setup.streams])
    _check(delivery, inputs, audio)
    summary = Summary(inputs.passed_over)
    batch = Batch(inputs.recordings, delivery, setup.options(), summary)
    for problem in inputs.problems:
        summary.fail(problem)
    try:
        if cluster:
            batch.run_on(cluster)
        else:
            batch.run_here(recognizer, translating)
    finally:
        if summary.count > 1 or (inputs.recordings and summary.count and inputs.passed_over):
            summary.show()
    raise typer.Exit(bool(summary.failed))


def _check(delivery: Delivery, inputs: Inputs, given: Sequence[Path]) -> None:
    destination = delivery.destination
    if len(inputs.recordings) > 1:
        if destination.files:
            raise UsageError("--output takes one recording; for several use --output-dir")
        if destination.printed not in (None, Format.TXT, Format.JSON, Format.CTM):
            raise UsageError(f"several {destination.printed} transcripts need --output-dir")
    protect_inputs(
        [*given, *delivery.setup.files, *(recording.path for recording in inputs.recordings)],
        (path for recording in inputs.recordings for path in destination.targets(recording.id)),
    )
