"""The page's downloads. The header `File-Suffix` says how each file's name must end."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import regex
from fastapi import APIRouter
from starlette.responses import Response, StreamingResponse

from plait.corpus.manifest import render_manifest
from plait.formats import Format, render, render_file
from plait.formats.settings import SubtitleLimits
from plait.pipeline.utterances import as_utterances
from plait.server.forms import Fields, Name, Upload, Uploaded
from plait.server.page_uploads import uploaded_transcript

router = APIRouter()

_MAX_NAME_BYTES = 250
_UNSAFE_IN_NAME = regex.compile(r'[\p{Cc}\p{Cs}\\/:*?"<>|]|^\.+$')


class _Export(Fields):
    format: Format
    audio_name: Name = ""  # of the audio's own download, to which the file links
    line_length: int | None = None
    max_lines: int | None = None
    max_cue_seconds: float | None = None


@router.post("/export")
def export(upload: Uploaded) -> Response:
    fields, transcript = _Export.read(upload.form), uploaded_transcript(upload)
    given = fields.model_dump(exclude={"format", "audio_name"}, exclude_none=True)
    limits = SubtitleLimits.of(given if fields.format.is_subtitles else {})
    # The link is into an empty folder, so that no name reaches a file of the server's.
    with tempfile.TemporaryDirectory() as temporary:
        folder, name = Path(temporary), _UNSAFE_IN_NAME.sub("-", fields.audio_name)
        audio = folder / name if name else None
        if fields.format is Format.HTML:
            audio = _saved_audio(upload, folder, name)
        rendered = render_file(replace(transcript, audio=audio), fields.format, folder, limits)
    mark = ".partial" if transcript.partial and not fields.format.marks_partial else ""
    headers = {"File-Suffix": mark + fields.format.extension, "Content-Disposition": "attachment"}
    return Response(rendered.content, media_type=rendered.media_type, headers=headers)


def _saved_audio(upload: Upload, folder: Path, name: str) -> Path | None:
    """The standalone page holds its sound, which it reads from a file."""
    if "file" not in upload.form:
        return None
    upload.audio(may_be_damaged=True)
    path = folder / (name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore") or "recording")
    _, file = upload.file("file")
    file.file.seek(0)
    with path.open("wb") as copy:
        shutil.copyfileobj(file.file, copy)
    return path


@router.post("/corpus")
def corpus(upload: Uploaded) -> Response:
    """A ZIP file with the audio as it came, its manifest and its transcript."""
    name, file = upload.file("file")
    stem = regex.sub(r"[^\w-]+", "-", name.stem).strip("-") or "recording"
    audio = Path(stem + (name.suffix if regex.fullmatch(r"\.(?!json|tsv)\w+", name.suffix) else ""))
    transcript = replace(uploaded_transcript(upload), audio=audio)
    upload.audio(may_be_damaged=True)
    manifest = render_manifest(as_utterances(transcript), Path())

    def pieces() -> Iterator[bytes]:
        with tempfile.TemporaryFile() as packed:
            with zipfile.ZipFile(packed, "w") as archive:
                archive.writestr(f"{stem}/manifest.tsv", manifest)
                archive.writestr(f"{stem}/{stem}.json", render(transcript, "json"))
                with archive.open(f"{stem}/{audio}", "w", force_zip64=True) as entry:
                    file.file.seek(0)
                    shutil.copyfileobj(file.file, entry)
            packed.seek(0)
            yield from iter(lambda: packed.read(1 << 20), b"")

    headers = {"File-Suffix": ".partial.zip" if transcript.partial else ".zip"}
    return StreamingResponse(pieces(), media_type="application/zip", headers=headers)
