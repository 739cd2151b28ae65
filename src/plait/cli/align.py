"""plait align"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from plait.audio.decode import AudioFile
from plait.cli import models
from plait.cli import options as shared
from plait.cli.palette import report
from plait.cli.terminal import messages
from plait.errors import FileError, UsageError
from plait.files import check_writable, read_text
from plait.formats import Format, render, save
from plait.pipeline.api import ALIGNING_MODEL, Device
from plait.pipeline.forced import force, untimed_words
from plait.pipeline.outputs import refuse_to_replace
from plait.text.languages import language_codes
from plait.text.scripts import languages_by_script


def align(
    audio: Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)],
    text_file: Annotated[Path, typer.Argument(help="What is said in it, as plain text.")],
    languages: shared.Languages = None,
    model: shared.Model = ALIGNING_MODEL,
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    overwrite: shared.Overwrite = False,
    device: models.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Find the time of each word of a known transcript. The default format is JSON."""
    destination = shared.destination(
        formats or ([] if output else [Format.JSON]), output, output_dir
    )
    targets = destination.targets(audio)
    refuse_to_replace(() if overwrite else targets)
    for target in targets:
        check_writable(target)
    sound, text = AudioFile.open(audio), read_text(text_file)
    if not (codes := language_codes(languages) or languages_by_script(text)):
        raise UsageError("name the text's languages, as in --languages es,en")
    if not (words := untimed_words(text, codes)):
        raise FileError(f"{text_file}: has no words")
    recognizer = models.open_model(model, device, threads)
    with messages.status("Aligning"):
        transcript = force(sound, words, recognizer)
    for target, kind in targets.items():
        save(transcript, target, kind)
        messages.print(f"Wrote {target}", style="dim")
    if not targets:
        sys.stdout.write(render(transcript, destination.format))
    for notice in transcript.notices:
        report(notice, f"{audio}: ")
