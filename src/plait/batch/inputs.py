"""From files, folders and manifests to a list of recordings, each with a name for its outputs."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.columns import manifest_header
from plait.corpus.manifest import read_recordings
from plait.errors import FileError
from plait.files import folder_of, is_stream, reading
from plait.pipeline.outputs import name_of
from plait.types.utterance import Utterance

_MANIFEST_SUFFIXES = (".tsv", ".csv", ".txt")
_HEAD_CHARACTERS = 4096
_NOT_IN_A_NAME = re.compile(r'^\.|[/\\:*?"<>|\x00-\x1f]')


@dataclass
class Inputs:
    """A recording's `id` is the path of its outputs below their folder, without an extension."""

    given: Sequence[Path]
    recordings: list[Utterance] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # in folders, by suffix

    @classmethod
    def find(cls, paths: Sequence[Path]) -> "Inputs":
        """Beside other inputs a folder or manifest keeps its name. What is given twice is one."""
        inputs = cls(paths)
        unique: dict[object, Utterance] = {}
        for path in paths:
            try:
                for recording in inputs._recordings(path, has_company=len(paths) > 1):
                    assert recording.path
                    place = str(recording.path.parent.resolve() / recording.path.name)
                    unique.setdefault(
                        (place, recording.start, recording.end, recording.channel), recording
                    )
            except FileError as error:
                inputs.problems.append(str(error))
            except OSError as error:
                inputs.problems.append(f"{path}: {error.strerror}")
        inputs.recordings = _with_distinct_names(list(unique.values()))
        return inputs

    def _recordings(self, path: Path, *, has_company: bool) -> Iterable[Utterance]:
        if path.is_dir():
            recordings, name = self._in_folder(path), _absolute(path).name
        elif _is_manifest(path):
            recordings, name = _in_manifest(path), name_of(path)
        else:
            return [Utterance(name_of(path), "", path)]
        return (
            (replace(recording, id=f"{name}/{recording.id}") for recording in recordings)
            if has_company and name
            else recordings
        )

    def _in_folder(self, root: Path) -> Iterator[Utterance]:
        """Links are followed, and each folder is read once."""

        def on_error(error: OSError) -> None:
            self.problems.append(f"{error.filename}: {error.strerror}")

        seen, is_empty = {root.resolve()}, True
        for parent, folders, files in os.walk(root, onerror=on_error, followlinks=True):
            names, folders[:] = sorted(filter(_is_shown, folders)), []
            for name in names:
                if (real := Path(parent, name).resolve()) not in seen:
                    seen.add(real)
                    folders.append(name)
            for path in (Path(parent, name) for name in sorted(filter(_is_shown, files))):
                if path.suffix.lower() in AUDIO_SUFFIXES:
                    is_empty = False
                    yield Utterance(path.relative_to(root).with_suffix("").as_posix(), "", path)
                else:
                    self.passed_over[path.suffix.lower()] += 1
        if is_empty:
            raise FileError(f"{root}: holds no audio or video files")


def _is_shown(name: str) -> bool:
    return not name.startswith(".")


def _is_manifest(path: Path) -> bool:
    """A pipe has no suffix to go by, so there a header row decides."""
    if not is_stream(path):
        return path.suffix.lower() in _MANIFEST_SUFFIXES
    with suppress(FileError), reading(path) as file:  # audio is no UTF-8
        return bool(manifest_header(file.read(_HEAD_CHARACTERS).splitlines(), ["path"]))
    return False


def _in_manifest(path: Path) -> Iterator[Utterance]:
    """Folders count from the manifest's own, or from the one that holds all its audio."""
    rows = sorted(read_recordings(path), key=lambda row: str(row.path))
    folders = [_absolute(Path(str(row.path))).parent for row in rows]
    root = _absolute(folder_of(path))
    if not _holds(root, folders):
        shared = (p for p in (folders[0], *folders[0].parents) if _holds(p, folders))
        root = next(shared, Path())
    for row, folder in zip(rows, folders, strict=True):
        assert row.path
        name = _NOT_IN_A_NAME.sub("_", row.id) if row.is_stretch else row.path.stem
        below = folder.parts[max(1, len(root.parts)) :]
        yield Utterance(
            "/".join([*below, name]),
            "",
            row.path,
            start=row.start,
            end=row.end,
            channel=row.channel,
        )


def _holds(root: Path, folders: Iterable[Path]) -> bool:
    return all(folder.is_relative_to(root) for folder in folders)


def _absolute(path: Path) -> Path:
    """Without `..`, but with links as the user named them."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _with_distinct_names(recordings: list[Utterance]) -> list[Utterance]:
    """Names are lengthened where they collide: by the extension, by folders, or by a number."""

    def key(recording: Utterance) -> str:  # many file systems ignore case and Unicode form
        return unicodedata.normalize("NFC", recording.id).casefold()

    def colliding() -> list[int]:
        counts = Counter(map(key, recordings))
        return [index for index, recording in enumerate(recordings) if counts[key(recording)] > 1]

    files = (index for index in colliding() if not recordings[index].is_stretch)
    parts = {index: Path(str(recordings[index].path)).resolve().parts[1:] for index in files}
    for level in range(1, max(map(len, parts.values()), default=0) + 1):
        for index in parts.keys() & colliding():
            name = PurePosixPath(recordings[index].id).with_name("-".join(parts[index][-level:]))
            recordings[index] = replace(recordings[index], id=str(name))
    while indices := colliding():
        for index in indices:
            recordings[index] = replace(recordings[index], id=f"{recordings[index].id}-{index + 1}")
    return recordings
