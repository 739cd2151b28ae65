"""Write or print one transcript, for the commands that make a single one."""

from collections.abc import Iterable
from pathlib import Path

from plait.cli.terminal import complain, emit, messages
from plait.files import check_outputs, is_stream, partial_path
from plait.formats import render
from plait.pipeline.outputs import Destination, Targets, write_transcript
from plait.types.transcript import Transcript


def checked_targets(
    targets: Targets, inputs: Iterable[Path | None], *, overwrite: bool, is_partial: bool = False
) -> Targets:
    """The names that the outputs will have, once they are known to be free and writable."""
    if is_partial:
        targets = {p if k.marks_partial else partial_path(p): k for p, k in targets.items()}
    check_outputs(targets, inputs, overwrite=overwrite)
    return targets


def deliver(transcript: Transcript, destination: Destination, targets: Targets, name: Path) -> bool:
    """Returns False if a partial transcript went where nothing can mark it."""
    for path in write_transcript(transcript, targets):
        messages.print(f"Wrote {path}", style="dim")
    if destination.printed:
        emit(render(transcript, destination.printed), end="")
    streamed = [destination.printed, *(kind for path, kind in targets.items() if is_stream(path))]
    if transcript.partial:
        complain(f"{name}: the transcript is partial")
    return not transcript.partial or all(kind.marks_partial for kind in streamed if kind)
