"""Transcribe files, folders and manifests to output files, so that a stopped run can go on."""

import errno
import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from plait.batch.cluster import Cluster
from plait.batch.delivery import Delivery, Job
from plait.batch.inputs import Inputs
from plait.batch.result import Result
from plait.batch.runs import in_recording, in_turn, result_of
from plait.corpus.audio_loader import AudioLoader
from plait.errors import AudioError, FileError, PlaitError
from plait.pipeline.longform import Transcription
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import TranslationInterrupted
from plait.types.transcript import Segment, Transcript, clock
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


class Observer:
    """Is told of a recording's text before its result is there."""

    def begin(self, job: Job) -> None:
        pass

    def segment(self, segment: Segment) -> None:
        pass

    def interrupted(self, transcript: Transcript) -> None:
        pass

    def skipped(self, job: Job, *, is_finished: bool) -> None:
        """`is_finished` is false for outputs that plait has no record of making."""


@dataclass(frozen=True)
class BatchRun:
    inputs: Inputs
    transcriber: Transcriber
    delivery: Delivery
    cluster: Cluster | None = None
    observer: Observer = field(default_factory=Observer)

    def __iter__(self) -> Generator[Result]:
        """A result for each recording. Only on a cluster can they come out of order."""
        jobs = map(self._job, self.inputs.recordings)
        return self._on_cluster(self.cluster, jobs) if self.cluster else self._here(jobs)

    def _job(self, recording: Utterance) -> Job | Result:
        """A result at once, for a recording that needs no work or can have none."""
        try:
            job = self.delivery.job(recording)
            if self.delivery.destination.printed or self.delivery.wanted(job):
                return job
        except (AudioError, FileError) as error:
            return _failure(str(recording.path), error)
        self.observer.skipped(job, is_finished=self.delivery.is_vouched_for(job))
        return Result(str(job))

    def _here(self, jobs: Iterable[Job | Result]) -> Generator[Result]:
        """The recognizer is not loaded until some input turns out to need it."""
        loader = AudioLoader(self.transcriber.options.track)

        def start(job: Job | Result) -> Transcription | None:
            if isinstance(job, Result):
                return None
            audio = loader.open(job.recording)
            self.transcriber.try_translator()
            done = job.checkpoint.load() if self.delivery.resume else None
            return self.transcriber.start(audio, done)

        for place, (job, run) in enumerate(in_turn(jobs, start), start=1):
            if isinstance(job, Result):
                yield job
            elif isinstance(run, Transcription):
                count = len(self.inputs.recordings)
                run.stage = f"{place}/{count} " * (count > 1) + job.recording.id
                yield from self._finished(job, run)
            else:
                yield Result(str(job), error=str(run))

    def _on_cluster(self, cluster: Cluster, every: Iterable[Job | Result]) -> Generator[Result]:
        jobs = []
        for job in every:
            if isinstance(job, Result):
                yield job
            else:
                jobs.append(job)
        recordings, in_order = [job.recording for job in jobs], self.delivery.destination.printed
        results = cluster.results(recordings, self.transcriber.options, in_order=bool(in_order))
        with closing(results):
            for count, (index, result) in enumerate(results, start=1):
                self.transcriber.on_progress("On Ray", count / len(jobs))
                if result.transcript:
                    self.observer.begin(jobs[index])
                try:
                    yield self._delivered(jobs[index], result)
                except FileError as error:
                    yield _failure(str(jobs[index]), error)

    def _finished(self, job: Job, run: Transcription) -> Iterator[Result]:
        """Ctrl-C during a translation is held back until the transcript has been saved."""
        if run.progress.chunks:
            logger.info("%s: going on from %s", job, clock(run.progress.seconds))
        interrupt = None
        try:
            try:
                transcript = self._followed(job, run)
            except TranslationInterrupted as error:
                transcript, interrupt = error.transcript, error
            transcript = in_recording(transcript, job.recording)
            result = self._delivered(job, result_of(str(job), transcript, run))
        except BaseException as error:
            job.save(run.progress)
            is_interrupted = isinstance(error, KeyboardInterrupt) or not run.is_finished
            if is_interrupted and run.progress.segments:
                self._keep_partial(job, run)
            if not isinstance(error, AudioError | FileError):
                raise
            result = _failure(str(job), error)
        yield result
        if interrupt:
            raise interrupt

    def _followed(self, job: Job, run: Transcription) -> Transcript:
        self.observer.begin(job)
        for segment in run:
            self.observer.segment(segment)
            if job.checkpoint.is_due:
                job.save(run.progress)
        if self.transcriber.stages:
            job.save(run.progress)
        return run.finish()

    def _delivered(self, job: Job, result: Result) -> Result:
        if not (transcript := result.transcript):
            return replace(result, name=str(job))
        written, error = self.delivery.write(job, transcript), result.error
        if not (error or self.delivery.is_whole(transcript)):
            error = f"{job}: transcribed, but not all of it is translated"
        return Result(str(job), transcript, error, tuple(written))

    def _keep_partial(self, job: Job, run: Transcription) -> None:
        """The files come first, as the terminal may be gone."""
        transcript = in_recording(run.transcript, job.recording)
        self.delivery.write_interrupted(job, transcript)
        self.observer.interrupted(transcript)
        logger.error(
            "%s: interrupted at %s, so the transcript is partial; "
            "the same command with --resume goes on from there",
            job,
            clock(run.progress.seconds),
        )


def _failure(name: str, error: PlaitError) -> Result:
    """One file's failure is not the batch's, unless the rest would be lost in the same way."""
    if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        raise PlaitError(f"{error}\nthe disk is full; make room, and add --resume") from error
    return Result(name, error=str(error))
