"""plait convert"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.formats import load, render, save
from plait.pipeline.outputs import refuse_to_replace


def convert(
    transcript: Annotated[Path, typer.Argument(help="A transcript saved as JSON.")],
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    audio: Annotated[
        Path | None, typer.Option(exists=True, help="The recording, if it has moved.")
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a saved transcript in other formats."""
    destination = shared.destination(formats, output, output_dir)
    targets = destination.plan([transcript])[transcript]
    loaded = load(transcript)
    loaded = replace(loaded, audio=audio or loaded.audio)
    if not overwrite:
        refuse_to_replace(targets)
    for target, kind in targets.items():
        save(loaded, target, kind)
    if not targets:
        sys.stdout.write(render(loaded, destination.format))
