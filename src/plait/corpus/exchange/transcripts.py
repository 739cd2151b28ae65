"""Import plait's transcripts as a corpus, from their JSON or from the page's ZIP file."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from plait.audio.decode import AUDIO_SUFFIXES, AudioFile
from plait.corpus.exchange import archive
from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector
from plait.corpus.exchange.folder import files_in
from plait.corpus.outputs import MANIFEST
from plait.corpus.utterance import PARTIAL
from plait.errors import AudioError
from plait.files import folder_of
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

SUFFIXES = (".json", ".zip")

_Path = TypeVar("_Path", Path, PurePosixPath)


@dataclass(frozen=True)
class TranscriptReader:
    # From a file's text and path, and whether the page wrote it.
    parse: Callable[[str, Path, Collector, bool], Transcript]
    as_utterances: Callable[[Transcript], list[Utterance]]
    audio_folder: Path  # where the audio of a ZIP file is unpacked

    def __call__(self, source: Path, collector: Collector) -> None:
        for name, transcript in self.transcripts(source, collector):
            if not transcript.segments:
                collector.skip(NO_TRANSCRIPT)
            with collector.at(source):
                for utterance in named(self.as_utterances(transcript), name):
                    collector.add(utterance, may_be_cut=True)

    def transcripts(self, source: Path, collector: Collector) -> Iterator[tuple[str, Transcript]]:
        """Each one that has its audio, with a name that no other has."""
        for path in files_in(source, SUFFIXES) if source.is_dir() else [source]:
            parts = path.relative_to(source).with_suffix("").parts if source.is_dir() else ()
            read = self._in_archive if archive.is_archive(path) else self._in_file
            readable = []
            with collector.at(path):
                for stem, transcript in read(path, collector):
                    _check_track(transcript)
                    mark = collector.partial_mark(path, is_marked=transcript.partial)
                    name = collector.name_for("-".join(parts) or stem)
                    readable.append((name, replace(transcript, partial=mark == PARTIAL)))
            yield from readable

    def _in_file(self, path: Path, collector: Collector) -> Iterator[tuple[str, Transcript]]:
        transcript = self.parse(collector.text(path), path, collector, False)
        audio = transcript.audio
        if not (audio and audio.is_file()):
            audio = _audio_beside(path, audio, filter(Path.is_file, folder_of(path).iterdir()))
        if (plain := Path(os.path.normpath(audio))).resolve() == audio.resolve():
            audio = plain  # without `..`, unless that follows a symbolic link
        yield audio.stem, replace(transcript, audio=audio)

    def _in_archive(self, path: Path, collector: Collector) -> Iterator[tuple[str, Transcript]]:
        with archive.opened(path) as packed:
            if not (names := [name for name in packed.files if name.suffix.lower() == ".json"]):
                raise ValueError("holds no transcript of plait's; unpack it, and import the folder")
            for name in names:
                transcript = self.parse(packed.text(name), path / name, collector, True)
                beside = [other for other in packed.files if other.parent == name.parent]
                entry = _audio_beside(name, transcript.audio, beside)
                if (manifest := name.with_name(MANIFEST)) in beside:
                    _check_manifest(path, packed.text(manifest), transcript)
                audio = packed.unpack_audio(entry, self.audio_folder)
                yield entry.stem, replace(transcript, audio=audio)


def named(utterances: Iterable[Utterance], name: str) -> Iterator[Utterance]:
    """Speakers are numbered anew in each transcript, so they gain its name too."""
    for number, utterance in enumerate(utterances, 1):
        speaker = utterance.speaker and f"{name}/{utterance.speaker}"
        yield replace(utterance, id=f"{name}-{number:04}", speaker=speaker)


def _audio_beside(transcript: _Path, link: Path | None, files: Iterable[_Path]) -> _Path:
    """The file with the name that the transcript links to, or else with the transcript's own."""
    by_name = {file.name.casefold(): file for file in sorted(files) if file != transcript}
    linked: list[str] = [PurePosixPath(link.name.replace("\\", "/")).name] if link else []
    stem: str = transcript.stem.removesuffix(".partial")
    for name in [*linked, *(stem + suffix for suffix in AUDIO_SUFFIXES)]:
        if name.casefold() in by_name:
            return by_name[name.casefold()]
    raise ValueError(f"no audio file at {str(link or '')!r}, or of the same name beside it")


def _check_track(transcript: Transcript) -> None:
    if not (transcript.track and transcript.audio):
        return
    try:
        default = AudioFile.open(transcript.audio).track
    except AudioError as error:
        raise ValueError(str(error)) from error
    if default != transcript.track:
        raise ValueError(f"is of audio track {transcript.track}, which a manifest cannot name")


def _check_manifest(path: Path, manifest: str, transcript: Transcript) -> None:
    rows = (" ".join(w.native_text for w in segment.words) for segment in transcript.segments)
    cells = {cell.strip() for line in manifest.splitlines() for cell in line.split("\t")}
    if not cells.issuperset(rows):
        logger.warning(
            "%s: its %s differs from its JSON, which was read; if the corrections are in the "
            "manifest, unpack it and import that",
            path,
            MANIFEST,
        )
