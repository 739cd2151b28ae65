"""The loop of `plait transcribe`: show each recording's progress, and deliver its transcript."""

import errno
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from rich.text import Text

from plait.batch.cluster import Cluster
from plait.batch.delivery import Delivery, Job
from plait.batch.runs import in_recording, in_turn
from plait.cli.palette import NoticeReport, Palette
from plait.cli.summary import Summary
from plait.cli.terminal import complain, console, emit, messages, progress_bar
from plait.cli.translating import Translating
from plait.corpus.manifest import Utterance
from plait.corpus.sounds import Sounds
from plait.engines import Recognizer
from plait.errors import AudioError, FileError, PlaitError
from plait.formats import Format, render
from plait.pipeline.longform import Transcription
from plait.pipeline.progress import Options
from plait.types.transcript import NoticeKind, Transcript, clock

_ABOUT_SPEECH = (
    NoticeKind.UNDECLARED_LANGUAGE,
    NoticeKind.UNSUPPORTED_LANGUAGE,
    NoticeKind.UNTRANSCRIBED_SPEECH,
)


@dataclass(frozen=True)
class Batch:
    recordings: list[Utterance]
    delivery: Delivery
    options: Options
    summary: Summary

    def run_here(self, recognizer: Callable[[], Recognizer], translating: Translating) -> None:
        """The recognizer is not loaded until some input turns out to need it."""
        sounds = Sounds(self.options.track)

        def start(job: Job) -> Transcription:
            audio = sounds.open(job.recording)
            done = job.checkpoint.load() if self.delivery.resume else None
            translating.prepare()
            return Transcription(audio, recognizer(), self.options, done)

        for job, run in in_turn(self._jobs(self.recordings), start):
            with self._going_on():
                if isinstance(run, AudioError):
                    raise run
                self._finish(job, run, translating)
            translating.pass_on_interrupt()

    def run_on(self, cluster: Cluster) -> None:
        jobs, setup = list(self._jobs(self.recordings)), self.delivery.setup
        recordings = [job.recording for job in jobs]
        found = cluster.outcomes(recordings, setup, in_order=bool(self._printed))
        with closing(found), progress_bar("On Ray") as update:
            update(None)
            for index, outcome in found:
                with self._going_on():
                    if not (transcript := outcome.transcript):
                        raise AudioError(outcome.failure)
                    self._head(jobs[index])
                    self._deliver(jobs[index], transcript, outcome.failure, prints=True)
                update(self.summary.count / len(self.recordings))

    @property
    def _printed(self) -> Format | None:
        return self.delivery.destination.printed

    @property
    def _has_several(self) -> bool:
        return len(self.recordings) > 1

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """One file's failure is not the batch's, unless the rest would be lost in the same way."""
        try:
            yield
        except (AudioError, FileError) as error:
            self.summary.fail(str(error))
            if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise PlaitError("the disk is full; make room, and add --resume") from error

    def _jobs(self, recordings: Iterable[Utterance]) -> Iterator[Job]:
        for recording in recordings:
            needed = None
            with self._going_on():
                job = Job(recording, self.delivery.setup)
                if self._printed or self.delivery.wanted(job):
                    needed = job
                elif self.delivery.is_vouched_for(job):
                    self.summary.finished += 1
                    if not self._has_several:
                        messages.print(f"{job}: already done", style="dim")
                else:
                    self.summary.kept += 1
                    note = "kept its output, though plait has no record of making it"
                    messages.print(f"{job}: {note}", style="yellow")
            if needed:
                yield needed

    def _finish(self, job: Job, run: Transcription, translating: Translating) -> None:
        streams = self._printed == Format.TXT and not translating.translator
        if run.progress.chunks:
            messages.print(f"{job}: going on from {clock(run.progress.seconds)}", style="dim")
        try:
            self._head(job)
            self._follow(job, run, streams=streams)
            if translating.translator:
                job.save(run.progress)
            transcript = in_recording(translating.add_to(run.transcript, run.audio), job.recording)
            self._deliver(job, transcript, str(run.damage or ""), prints=not streams)
        except BaseException as error:
            job.save(run.progress)
            is_interrupted = isinstance(error, KeyboardInterrupt) or not run.is_finished
            if is_interrupted and run.progress.segments:
                self._keep_partial(job, run, prints=not streams)
            raise

    def _head(self, job: Job) -> None:
        if self._printed == Format.TXT and self._has_several:
            console(stderr=False).print(f"==> {job} <==", style="bold")

    def _follow(self, job: Job, run: Transcription, *, streams: bool) -> None:
        """Show the text as it is decoded."""
        results, palette = console(stderr=False), Palette(self.options.languages)
        # Text for a terminal goes through the console that draws the bar, and lands above it.
        is_watched = messages.is_terminal
        prints = streams and not (is_watched and results.is_terminal)
        place = f"{self.summary.count + 1}/{len(self.recordings)} " * self._has_several
        with progress_bar(place + job.recording.id) as update:
            update(0 if run.audio.duration else None)
            for segment in run:
                if is_watched:
                    messages.print(palette.segment(segment))
                if prints:
                    results.print(palette.segment(segment))
                update(segment.end / run.audio.duration if run.audio.duration else None)
                if job.checkpoint.is_due:
                    job.save(run.progress)

    def _deliver(
        self, job: Job, transcript: Transcript, damage: str | None, *, prints: bool
    ) -> None:
        for path in self.delivery.write(job, transcript):
            messages.print(f"Wrote {path}", style="dim")
        if prints:
            self._print(transcript)
        legend = Palette(self.options.languages).legend(transcript.languages)
        has_speech = any(notice.kind in _ABOUT_SPEECH for notice in transcript.notices)
        nothing = "no words" if has_speech else "no speech found"
        messages.print(Text.assemble(f"{job}: ", legend if transcript.words else nothing))
        report = NoticeReport(f"{job}: ")
        for notice in transcript.notices:
            if notice.kind != NoticeKind.DAMAGED_AUDIO:  # which is reported as an error
                report.add(notice)
        report.finish()
        if self.delivery.is_whole(transcript):
            self.summary.add(str(job), transcript, transcript.duration - job.recording.start)
        else:
            self.summary.fail(damage or f"{job}: transcribed, but not all of it is translated")

    def _print(self, transcript: Transcript) -> None:
        """Several JSON transcripts take a line each."""
        if self._printed:
            text = render(transcript, self._printed)
            if self._printed == Format.JSON and self._has_several:
                text = json.dumps(json.loads(text), ensure_ascii=False) + "\n"
            emit(text, end="")

    def _keep_partial(self, job: Job, run: Transcription, *, prints: bool) -> None:
        """The files come first, as the terminal may be gone."""
        transcript = in_recording(run.transcript, job.recording)
        for written in self.delivery.write_interrupted(job, transcript):
            messages.print(f"Wrote {written}", style="dim")
        if prints:
            self._print(transcript)
        complain(
            f"{job}: interrupted at {clock(run.progress.seconds)}, so the transcript is partial; "
            "the same command with --resume goes on from there"
        )
