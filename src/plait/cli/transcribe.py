"""plait transcribe"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.batch.api import prepared
from plait.batch.inputs import Inputs
from plait.cli import models
from plait.cli import options as shared
from plait.cli.results import ResultPrinter
from plait.cli.settings import with_settings
from plait.options import Options
from plait.pipeline.outputs import Destination
from plait.pipeline.transcriber import Transcriber


@with_settings(Options)
def transcribe(
    audio: Annotated[
        list[Path],
        typer.Argument(
            help="Audio or video files, folders or manifests; - is standard input.", readable=False
        ),
    ],
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    overwrite: shared.Overwrite = False,
    resume: shared.Resume = False,
    ray: models.Ray = None,
    workers: models.Workers = 0,
    **settings: Any,
) -> None:
    """Transcribe recordings. Without --languages, plait finds them and says which."""
    with models.running_models() as on_progress:
        transcriber = Transcriber(on_progress=on_progress, **settings)
        destination, inputs = Destination.of(formats, output, output_dir), Inputs.find(audio)
        printer = ResultPrinter(inputs, destination.printed, transcriber.options, bool(ray))
        run = prepared(inputs, transcriber, destination, overwrite, resume, ray, workers, printer)
        printer.show(run)
    raise typer.Exit(bool(printer.summary.failed))
