"""plait live"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from plait.audio.sources import AudioSource, microphones, open_source
from plait.cli import options as shared
from plait.cli.captions import Captions
from plait.cli.models import running_models
from plait.cli.printing import check_printable, print_transcript
from plait.cli.settings import with_settings
from plait.cli.signals import handling_stop_signals
from plait.cli.terminal import emit, messages
from plait.formats import Format, render
from plait.options import LIVE_MODEL, Options, RawFormat
from plait.pipeline.api import NOT_LIVE
from plait.pipeline.live.partials import warm_up
from plait.pipeline.live.saving import follow, live_targets, save
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.outputs import Destination
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import is_failure


@with_settings(RawFormat)
@with_settings(Options, without=NOT_LIVE, model=LIVE_MODEL)
def live(
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    overwrite: shared.Overwrite = False,
    microphone: Annotated[
        str | None, typer.Option(help="The microphone's number, or a part of its name.")
    ] = None,
    list_microphones: Annotated[
        bool, typer.Option("--list-microphones", help="List the microphones.")
    ] = False,
    **settings: Any,
) -> None:
    """Transcribe the microphone, or raw audio piped in. Ctrl-C stops, and saves the transcript."""
    if list_microphones:
        emit("".join(f"{number}\t{name}\n" for number, name in microphones().items()), end="")
        return
    raw = [settings.pop(name) for name in ("rate", "encoding", "channels")]
    destination = Destination.of(formats, output, output_dir)
    check_printable(destination)
    printed = destination.printed or Format.TXT
    with running_models() as on_progress:
        transcriber = Transcriber(on_progress=on_progress, **settings)
        targets = live_targets(destination, overwrite=overwrite)
        has_translator = transcriber.try_translator()
        source = open_source(microphone, *raw)
        warm_up(transcriber)
    run, languages = LiveTranscription(transcriber, source.pcm), transcriber.options.languages
    captions = Captions(
        languages, prints=printed == Format.TXT, translates=bool(transcriber.translator)
    )
    try:
        with _stopping(source), captions:
            updates = follow(source, run, targets)
            messages.print(f"Listening to {source.name}. Ctrl-C stops.", style="dim")
            for update in updates:
                captions.show(update)
    finally:
        transcript = run.transcript
        is_saved = save(transcript, targets)
        if not is_saved:
            emit(render(transcript, Format.JSON), end="")
        elif printed != Format.TXT:
            print_transcript(transcript, destination)
    raise typer.Exit(not (has_translator and is_saved) or any(map(is_failure, transcript.notices)))


@contextmanager
def _stopping(source: AudioSource) -> Iterator[None]:
    """The first Ctrl-C ends the input, and the rest is worked off. A second one ends the work."""

    def stop(number: int, frame: object) -> None:
        source.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    try:
        # A script stops its background job with SIGINT, which such a job starts by ignoring.
        with handling_stop_signals(stop, always=[signal.SIGINT]):
            yield
    finally:
        source.stop()
