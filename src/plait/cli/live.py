"""plait live"""

import os
import signal
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from plait.audio import SAMPLE_RATE
from plait.audio.pcm import Encoding
from plait.audio.sources import Gap, Microphone, Pipe, Source, microphones
from plait.cli import models
from plait.cli import options as shared
from plait.cli.captions import Captions
from plait.cli.saving import checked_targets
from plait.cli.signals import handling_stop_signals
from plait.cli.terminal import complain, emit, messages
from plait.cli.translating import Translating
from plait.errors import AudioError, FileError
from plait.files import is_stream
from plait.formats import Format, render
from plait.pipeline.api import LIVE_MODEL, Device, load_rescorer, split_keywords
from plait.pipeline.live.partials import warm_up
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.outputs import Destination, Targets, write_transcript
from plait.pipeline.progress import Options
from plait.pipeline.translate import is_failure
from plait.text.chinese import ChineseScript
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.types.transcript import Transcript

_SAVE_INTERVAL = 30  # seconds of speech that a crash can cost


def live(
    languages: shared.Languages = None,
    model: shared.Model = LIVE_MODEL,
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    keywords: shared.Keywords = None,
    prompt: shared.Prompt = "",
    verbatim: shared.Verbatim = False,
    tagger: shared.TaggerFile = None,
    lm: shared.Lm = None,
    lm_weight: shared.LmWeight = None,
    translate_to: shared.TranslateTo = None,
    translator: shared.TranslatorName = None,
    chinese: shared.Chinese = ChineseScript.SIMPLIFIED,
    microphone: Annotated[
        str | None, typer.Option(help="Its number, or a part of its name.")
    ] = None,
    list_microphones: Annotated[
        bool, typer.Option("--list-microphones", help="List them.")
    ] = False,
    rate: Annotated[int, typer.Option(help="Samples a second on standard input.")] = SAMPLE_RATE,
    encoding: Annotated[
        Encoding, typer.Option(case_sensitive=False, help="Of standard input.")
    ] = Encoding.S16LE,
    channels: Annotated[int, typer.Option(help="On standard input; they are mixed.")] = 1,
    overwrite: shared.Overwrite = False,
    device: models.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Transcribe the microphone, or raw audio piped in. Ctrl-C stops, and saves the transcript."""
    if list_microphones:
        emit("".join(f"{number}\t{name}\n" for number, name in microphones().items()), end="")
        return
    options = Options(
        language_codes(languages),
        split_keywords(keywords or ()),
        chinese,
        prompt=prompt,
        tagger=load_tagger(tagger),
        rescorer=load_rescorer(lm, lm_weight),
        verbatim=verbatim,
    )
    destination = shared.destination(formats, output, output_dir)
    targets = _targets(destination, overwrite=overwrite)
    printed = Format.TXT if output or output_dir else destination.format
    recognizer = cache(lambda: models.open_model(model, device, threads))
    translating = Translating(translate_to, translator, chinese, recognizer, device, threads)
    translating.prepare()
    source = _source(microphone, rate, encoding, channels)
    warm_up(recognizer(), options)
    run = LiveTranscription(recognizer(), options, source.pcm, translating.translator)

    translates = translating.translator is not None
    captions = Captions(options.languages, prints=printed == Format.TXT, translates=translates)
    errors: list[AudioError] = []
    try:
        with _stopping(source), captions:
            threading.Thread(target=_feed, args=(source, run, errors), daemon=True).start()
            messages.print(f"Listening to {source.name}. Ctrl-C stops.", style="dim")
            _follow(run, captions, targets)
    finally:
        transcript = run.transcript
        is_saved = _save(transcript, targets)
        if printed != Format.TXT or not is_saved:
            emit(render(transcript, printed if is_saved else Format.JSON), end="")
    if errors:
        raise errors[0]
    untranslated = translating.has_failed or any(map(is_failure, transcript.notices))
    raise typer.Exit(untranslated or not is_saved)


def _targets(destination: Destination, *, overwrite: bool) -> Targets:
    """What is said cannot be heard again, so with no file named there is one all the same."""
    stamp = time.strftime("live-%Y-%m-%d-%H%M%S")
    folder = destination.folder or Path()
    stems = (f"{stamp}-{number}" if number > 1 else stamp for number in count(1))
    name = next(stem for stem in stems if not any(folder.glob(f"{stem}.*")))
    if destination.files or (destination.folder and destination.formats):
        targets = destination.targets(name)
    else:
        targets = {folder / f"{name}.json": Format.JSON}
    return checked_targets(targets, [], overwrite=overwrite)


def _source(microphone: str | None, rate: int, encoding: Encoding, channels: int) -> Source:
    # A terminal and the null device are both character devices.
    if microphone or stat.S_ISCHR(os.fstat(0).st_mode):
        return Microphone(microphone)
    # Not `sys.stdin`, which Python could not close at exit while a thread waits on it.
    return Pipe(open(0, "rb", closefd=False), rate, encoding, channels)


def _feed(source: Source, run: LiveTranscription, errors: list[AudioError]) -> None:
    try:
        for piece in source:
            if isinstance(piece, Gap):
                run.report_gap()
            else:
                run.feed(piece)
    except AudioError as error:
        errors.append(error)
    finally:
        run.close()


def _follow(run: LiveTranscription, captions: Captions, targets: Targets) -> None:
    files = {path: kind for path, kind in targets.items() if not is_stream(path)}
    saved = time.monotonic()
    for update in run:
        captions.show(update)
        if update.final and time.monotonic() - saved > _SAVE_INTERVAL:
            _save(run.transcript, files, quietly=True)
            saved = time.monotonic()


def _save(transcript: Transcript, targets: Targets, *, quietly: bool = False) -> bool:
    if not (transcript.segments or transcript.notices):
        messages.print("No speech was heard, so nothing is saved.", style="dim")
        return True
    try:
        written = write_transcript(transcript, targets)
    except FileError as error:
        complain(str(error))
        return False
    for target in () if quietly else written:
        messages.print(f"Wrote {target}", style="dim")
    return True


@contextmanager
def _stopping(source: Source) -> Iterator[None]:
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
