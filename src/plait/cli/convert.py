"""plait convert"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.options import Output, option, typed
from plait.cli.printing import check_printable, print_transcript
from plait.cli.settings import with_keywords, with_settings
from plait.cli.terminal import stage_bars
from plait.corpus.settings import Level
from plait.formats.settings import SubtitleLimits
from plait.options import Options
from plait.pipeline import convert as library
from plait.pipeline.outputs import Destination
from plait.types.progress import OnProgress


@with_settings(SubtitleLimits)
@with_settings(Options, only=library.OPTIONS)
@with_keywords(
    library.convert,
    output=Output,
    audio=option(Path, "The recording, if the file does not link to it.", exists=True),
    tier=option(list[str], "Read speech from this ELAN or Praat tier, or a pattern: 'tx@*'."),
    corrected_in=option(Level, "The copy of the text to read, where the file's copies differ."),
    align=option(bool, "Time new words by the recording, if it is there.", "--align/--no-align"),
    replace=option(Path, "A glossary: on each line a wrong spelling and the right one."),
    model=option(str, "The recognizer that aligns, and translates to English.", "--model", "-m"),
    only=option(library.Side, "Write only one of the two."),
)
def convert(
    context: typer.Context,
    transcript: Annotated[
        Path, typer.Argument(help="plait's JSON, or an ELAN, Praat, SRT or VTT file.")
    ],
    **settings: Any,
) -> None:
    """Write a transcript in other formats, with its corrections, speakers or a translation."""
    given = typed(context, settings)
    limits = SubtitleLimits.taken_from(dict(given))
    formats, output, output_dir = map(given.get, ("formats", "output", "output_dir"))
    destination = Destination.of(formats, output, output_dir, limits)
    check_printable(destination)
    try:
        with _progress(given) as on_progress:
            result = library.convert(transcript, on_progress=on_progress, **given)
    except KeyboardInterrupt as interrupt:  # while translating, it carries the transcript
        if unfinished := getattr(interrupt, "transcript", None):
            print_transcript(unfinished, destination)
        raise
    print_transcript(result.transcript, destination)
    raise typer.Exit(not result.is_complete)


def _progress(given: Mapping[str, Any]) -> AbstractContextManager[OnProgress]:
    """Setting up for models imports the engines, which takes longer than a plain conversion."""
    if not given.keys() & {"audio", "speakers", "translate_to"}:
        return stage_bars()
    from plait.cli.models import running_models

    return running_models()
