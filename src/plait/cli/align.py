"""plait align"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import options as shared
from plait.cli.models import running_models
from plait.cli.palette import report
from plait.cli.settings import with_settings
from plait.cli.terminal import emit
from plait.formats import Format, render
from plait.options import ALIGNING_MODEL, RUNTIME, Options
from plait.pipeline import api
from plait.pipeline.outputs import Destination, name_of, write_transcript


@with_settings(Options, only=["model", "languages", "track", *RUNTIME], model=ALIGNING_MODEL)
def align(
    audio: Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)],
    text_file: Annotated[Path, typer.Argument(help="What is said in it, as plain text.")],
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> None:
    """Find the time of each word of a known transcript. The default format is JSON."""
    destination = Destination.of(formats or ([] if output else [Format.JSON]), output, output_dir)
    targets = destination.free_targets(name_of(audio), audio, overwrite)
    with running_models() as on_progress:
        transcript = api.align(audio, text_file, on_progress=on_progress, **settings)
    write_transcript(transcript := replace(transcript, audio=audio), targets)
    if destination.printed:
        emit(render(transcript, destination.printed), end="")
    for notice in transcript.notices:
        report(notice, f"{audio}: ")
