"""Output formats, one to a module."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from plait.errors import UsageError
from plait.files import encoded, partial_path, protect_inputs, write_bytes
from plait.formats.settings import DEFAULT_LIMITS, SubtitleLimits
from plait.settings import takes_settings
from plait.types.transcript import Transcript


class Format(StrEnum):
    """Each has a module of its name, with `render(transcript, folder)`.

    That returns text, or bytes if the format is binary. For subtitles it takes their limits in
    the place of the folder.
    """

    TXT = "txt"
    JSON = "json"
    SRT = "srt"
    VTT = "vtt"
    TSV = "tsv"
    CTM = "ctm"
    TEXTGRID = "textgrid"
    EAF = "eaf"
    HTML = "html"
    DOCX = "docx"
    MD = "md"
    RTTM = "rttm"
    SEGLST = "seglst"

    @classmethod
    def named(cls, name: str) -> "Format":
        """Look up a name or an extension, in any letter case."""
        key = name.strip().lstrip(".").lower()
        try:
            return cls(_ALIASES.get(key, key))
        except ValueError:
            raise UsageError(f"unknown format {name!r}; choose from {', '.join(cls)}") from None

    @classmethod
    def of_file(cls, path: Path) -> "Format":
        """The format that a file's name ends in. MeetEval's own files end in `.seglst.json`."""
        return cls.SEGLST if path.name.lower().endswith(".seglst.json") else cls.named(path.suffix)

    @property
    def extension(self) -> str:
        return ".TextGrid" if self is Format.TEXTGRID else f".{self}"

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES.get(self, "text/plain") + "; charset=utf-8" * (not self.is_binary)

    @property
    def is_binary(self) -> bool:
        return self is Format.DOCX

    @property
    def is_subtitles(self) -> bool:
        return self in (Format.SRT, Format.VTT)

    @property
    def marks_partial(self) -> bool:
        """Whether a reader can see from the file that a transcript is not whole."""
        return self in (Format.JSON, Format.HTML, Format.DOCX, Format.MD)


_ALIASES = {"elan": "eaf", "text": "txt", "htm": "html", "word": "docx", "markdown": "md"}
_MEDIA_TYPES = {
    Format.DOCX: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    Format.EAF: "application/xml",
    Format.HTML: "text/html",
    Format.JSON: "application/json",
    Format.MD: "text/markdown",
    Format.SEGLST: "application/json",
    Format.SRT: "application/x-subrip",
    Format.TSV: "text/tab-separated-values",
    Format.VTT: "text/vtt",
}


class RenderedFile(NamedTuple):
    content: bytes
    media_type: str


@takes_settings(SubtitleLimits)
def render(transcript: Transcript, format: str, folder: Path = Path(), **limits: Any) -> str:
    """The transcript as text. Links to its audio are relative to `folder`."""
    if (kind := Format.named(format)).is_binary:
        raise UsageError(f"{kind} is not text; save it to a file")
    return str(_rendered(transcript, kind, folder, SubtitleLimits.of(limits)))


def render_file(
    transcript: Transcript,
    format: str,
    folder: Path = Path(),
    limits: SubtitleLimits = DEFAULT_LIMITS,
) -> RenderedFile:
    """The bytes of the transcript's file in any format, binary or not, and their media type."""
    kind = Format.named(format)
    content = _rendered(transcript, kind, folder, limits)
    return RenderedFile(encoded(content) if isinstance(content, str) else content, kind.media_type)


@takes_settings(SubtitleLimits)
def save(
    transcript: Transcript, path: str | Path, format: str | None = None, **limits: Any
) -> Path:
    """Write atomically, in the format that the extension names unless one is given.

    Returns the path written. For a partial transcript, in a format that cannot say so, that is
    `talk.partial.srt` in the place of `talk.srt`.
    """
    path = Path(path)
    kind = Format.named(format) if format else Format.of_file(path)
    if transcript.partial and not kind.marks_partial:
        path = partial_path(path)
    protect_inputs([transcript.audio], [path])
    write_bytes(path, render_file(transcript, kind, path.parent, SubtitleLimits.of(limits)).content)
    return path


def _rendered(
    transcript: Transcript, kind: Format, folder: Path, limits: SubtitleLimits
) -> str | bytes:
    writer = import_module(f"{__name__}.{kind}")
    content: str | bytes = writer.render(transcript, limits if kind.is_subtitles else folder)
    return content
