"""plait align"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.audio.decode import AUDIO_SUFFIXES
from plait.batch.aligning import OPTIONS, align_many
from plait.cli import options as shared
from plait.cli.models import running_models
from plait.cli.palette import report
from plait.cli.printing import check_printable, print_transcript
from plait.cli.settings import with_settings
from plait.cli.terminal import complain, emit_json
from plait.errors import UsageError
from plait.formats import Format
from plait.options import ALIGNING_MODEL, Options
from plait.pipeline import api
from plait.pipeline.outputs import Destination, name_of, write_transcript


@with_settings(Options, only=["model", *OPTIONS], model=ALIGNING_MODEL)
def align(
    audio: Annotated[
        Path, typer.Argument(help="An audio or video file, or a manifest.", readable=False)
    ],
    text_file: Annotated[
        Path | None, typer.Argument(help="What the audio says, as plain text.")
    ] = None,
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> None:
    """Find the time of each word of a known transcript. The default format is JSON."""
    if text_file is None:
        if output or audio.suffix.lower() in AUDIO_SUFFIXES:
            raise UsageError("give a recording and its text, or a manifest and --output-dir")
        is_printed = not output_dir and formats in (None, [Format.JSON])
        writing = {} if is_printed else {"formats": formats, "output_dir": output_dir}
        raise typer.Exit(_align_rows(audio, is_printed, overwrite=overwrite, **writing, **settings))
    destination = Destination.of(formats or ([] if output else [Format.JSON]), output, output_dir)
    check_printable(destination)
    targets = destination.free_targets(name_of(audio), audio, overwrite)
    with running_models() as on_progress:
        transcript = api.align(audio, text_file, on_progress=on_progress, **settings)
    write_transcript(transcript := replace(transcript, audio=audio), targets)
    print_transcript(transcript, destination)
    for notice in transcript.notices:
        report(notice, f"{audio}: ")


def _align_rows(manifest: Path, is_printed: bool, **settings: Any) -> bool:
    """Returns whether any failed."""
    has_failed = False
    with running_models() as on_progress:
        for result in align_many(manifest, on_progress=on_progress, **settings):
            if result.error:
                complain(result.error)
                has_failed = True
            if is_printed:
                emit_json({"id": result.name} | result.to_dict())
            for notice in result.transcript.notices if result.transcript else ():
                report(notice, f"{result.name}: ")
    return has_failed
