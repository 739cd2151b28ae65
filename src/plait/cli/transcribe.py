"""plait transcribe"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from plait.audio.decode import AudioFile
from plait.cli import options as shared
from plait.cli.terminal import Palette, complain, console, messages, progress_bar, report
from plait.cli.translating import Translating
from plait.engines import Recognizer
from plait.errors import AudioError, FileError, UsageError
from plait.files import check_writable
from plait.formats import Format, render, save
from plait.pipeline.api import DEFAULT_MODEL, Device, load_rescorer, load_tagger, split_keywords
from plait.pipeline.checkpoint import Checkpoint
from plait.pipeline.longform import Transcription
from plait.pipeline.outputs import Targets, refuse_to_replace
from plait.pipeline.progress import Channels, Options
from plait.text.chinese import ChineseScript
from plait.text.languages import language_codes
from plait.transcript import Transcript, clock

_CHECKPOINT_INTERVAL = 30  # seconds of work that a crash can cost


def transcribe(
    audio: Annotated[list[Path], typer.Argument(help="Audio or video files.", readable=False)],
    languages: shared.Languages = None,
    model: shared.Model = DEFAULT_MODEL,
    formats: shared.Formats = None,
    output: shared.Output = None,
    output_dir: shared.OutputDir = None,
    keywords: shared.Keywords = None,
    prompt: shared.Prompt = "",
    tagger: shared.TaggerFile = None,
    lm: shared.Lm = None,
    lm_weight: shared.LmWeight = None,
    translate_to: shared.TranslateTo = None,
    translator: shared.TranslatorName = None,
    chinese: shared.Chinese = ChineseScript.SIMPLIFIED,
    channels: Annotated[
        Channels, typer.Option(case_sensitive=False, help="separate keeps a call's sides apart.")
    ] = Channels.MIX,
    overwrite: shared.Overwrite = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with an interrupted run.")
    ] = False,
    device: shared.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Transcribe recordings. Without --languages, plait finds them and says which."""
    destination = shared.destination(formats, output, output_dir)
    plan = destination.plan(audio)
    printed = None if output or output_dir else destination.format
    if len(plan) > 1 and printed not in (None, Format.TXT, Format.JSON, Format.CTM):
        raise UsageError(f"several {printed} transcripts need --output-dir")
    options = Options(
        language_codes(languages),
        split_keywords(keywords or ()),
        chinese,
        channels,
        prompt,
        load_tagger(tagger),
        load_rescorer(lm, lm_weight),
    )
    recognizer = cache(lambda: shared.open_model(model, device, threads))
    translating = Translating(translate_to, translator, chinese, recognizer, device, threads)
    batch = _Batch(
        options,
        model,
        recognizer,
        translating,
        printed,
        overwrite,
        resume,
        has_several=len(plan) > 1,
    )
    failed = False
    for path, targets in plan.items():
        try:
            batch.transcribe(path, targets)
        except (AudioError, FileError) as error:
            complain(str(error))
            failed = True
    raise typer.Exit(failed or translating.has_failed)


@dataclass(frozen=True)
class _Batch:
    options: Options
    model: str
    recognizer: Callable[[], Recognizer]  # not loaded until some input turns out to need it
    translating: Translating
    printed: Format | None  # the format for standard output, if no file is written
    overwrite: bool
    resume: bool
    has_several: bool

    def transcribe(self, path: Path, targets: Targets) -> None:
        audio = AudioFile.open(path)
        if self.resume and targets and not self.overwrite:
            targets = {target: kind for target, kind in targets.items() if not target.exists()}
            if not targets:
                messages.print(f"{path}: already done", style="dim")
                return
        self._check(targets)
        checkpoint = Checkpoint(path, self.model, self.options)
        done = checkpoint.progress if self.resume else None
        if done:
            messages.print(f"{path}: going on from {clock(done.seconds)}", style="dim")

        self.translating.prepare()
        run = Transcription(audio, self.recognizer(), self.options, done)
        palette = Palette(self.options.languages)
        try:
            self._follow(run, checkpoint, palette, path)
            if self.translating.translator:
                checkpoint.save(run.progress)
            transcript = self.translating.add_to(run.transcript, audio)
            self._check(targets)  # again, as hours may have passed
            for target, kind in targets.items():
                save(transcript, target, kind)
                messages.print(f"Wrote {target}", style="dim")
        except BaseException as error:
            checkpoint.save(run.progress)
            if isinstance(error, KeyboardInterrupt) and run.progress.segments:
                self._keep_partial(run, checkpoint, targets, path)
            raise
        self._print(transcript)
        checkpoint.discard()
        _summarise(transcript, palette, path)
        self.translating.pass_on_interrupt()
        if run.damage:
            raise run.damage

    @property
    def _prints_as_it_goes(self) -> bool:
        return self.printed == Format.TXT and not self.translating.translator

    def _check(self, targets: Targets) -> None:
        if not self.overwrite:
            refuse_to_replace(targets)
        for target in targets:
            check_writable(target)

    def _follow(
        self, run: Transcription, checkpoint: Checkpoint, palette: Palette, path: Path
    ) -> None:
        """Show the text as it is decoded."""
        results = console(stderr=False)
        # Text for a terminal goes through the console that draws the bar, and lands above it.
        is_watched = messages.is_terminal
        prints = self._prints_as_it_goes and not (is_watched and results.is_terminal)
        if self.printed == Format.TXT and self.has_several:
            results.print(f"==> {path} <==", style="bold")
        saved = time.monotonic()
        with progress_bar(path.name) as update:
            update(0 if run.audio.duration else None)
            for segment in run:
                if is_watched:
                    messages.print(palette.segment(segment))
                if prints:
                    results.print(palette.segment(segment))
                update(segment.end / run.audio.duration if run.audio.duration else None)
                if time.monotonic() - saved > _CHECKPOINT_INTERVAL:
                    checkpoint.save(run.progress)
                    saved = time.monotonic()

    def _print(self, transcript: Transcript) -> None:
        """Several JSON transcripts take a line each."""
        if self.printed and not self._prints_as_it_goes:
            text = render(transcript, self.printed)
            if self.printed == Format.JSON and self.has_several:
                text = json.dumps(json.loads(text), ensure_ascii=False) + "\n"
            print(text, end="", flush=True)

    def _keep_partial(
        self, run: Transcription, checkpoint: Checkpoint, targets: Targets, path: Path
    ) -> None:
        self._print(run.transcript)
        for written in checkpoint.write_partial(run.transcript, targets):
            messages.print(f"Wrote {written}", style="dim")
        complain(
            f"{path}: interrupted at {clock(run.progress.seconds)}, so the transcript is partial; "
            "the same command with --resume goes on from there"
        )


def _summarise(transcript: Transcript, palette: Palette, path: Path) -> None:
    found = palette.legend(transcript.languages) if transcript.words else "no speech found"
    messages.print(Text.assemble(f"{path}: ", found))
    for notice in transcript.notices:
        if notice.start < notice.end:  # damage has no length, and is reported as an error
            report(notice, f"{path}: ")
