"""The folder that holds an unfinished run, beside the model that it is to become."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from plait.errors import FileError
from plait.files import check_writable, fingerprint, read_text, write_text
from plait.training.settings import TrainingSettings
from plait.types.utterance import Utterance

_VERSION = 2  # raise it when the checkpoint or the prepared audio changes
_IDENTITY = "plait-run.txt"


class Workspace:
    def __init__(self, output: Path, checkpoint: str) -> None:
        output = output.resolve()
        self.folder = output.with_name(f"{output.name}.training")
        self.checkpoint = self.folder / checkpoint
        self.frames = self.folder / "frames"  # a folder, for an engine that caches its encoder's
        self.index = self.folder / "audio.json"  # of the decoded audio
        self.pieces = self.folder / "pieces"  # a folder, with a manifest for each long recording

    @property
    def has_progress(self) -> bool:
        return self.checkpoint.exists() or self.frames.exists()

    @property
    def is_nested(self) -> bool:
        """Whether the run is a round of another run."""
        return (self.folder.parent / _IDENTITY).exists()

    @contextmanager
    def claimed(
        self, settings: TrainingSettings, tables: Sequence[list[Utterance]]
    ) -> Iterator[None]:
        """Lock the folder for a run. Afterwards it stays only if it holds work to go on from."""
        is_ours = (self.folder / _IDENTITY).exists()
        if not is_ours and (self.folder.is_file() or any(self.folder.glob("[!.]*"))):
            raise FileError(f"{self.folder}: is needed for the run, and holds something else")
        check_writable(self.checkpoint)
        lock = FileLock(self.folder / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise FileError(f"{self.folder}: another run is using it") from None
        has_failed = True
        try:
            self._reset(settings, {row.path for table in tables for row in table if row.path})
            yield
            has_failed = False
        finally:
            lock.release()
            if not (self.has_progress or (has_failed and any(self.pieces.glob("*.tsv")))):
                shutil.rmtree(self.folder, ignore_errors=True)

    def _reset(self, settings: TrainingSettings, audio: set[Path]) -> None:
        """Keep what is there if it comes from the same data and settings. The time may differ."""
        unlabelled = filter(Path.is_file, settings.unlabelled)
        files = {path for path in (*settings.manifests, *unlabelled, *audio) if path.exists()}
        key = ascii((_VERSION, settings.identity, fingerprint(files)))
        identity, stamp = hashlib.sha256(key.encode()).hexdigest(), self.folder / _IDENTITY
        if stamp.exists() and read_text(stamp) != identity:
            if self.has_progress and not settings.overwrite:
                raise FileError(
                    f"{self.folder}: holds an unfinished run with other data or settings; "
                    "repeat that command to resume it, or add --overwrite to start afresh"
                )
            self.checkpoint.unlink(missing_ok=True)
            for path in self.folder.glob("[!.]*"):
                if path != stamp:
                    _remove(path)
        write_text(stamp, identity)
        for draft in self.folder.glob(".plait-*.tmp"):  # left by a run that was killed
            _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
