"""What the corpus commands share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from plait.cli.terminal import messages
from plait.corpus.manifest import Utterance, write_manifest
from plait.errors import UsageError
from plait.files import check_writable
from plait.pipeline.outputs import refuse_to_replace

Manifest = Annotated[Path, typer.Argument(help="A table with id, path and text columns.")]
Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path], *, overwrite: bool) -> None:
    read = {path.resolve() for path in inputs}
    for output in outputs:
        if output.resolve() in read:
            raise UsageError(f"{output}: the output would replace the input")
    refuse_to_replace(() if overwrite else outputs)
    check_writable(outputs[0])


def check_audio_is_elsewhere(folder: Path, utterances: Iterable[Utterance]) -> None:
    """Files in the folder are about to be replaced, so it must hold no source."""
    for path in {utterance.path for utterance in utterances if utterance.path}:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{folder}: holds the input's audio; choose another --output")


def moved(utterances: Iterable[Utterance], folder: Path) -> list[Utterance]:
    return [replace(u, path=folder / u.path.name) for u in utterances if u.path]


def write(path: Path, utterances: Sequence[Utterance]) -> None:
    write_manifest(path, utterances)
    messages.print(f"Wrote {path}: {len(utterances)} utterances")


def report_left_out(source: Path, reasons: Counter[str]) -> None:
    if reasons:
        counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        messages.print(f"{source}: left out {counts}", style="yellow")
