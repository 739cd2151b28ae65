"""Name and write a run's outputs, so that none is lost and no part passes for the whole."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass
from itertools import chain, count, takewhile
from os import PathLike
from pathlib import Path

from plait.errors import UsageError
from plait.files import (
    STDIN,
    check_outputs,
    is_occupied,
    is_stream,
    numbered,
    partial_path,
    write_bytes,
)
from plait.formats import Format, render_file
from plait.formats.settings import DEFAULT_LIMITS, SubtitleLimits
from plait.pipeline import ledger
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)

Targets = dict[Path, Format]
Paths = str | PathLike[str] | Iterable[str | PathLike[str]] | None


@dataclass(frozen=True)
class Destination:
    """Named files, a folder, or with neither, standard output."""

    formats: tuple[Format, ...] = ()
    files: tuple[Path, ...] = ()
    folder: Path | None = None
    limits: SubtitleLimits = DEFAULT_LIMITS

    @classmethod
    def of(
        cls,
        formats: str | Iterable[str] | None,
        files: Paths,
        folder: str | PathLike[str] | None,
        limits: SubtitleLimits = DEFAULT_LIMITS,
    ) -> "Destination":
        """From the values of `--format`, `--output` and `--output-dir`."""
        listed = formats if isinstance(formats, str) else ",".join(formats or ())
        names = list(filter(None, map(str.strip, listed.split(","))))
        chosen = tuple(Format if "all" in names else dict.fromkeys(map(Format.named, names)))
        if files and folder:
            raise UsageError("give either --output or --output-dir")
        if len(chosen) > 1 and not folder:
            raise UsageError("several formats need --output-dir, or an --output for each")
        paths = [files] if isinstance(files, str | PathLike) else files or ()
        destination = cls(chosen, tuple(map(Path, paths)), Path(folder) if folder else None, limits)
        if limits != DEFAULT_LIMITS:
            kinds = chosen or map(destination._format_of, destination.files)
            if not any(kind.is_subtitles for kind in kinds):
                raise UsageError("the limits of subtitles need the format srt or vtt")
        return destination

    @property
    def format(self) -> Format:
        return self.formats[0] if self.formats else Format.TXT

    @property
    def printed(self) -> Format | None:
        """The format for standard output, if no file is written."""
        return None if self.files or self.folder else self.format

    def targets(self, name: str, audio: Path | None = None) -> Targets:
        """The files to write. In a folder they take `name`, unless other audio has taken it."""
        if self.folder:
            stem = _stem_for(self.folder / name, audio) if audio else self.folder / name
            return {Path(f"{stem}{kind.extension}"): kind for kind in self.formats or [Format.TXT]}
        return {file: self._format_of(file) for file in self.files}

    def free_targets(
        self, name: str, audio: Path | None, overwrite: bool, *, is_partial: bool = False
    ) -> Targets:
        """The names that the outputs will have, once they are known to be free and writable."""
        targets = self.targets(name, audio)
        if is_partial:
            targets = {p if k.marks_partial else partial_path(p): k for p, k in targets.items()}
        check_outputs(targets, [audio], overwrite=overwrite)
        return targets

    def marks_partial(self, targets: Targets) -> bool:
        """Whether a partial transcript shows as one everywhere. A pipe has no name to mark."""
        streamed = [self.printed, *(kind for path, kind in targets.items() if is_stream(path))]
        return all(kind.marks_partial for kind in streamed if kind)

    def _format_of(self, file: Path) -> Format:
        if file.is_dir() or not (file.suffix or self.formats or is_stream(file)):
            raise UsageError(f"{file}: give a file such as talk.srt, or use --output-dir")
        return Format.of_file(file) if file.suffix and not self.formats else self.format


def name_of(source: Path) -> str:
    """The name of an input's outputs, without an extension."""
    return "stdin" if source == STDIN else source.stem


def write_transcript(
    transcript: Transcript,
    targets: Targets,
    identity: str = ledger.UNFINISHED,
    *,
    limits: SubtitleLimits = DEFAULT_LIMITS,
    quietly: bool = False,
) -> list[Path]:
    """Returns the paths written. A partial transcript's say so, unless its format can."""
    written = []
    for target, kind in targets.items():
        content = render_file(transcript, kind, target.parent, limits).content
        if transcript.partial and not kind.marks_partial:
            written.append(write_partial(target, content, transcript.audio))
        else:
            made_with = output_identity(identity, kind, limits)
            written.append(_write(target, content, made_with, transcript.audio))
            if not transcript.partial:
                remove_partials(target, transcript.audio)
        if not quietly:
            logger.info("Wrote %s", written[-1])
    return written


def output_identity(identity: str, kind: Format, limits: SubtitleLimits) -> str:
    """The identity of a transcript's file. Other limits outdate only its subtitles."""
    if identity == ledger.UNFINISHED or not kind.is_subtitles or limits == DEFAULT_LIMITS:
        return identity
    return f"{identity} {astuple(limits)}"


def write_partial(target: Path, content: bytes, audio: Path | None) -> Path:
    """Write `talk.partial.srt` for `talk.srt`, or `talk.partial-2.srt` if that must be kept."""
    if (first := partial_path(target)) != target:
        usable = (p for p in numbered(first) if not is_occupied(p) or _is_superseded(p, audio))
        target = next(usable)
    return _write(target, content, ledger.UNFINISHED, audio)


def remove_partials(target: Path, audio: Path | None) -> None:
    """Call it once the whole is written."""
    if (first := partial_path(target)) != target:
        for path in list(takewhile(is_occupied, numbered(first))):
            if _is_superseded(path, audio):
                with suppress(OSError):
                    path.unlink()


def _write(target: Path, content: bytes, identity: str, audio: Path | None) -> Path:
    ledger.note(target, content, identity, audio)
    write_bytes(target, content)
    return target


def _is_superseded(partial: Path, audio: Path | None) -> bool:
    """One that has changed may hold corrections, and stays."""
    return ledger.is_unedited(partial) and not ledger.is_of_other_audio(partial, audio)


def _stem_for(stem: Path, audio: Path) -> Path:
    """`talk`, or else after the audio's folder: `tuesday-talk`, `tuesday-talk-2`, and so on."""

    def outputs(candidate: Path) -> list[Path]:
        return list(filter(is_occupied, (Path(f"{candidate}{f.extension}") for f in Format)))

    def is_ours(path: Path) -> bool:
        return ledger.is_known(path) and not ledger.is_of_other_audio(path, audio)

    if not any(ledger.is_of_other_audio(path, audio) for path in outputs(stem)):
        return stem
    longer = "-".join(filter(None, [audio.resolve().parent.name, stem.name]))
    names = chain([longer], (f"{longer}-{number}" for number in count(2)))
    return next(path for path in map(stem.with_name, names) if all(map(is_ours, outputs(path))))
