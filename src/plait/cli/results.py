"""What `plait transcribe` prints: the text as it is decoded, and what became of each recording."""

import json
from collections.abc import Iterable

from rich.text import Text

from plait.batch.delivery import Job
from plait.batch.inputs import Inputs
from plait.batch.result import Result
from plait.batch.transcribing import Observer
from plait.cli.palette import NoticeReport, Palette
from plait.cli.summary import Summary
from plait.cli.terminal import console, emit, messages
from plait.formats import Format, render
from plait.options import Options
from plait.types.transcript import NoticeKind, Segment, Transcript

_ABOUT_SPEECH = (
    NoticeKind.UNDECLARED_LANGUAGE,
    NoticeKind.UNSUPPORTED_LANGUAGE,
    NoticeKind.UNTRANSCRIBED_SPEECH,
)


class ResultPrinter(Observer):
    def __init__(
        self, inputs: Inputs, printed: Format | None, options: Options, on_ray: bool
    ) -> None:
        self.summary = Summary(inputs.passed_over)
        self._inputs = inputs
        self._printed = printed
        self._has_several = len(inputs.recordings) > 1
        self._streams = printed == Format.TXT and not (options.translate_to or on_ray)
        self._languages = options.languages
        self._results = console(stderr=False)

    def show(self, results: Iterable[Result]) -> None:
        inputs, summary = self._inputs, self.summary
        for problem in inputs.problems:
            summary.fail(problem)
        try:
            for result in results:
                if result.transcript:
                    self._describe(result.name, result.transcript)
                if result.error:
                    summary.fail(result.error)
                elif result.transcript:
                    seconds = result.transcript.duration - self._start
                    summary.add(result.name, result.transcript, seconds)
        finally:
            if summary.count > 1 or (inputs.recordings and summary.count and inputs.passed_over):
                summary.show()

    def begin(self, job: Job) -> None:
        self._palette, self._start = Palette(self._languages), job.recording.start
        if self._printed == Format.TXT and self._has_several:
            self._results.print(f"==> {job} <==", style="bold")

    def segment(self, segment: Segment) -> None:
        # Text for a terminal goes through the console that draws the bar, and lands above it.
        if messages.is_terminal:
            messages.print(self._palette.segment(segment))
        if self._streams and not (messages.is_terminal and self._results.is_terminal):
            self._results.print(self._palette.segment(segment))

    def interrupted(self, transcript: Transcript) -> None:
        self._print(transcript)

    def skipped(self, job: Job, *, is_finished: bool) -> None:
        self.summary.finished += is_finished
        self.summary.kept += not is_finished
        if not is_finished:
            note = "kept its output, though plait has no record of making it"
            messages.print(f"{job}: {note}", style="yellow")
        elif not self._has_several:
            messages.print(f"{job}: already done", style="dim")

    def _describe(self, name: str, transcript: Transcript) -> None:
        self._print(transcript)
        legend = Palette(self._languages).legend(transcript.languages)
        has_speech = any(notice.kind in _ABOUT_SPEECH for notice in transcript.notices)
        nothing = "no words" if has_speech else "no speech found"
        messages.print(Text.assemble(f"{name}: ", legend if transcript.words else nothing))
        report = NoticeReport(f"{name}: ")
        for notice in transcript.notices:
            if notice.kind != NoticeKind.DAMAGED_AUDIO:  # which is reported as an error
                report.add(notice)
        report.finish()

    def _print(self, transcript: Transcript) -> None:
        """Several JSON transcripts take a line each."""
        if self._printed and not self._streams:
            text = render(transcript, self._printed)
            if self._printed == Format.JSON and self._has_several:
                text = json.dumps(json.loads(text), ensure_ascii=False) + "\n"
            emit(text, end="")
