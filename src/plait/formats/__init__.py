"""Output formats, one to a module."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path

from plait.errors import UsageError
from plait.files import partial_path, protect_inputs, read_text, write_text
from plait.types.transcript import Transcript


class Format(StrEnum):
    """Each has a module of its name, with `render(transcript, folder) -> str`."""

    TXT = "txt"
    JSON = "json"
    SRT = "srt"
    VTT = "vtt"
    TSV = "tsv"
    CTM = "ctm"
    TEXTGRID = "textgrid"
    EAF = "eaf"
    HTML = "html"

    @classmethod
    def named(cls, name: str) -> "Format":
        """Look up a name or an extension, in any letter case."""
        key = name.strip().lstrip(".").lower()
        try:
            return cls({"elan": "eaf", "text": "txt", "htm": "html"}.get(key, key))
        except ValueError:
            raise UsageError(f"unknown format {name!r}; choose from {', '.join(cls)}") from None

    @property
    def extension(self) -> str:
        return ".TextGrid" if self is Format.TEXTGRID else f".{self}"

    @property
    def marks_partial(self) -> bool:
        """Whether a reader can see from the file that a transcript is not whole."""
        return self in (Format.JSON, Format.HTML)


def render(transcript: Transcript, format: str, folder: Path = Path()) -> str:
    """The transcript as text. Links to its audio are relative to `folder`."""
    return str(import_module(f"{__name__}.{Format.named(format)}").render(transcript, folder))


def save(transcript: Transcript, path: str | Path, format: str | None = None) -> Path:
    """Write atomically, in the format that the extension names unless one is given.

    Returns the path written. For a partial transcript, in a format that cannot say so, that is
    `talk.partial.srt` in the place of `talk.srt`.
    """
    path = Path(path)
    kind = Format.named(format or path.suffix)
    if transcript.partial and not kind.marks_partial:
        path = partial_path(path)
    protect_inputs([transcript.audio], [path])
    write_text(path, render(transcript, kind, path.parent))
    return path


def load(path: str | Path) -> Transcript:
    """Read a transcript that was saved as JSON."""
    from plait.formats.json import parse

    return parse(read_text(Path(path)), Path(path))
