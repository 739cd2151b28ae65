"""Read recordings from any file that holds them, or from a folder of such files."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from plait.corpus.conversations.pairing import partners, unpaired
from plait.corpus.conversations.recording import Recording, recordings_of, segment_rows
from plait.corpus.conversations.rttm import read_rttm
from plait.corpus.manifest import read_turns
from plait.errors import FileError, some
from plait.files import is_stream, reading
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)

_RTTM, _JSON = ".rttm", ".json"
_HEAD = 4096  # characters


class Kind(Enum):
    """The kinds of file, each with how it begins. Each says more than those after it."""

    TRANSCRIPT = r'\s*\{\s*"(?!.*\}\s*\n\s*\{)'  # one object, and not one a line
    SEGLST = r'\s*\[\s*(\{\s*"|\]\s*\Z)'
    RTTM = r"(?im)\s*([;#].*\s+)*+(SPEAKER|SPKR-INFO)\s+\S+\s+\S+\s+(\S+\s+){2}<NA>"
    TABLE = ""


def kind_of(path: Path) -> Kind:
    """Tell by the content, so that a pipe needs no name, and failing that by the extension."""
    with reading(path) as file:
        head = file.read(_HEAD)
    kind = next(kind for kind in Kind if re.match(kind.value, head))
    if kind is not Kind.TABLE or head.startswith("{"):  # JSON lines are a table of sorts
        return kind
    return {_RTTM: Kind.RTTM, _JSON: Kind.TRANSCRIPT}.get(path.suffix.lower(), kind)


def is_table(path: Path) -> bool:
    """Whether it is a manifest or plain text, as all else is read by the recording."""
    return not path.is_dir() and kind_of(path) is Kind.TABLE


def rttm_beside(source: Path, recordings: Sequence[Recording]) -> Path | None:
    """`test.rttm` for the manifest `test.tsv`, unless its own recordings have turns."""
    if any(r.has_turns for r in recordings) or is_stream(source) or not is_table(source):
        return None
    paths = (source.with_suffix(suffix) for suffix in (_RTTM, _RTTM.upper()))
    return next(filter(Path.is_file, paths), None)


@dataclass(frozen=True)
class RecordingReader:
    load: Callable[[Path], Transcript]  # reads plait's JSON

    def __call__(self, source: Path, apart: Collection[str] = ()) -> list[Recording]:
        """A manifest's rows whose ids are `apart` are not grouped with the rest of their audio."""
        if source.is_dir():
            return self._in_folder(source)
        if (kind := kind_of(source)) is Kind.TABLE:
            return recordings_of(read_turns(source), apart)
        return self._in_file(source, kind, source.stem)

    def with_turns(self, recordings: Sequence[Recording], rttm: Path | None) -> list[Recording]:
        """Take the turns from another file or folder, if one is given."""
        if not rttm:
            return list(recordings)
        timed = partners(recordings, [r for r in self(rttm) if r.turns is not None])
        if missing := [r.name for r in recordings if r.name not in timed]:
            logger.warning("%s lacks %s", rttm, some(missing))
        if timed:
            logger.info("Read the speakers' turns from %s", rttm)
        return [replace(r, turns=timed[r.name].turns) if r.name in timed else r for r in recordings]

    def _in_file(self, path: Path, kind: Kind, name: str) -> list[Recording]:
        if kind is Kind.RTTM:
            return read_rttm(path)
        if kind is Kind.SEGLST:
            from plait.corpus.conversations.seglst import read_seglst

            return read_seglst(path)
        transcript = self.load(path)
        if transcript.partial:
            logger.warning("%s: is a partial transcript", path)
        return [Recording.of(name, segment_rows(name, transcript), transcript.audio)]

    def _in_folder(self, folder: Path) -> list[Recording]:
        """A recording that is there in several formats is read from the one that says most."""
        from plait.corpus.exchange.folder import files_in

        kinds = {path: kind_of(path) for path in files_in(folder, (_JSON, _RTTM))}
        recordings: list[Recording] = []
        for kind in Kind:
            read = [
                recording
                for path in kinds
                if kinds[path] is kind
                for recording in self._if_readable(path, kind, folder)
            ]
            if twice := [name for name, n in Counter(r.name for r in read).items() if n > 1]:
                raise FileError(f"{folder}: more than one of its files holds {some(twice)}")
            names = {recording.name for recording in recordings}
            new = unpaired(read, partners(recordings, read))
            recordings += [recording for recording in new if recording.name not in names]
        if not kinds:
            raise FileError(f"{folder}: holds no transcript as JSON, SegLST or RTTM")
        return recordings

    def _if_readable(self, path: Path, kind: Kind, folder: Path) -> list[Recording]:
        """A folder of results may hold other JSON too, such as scores."""
        try:
            return self._in_file(path, kind, path.relative_to(folder).with_suffix("").as_posix())
        except FileError:
            with reading(path) as file:
                if kind is Kind.RTTM or re.search(r'"(segments|session_id)"', file.read()):
                    raise
        logger.warning("%s: is no transcript; left out", path)
        return []
