"""Write a batch's transcripts, so that none is lost, replaced unasked, or taken for finished."""

from dataclasses import dataclass
from pathlib import Path

from plait.corpus.manifest import Utterance
from plait.errors import FileError
from plait.files import check_writable, encoded, write_bytes
from plait.formats import render
from plait.pipeline.batch import ledger
from plait.pipeline.batch.ledger import State
from plait.pipeline.batch.setup import Setup
from plait.pipeline.checkpoint import Checkpoint
from plait.pipeline.outputs import Destination, Targets
from plait.pipeline.translate import is_failure
from plait.transcript import Transcript


@dataclass(frozen=True)
class Delivery:
    destination: Destination
    setup: Setup
    overwrite: bool
    resume: bool

    def targets(self, recording: Utterance) -> Targets:
        assert recording.path
        return self.destination.targets(recording.path, recording.id)

    def wanted(self, recording: Utterance, identity: str) -> Targets:
        """The outputs that are still to be written. Raises if one of them cannot be."""
        targets = self.targets(recording)
        wanted = {path: kind for path, kind in targets.items() if self._is_wanted(path, identity)}
        for path in wanted:
            check_writable(path)
        return wanted

    def is_vouched_for(self, recording: Utterance, identity: str) -> bool:
        """Whether the outputs are known to come from this audio and these settings."""
        return all(ledger.state(p, identity) == State.FINISHED for p in self.targets(recording))

    def write(self, recording: Utterance, identity: str, transcript: Transcript) -> list[Path]:
        """A partial transcript gets a name that says so, unless its format can."""
        targets = self.wanted(recording, identity)  # again, as hours may have passed
        renamed = {p: k for p, k in targets.items() if transcript.partial and not k.marks_partial}
        written = [path for path in targets if path not in renamed]
        source = identity if self.is_whole(transcript) else ledger.UNFINISHED
        for path in written:
            content = encoded(render(transcript, targets[path], path.parent))
            ledger.note(path, content, source)
            write_bytes(path, content)
        checkpoint = Checkpoint(identity)
        if renamed:
            return written + checkpoint.write_partial(transcript, renamed)
        checkpoint.discard()
        return written

    def is_whole(self, transcript: Transcript) -> bool:
        is_translated = transcript.translated_to and not any(map(is_failure, transcript.notices))
        return not transcript.partial and bool(is_translated or not self.setup.translate_to)

    def _is_wanted(self, path: Path, identity: str) -> bool:
        if not path.exists():
            return True
        state = ledger.state(path, identity) if self.resume else None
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
