"""plait convert"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.models import running_models
from plait.cli.options import Output, option
from plait.cli.settings import with_keywords, with_settings
from plait.cli.terminal import emit
from plait.formats import render
from plait.options import LIVE_MODEL, TRANSLATION, Options
from plait.pipeline import convert as library
from plait.pipeline.outputs import Destination
from plait.pipeline.translate import TranslationInterrupted


@with_settings(Options, only=["model", *TRANSLATION], model=LIVE_MODEL)
@with_keywords(
    library.convert,
    output=Output,
    audio=option(Path, "The recording, if it has moved.", exists=True),
    only=option(library.Side, "Write only one of the two."),
)
def convert(
    transcript: Annotated[Path, typer.Argument(help="A transcript saved as JSON.")], **settings: Any
) -> None:
    """Write a saved transcript in other formats, or translate it."""
    printed = Destination.of(*map(settings.get, ("formats", "output", "output_dir"))).printed
    try:
        with running_models() as on_progress:
            result = library.convert(transcript, on_progress=on_progress, **settings)
    except TranslationInterrupted as interrupt:
        emit(render(interrupt.transcript, printed) if printed else "", end="")
        raise
    if printed:
        emit(render(result.transcript, printed), end="")
    raise typer.Exit(not result.is_complete)
