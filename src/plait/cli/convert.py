"""plait convert"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import options as shared
from plait.cli.models import running_models
from plait.cli.settings import with_settings
from plait.cli.terminal import emit
from plait.formats import render
from plait.options import LIVE_MODEL, TRANSLATION, Options
from plait.pipeline import convert as library
from plait.pipeline.outputs import Destination
from plait.pipeline.translate import TranslationInterrupted


@with_settings(Options, only=["model", *TRANSLATION], model=LIVE_MODEL)
def convert(
    transcript: Annotated[Path, typer.Argument(help="A transcript saved as JSON.")],
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    audio: Annotated[
        Path | None, typer.Option(exists=True, help="The recording, if it has moved.")
    ] = None,
    only: Annotated[
        library.Side | None, typer.Option(case_sensitive=False, help="Write only one of the two.")
    ] = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> None:
    """Write a saved transcript in other formats, or translate it."""
    printed = Destination.of(formats, output, output_dir).printed
    settings |= {"formats": formats, "output": output, "output_dir": output_dir, "audio": audio}
    try:
        with running_models() as on_progress:
            result = library.convert(
                transcript, only=only, overwrite=overwrite, on_progress=on_progress, **settings
            )
    except TranslationInterrupted as interrupt:
        emit(render(interrupt.transcript, printed) if printed else "", end="")
        raise
    if printed:
        emit(render(result.transcript, printed), end="")
    raise typer.Exit(not result.is_complete)
