"""Print a transcript in its format, to a pipe or a terminal."""

import sys

from plait.cli.terminal import emit, emit_bytes
from plait.errors import UsageError
from plait.files import STDIN
from plait.formats import render_file
from plait.pipeline.outputs import Destination
from plait.types.transcript import Transcript


def check_printable(destination: Destination) -> None:
    """Refuse, before any work is done, a binary format that would go to a terminal."""
    kind = destination.format if STDIN in destination.files else destination.printed
    if kind and kind.is_binary and sys.stdout and sys.stdout.isatty():
        raise UsageError(f"{kind} cannot be shown in a terminal; give --output or --output-dir")


def print_transcript(transcript: Transcript, destination: Destination) -> None:
    """Prints nothing if the destination is files."""
    if kind := destination.printed:
        content = render_file(transcript, kind, limits=destination.limits).content
        if kind.is_binary:
            emit_bytes(content)
        else:
            emit(content.decode(), end="")
