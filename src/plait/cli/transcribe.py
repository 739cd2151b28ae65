"""plait transcribe"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.batch.api import prepare_run
from plait.cli.models import running_models
from plait.cli.options import Output
from plait.cli.results import ResultPrinter
from plait.cli.settings import with_keywords, with_settings
from plait.formats.settings import SubtitleLimits
from plait.options import Options

_AUDIO = "Audio or video files, folders or manifests; - is standard input."


@with_settings(SubtitleLimits)
@with_settings(Options)
@with_keywords(prepare_run, output=Output)
def transcribe(
    audio: Annotated[list[Path], typer.Argument(help=_AUDIO, readable=False)], **settings: Any
) -> None:
    """Transcribe recordings. Without --languages, plait finds them and says which."""
    with running_models() as on_progress:
        summary = ResultPrinter(prepare_run(audio, on_progress=on_progress, **settings)).show()
    raise typer.Exit(bool(summary.failed))
