"""Decide which of a batch's transcripts are still to be written, and write them."""

import logging
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from plait.batch.identity import Identities
from plait.errors import FileError
from plait.files import check_writable, is_occupied, numbered
from plait.formats import Format, render_file
from plait.options import Options
from plait.pipeline import ledger
from plait.pipeline.checkpoint import Checkpoint
from plait.pipeline.ledger import State
from plait.pipeline.outputs import (
    Destination,
    Targets,
    output_identity,
    write_partial,
    write_transcript,
)
from plait.pipeline.speakers import is_speaker_failure
from plait.pipeline.step import Progress
from plait.pipeline.translate import is_failure
from plait.types.transcript import Transcript, clock
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_PROGRESS = TypeAdapter(Progress)


class Job:
    """A recording, with the identity of its audio and settings, and its checkpoint."""

    def __init__(self, recording: Utterance, identity: str) -> None:
        assert recording.path
        self.recording = recording
        self.audio = recording.path
        self.identity = identity
        self.checkpoint = Checkpoint(self.identity, _PROGRESS)

    def __str__(self) -> str:
        start = f" at {clock(self.recording.start)}" if self.recording.is_stretch else ""
        return f"{self.audio}{start}"

    def save(self, progress: Progress) -> None:
        """Keep whichever run got further."""
        if progress.chunks > (self.checkpoint.load() or Progress()).chunks:
            self.checkpoint.save(progress)


@dataclass(frozen=True)
class Delivery:
    destination: Destination
    options: Options
    overwrite: bool
    resume: bool

    def job(self, recording: Utterance) -> Job:
        return Job(recording, self._identities(recording))

    def wanted(self, job: Job) -> Targets:
        """The outputs that are still to be written. Raises if one of them cannot be."""
        targets = self._targets(job)
        wanted = {path: kind for path, kind in targets.items() if self._is_wanted(path, kind, job)}
        for path in wanted:
            check_writable(path)
        return wanted

    def is_vouched_for(self, job: Job) -> bool:
        """Whether the outputs are known to come from this audio and these settings."""
        return all(self._state(p, k, job) == State.FINISHED for p, k in self._targets(job).items())

    def write(self, job: Job, transcript: Transcript) -> list[Path]:
        """Returns the paths written, with those of any earlier transcripts that were kept."""
        targets = self.wanted(job)  # again, as hours may have passed
        replaced = (
            p for p, kind in targets.items() if kind.marks_partial or not transcript.partial
        )
        kept = [_keep_copy(path) for path in replaced if self._would_be_lost(path, job)]
        identity = job.identity if self.is_whole(transcript) else ledger.UNFINISHED
        written = write_transcript(transcript, targets, identity, limits=self.destination.limits)
        if not any(map(is_speaker_failure, transcript.notices)):  # else only they are left to do
            job.checkpoint.discard()
        return kept + written

    def write_interrupted(self, job: Job, transcript: Transcript) -> None:
        """Every format gets a partial name, so that nothing that is there is replaced."""
        for path, kind in self._targets(job).items():
            content = render_file(transcript, kind, path.parent, self.destination.limits).content
            logger.info("Wrote %s", write_partial(path, content, job.audio))

    def is_whole(self, transcript: Transcript) -> bool:
        if any(map(is_speaker_failure, transcript.notices)):
            return False
        is_translated = transcript.translated_to and not any(map(is_failure, transcript.notices))
        return not transcript.partial and bool(is_translated or not self.options.translate_to)

    @cached_property
    def _identities(self) -> Identities:
        return Identities(self.options)

    def _targets(self, job: Job) -> Targets:
        return self.destination.targets(job.recording.id, job.audio)

    def _state(self, path: Path, kind: Format, job: Job) -> State:
        return ledger.state(path, output_identity(job.identity, kind, self.destination.limits))

    def _is_wanted(self, path: Path, kind: Format, job: Job) -> bool:
        if not is_occupied(path):
            return True
        state = self._state(path, kind, job) if self.resume else None
        if state == State.FINISHED or (state == State.UNKNOWN and not self.overwrite):
            return False
        if self.overwrite or state == State.OUTDATED:
            return True
        if state == State.EDITED:
            raise FileError(
                f"{path}: was edited, and is not a whole transcript of this audio with these "
                "settings; --overwrite replaces it"
            )
        raise FileError(
            f"{path}: exists, and may hold corrections; --overwrite replaces it, and --resume "
            "skips it if it is finished"
        )

    def _would_be_lost(self, path: Path, job: Job) -> bool:
        """A recorder's card holds a new recording under the same name each day."""
        if self.overwrite or not is_occupied(path) or not path.stat().st_size:
            return False
        return not ledger.is_of_same_content(path, job.audio)


def _keep_copy(path: Path) -> Path:
    names = numbered(path.with_stem(f"{path.stem}.earlier"))
    copy = next(name for name in names if not is_occupied(name))
    try:
        shutil.copy2(path, copy)
    except OSError as error:
        raise FileError(f"{copy}: cannot write: {error.strerror}") from error
    logger.info("Wrote %s", copy)
    return copy
