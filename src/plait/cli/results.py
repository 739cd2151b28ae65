"""What `plait transcribe` prints: the text as it is decoded, and what became of each recording."""

import json
from collections import Counter
from dataclasses import replace

from rich.text import Text

from plait.batch.delivery import Job
from plait.batch.summary import Summary
from plait.batch.transcribing import BatchRun, Observer
from plait.cli.palette import NoticeReport, Palette
from plait.cli.printing import check_printable, print_transcript
from plait.cli.terminal import complain, console, emit_json, messages
from plait.formats import Format, render
from plait.pipeline.stages import stage_options
from plait.types.transcript import NoticeKind, Segment, Transcript, clock

_REPORTED_AS_ERRORS = (NoticeKind.DAMAGED_AUDIO, NoticeKind.SPEAKERS_FAILED)
_ABOUT_SPEECH = (
    NoticeKind.UNDECLARED_LANGUAGE,
    NoticeKind.UNSUPPORTED_LANGUAGE,
    NoticeKind.UNTRANSCRIBED_SPEECH,
)


class ResultPrinter(Observer):
    def __init__(self, run: BatchRun) -> None:
        check_printable(run.delivery.destination)
        options = run.transcriber.options
        self._run = run
        self._summary = Summary()
        self._printed = run.delivery.destination.printed
        self._has_several = len(run.inputs.recordings) > 1
        self._streams = self._printed == Format.TXT and not (stage_options(options) or run.cluster)
        self._languages = options.languages
        self._results = console(stderr=False)

    def show(self) -> Summary:
        """Work through the run, and print as it goes."""
        inputs, summary = self._run.inputs, self._summary
        for problem in inputs.problems:
            self._fail(problem)
        try:
            for result in replace(self._run, observer=self):
                if result.transcript:
                    self._describe(result.name, result.transcript)
                if result.error:
                    self._fail(result.error)
                elif result.transcript:
                    seconds = result.transcript.duration - self._start
                    summary.add(result.name, result.transcript, seconds)
        finally:
            if summary.count > 1 or (inputs.recordings and summary.count and inputs.passed_over):
                _print_summary(summary, inputs.passed_over)
        return summary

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
        self._summary.finished += is_finished
        self._summary.kept += not is_finished
        if not is_finished:
            note = "kept its output, though plait has no record of making it"
            messages.print(f"{job}: {note}", style="yellow")
        elif not self._has_several:
            messages.print(f"{job}: already done", style="dim")

    def _fail(self, cause: str) -> None:
        complain(cause)
        self._summary.fail(cause)

    def _describe(self, name: str, transcript: Transcript) -> None:
        self._print(transcript)
        legend = Palette(self._languages).legend(transcript.languages)
        has_speech = any(notice.kind in _ABOUT_SPEECH for notice in transcript.notices)
        nothing = "no words" if has_speech else "no speech found"
        messages.print(Text.assemble(f"{name}: ", legend if transcript.words else nothing))
        report = NoticeReport(f"{name}: ")
        for notice in transcript.notices:
            if notice.kind not in _REPORTED_AS_ERRORS:
                report.add(notice)
        report.finish()

    def _print(self, transcript: Transcript) -> None:
        """Several JSON transcripts take a line each."""
        if self._printed == Format.JSON and self._has_several:
            emit_json(json.loads(render(transcript, Format.JSON)))
        elif not self._streams:
            print_transcript(transcript, self._run.delivery.destination)


def _print_summary(summary: Summary, passed_over: Counter[str]) -> None:
    counts = {
        "of them without speech": summary.silent,
        "already finished": summary.finished,
        "kept unchecked": summary.kept,
        "failed": summary.failed,
    }
    parts = "".join(f", {count} {name}" for name, count in counts.items() if count)
    total = f"{summary.transcribed} transcribed ({clock(summary.seconds)} of audio)"
    messages.print(f"\n{total}{parts}", style="bold")
    if kinds := passed_over.most_common():
        listed = ", ".join(f"{count} {suffix or 'without a suffix'}" for suffix, count in kinds)
        messages.print(f"Passed over, as not audio: {listed}")
    if summary.failed:
        messages.print("Failed:")
        for cause in summary.failures:
            messages.print(f"  {cause}", style="red")
        if hidden := summary.failed - len(summary.failures):
            messages.print(f"  and {hidden} more, each reported above")
    if len(summary.least_confident) > 1:
        messages.print("Least confident, by the mean of their words:")
        for confidence, name in summary.least_confident:
            messages.print(f"  {confidence:.2f}  {name}")
