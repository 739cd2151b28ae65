"""Keep the finished part of a run, so that another can go on from there."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from plait.errors import FileError
from plait.files import cache_folder, fingerprint, write_bytes
from plait.formats import save
from plait.pipeline.outputs import Targets
from plait.pipeline.progress import Progress
from plait.transcript import Transcript

# Part of the key. Raise it when the fields of `Progress` or the cutting of chunks change.
_VERSION = 2


@dataclass
class _State:
    progress: Progress | None = None
    partials: dict[Path, str] = field(default_factory=dict)  # what we wrote, and its fingerprint


_STATE = TypeAdapter(_State)


class Checkpoint:
    """A file in the user's cache, found again only by the same audio, model and options."""

    def __init__(self, identity: str) -> None:
        self._path = cache_folder() / "unfinished" / f"{identity}-{_VERSION}"
        try:
            self._state = _STATE.validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            self._state = _State()

    @property
    def progress(self) -> Progress | None:
        return self._state.progress

    def save(self, progress: Progress) -> None:
        """Keep whichever run got further. A cache that cannot be written does not end the run."""
        if progress.chunks > (self.progress or Progress()).chunks:
            self._state.progress = progress
            self._store()

    def write_partial(self, transcript: Transcript, targets: Targets) -> list[Path]:
        """Write `talk.partial.srt` for `talk.srt`, so that nothing takes it for the whole."""
        self._remove_partials()
        written = []
        for target, kind in targets.items():
            names = (f".partial{f'-{n}' if n > 1 else ''}{target.suffix}" for n in count(1))
            path = next(path for path in map(target.with_suffix, names) if not path.exists())
            save(transcript, path, kind)
            self._state.partials[path.resolve()] = fingerprint([path])
            written.append(path)
        self._store()
        return written

    def discard(self) -> None:
        self._remove_partials()
        with suppress(OSError):
            self._path.unlink()

    def _remove_partials(self) -> None:
        """One that has changed may hold corrections, and stays."""
        for path, known in self._state.partials.items():
            with suppress(OSError):
                if fingerprint([path]) == known:
                    path.unlink()
        self._state.partials = {}

    def _store(self) -> None:
        with suppress(OSError, ValueError, FileError):
            # It holds what was said, so its folder is the user's alone.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(self._path, _STATE.dump_json(self._state))
