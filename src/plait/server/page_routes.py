"""What the page asks of the server, besides transcription."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

import regex
from fastapi import APIRouter
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from plait.audio.channels import readable_mono
from plait.audio.encode import to_mp3
from plait.corpus.manifest import render_manifest
from plait.errors import FileError, UsageError
from plait.formats import json, render
from plait.pipeline.translate import translations
from plait.pipeline.utterances import as_utterances
from plait.server.errors import ApiError
from plait.server.events import Event, event_stream
from plait.server.forms import Fields, Name, Upload, Uploaded
from plait.server.service import Served
from plait.text.chinese import ChineseScript
from plait.text.languages import language_name
from plait.transcript import Notice, Transcript

router = APIRouter(prefix="/page")

_MAX_TRANSCRIPT_BYTES = 50_000_000  # about 30 hours of speech


class _Export(Fields):
    format: Literal["txt", "json", "srt", "vtt", "tsv", "textgrid", "eaf"]


class _Translate(Fields):
    translate_to: Name
    chinese: ChineseScript = ChineseScript.SIMPLIFIED


@router.get("/settings")
def settings(service: Served) -> dict[str, Any]:
    targets = []
    for code in service.languages:
        with suppress(UsageError):
            service.translators.to(code)
            targets.append({"code": code, "google": service.translators.uses_google(code)})
    return {
        "model": service.model,
        "languages": {code: language_name(code) for code in service.languages},
        "targets": targets,
        "limits": asdict(service.limits),
    }


@router.post("/export")
def export(upload: Uploaded) -> Response:
    return PlainTextResponse(render(_transcript(upload), _Export.read(upload.form).format))


@router.post("/translate")
def translate(upload: Uploaded, service: Served) -> Response:
    fields, transcript = _Translate.read(upload.form), _transcript(upload)
    translator = service.translator(upload.client, fields.translate_to, fields.chinese)
    audio = upload.audio(may_be_damaged=True) if "file" in upload.form else None

    def events() -> Iterator[Event]:
        for index, result in translations(transcript, audio, translator):
            upload.client.check()
            if isinstance(result, Notice):
                yield {"index": index, "failure": result.message}
            else:
                yield {"index": index, "text": result.translation}

    return event_stream(events())


@router.post("/playable")
def playable(upload: Uploaded) -> Response:
    """For a format that the browser cannot play."""
    return Response(
        to_mp3(readable_mono(upload.audio(may_be_damaged=True))), media_type="audio/mpeg"
    )


@router.post("/corpus")
def corpus(upload: Uploaded) -> Response:
    """A ZIP file with the audio as it came, its manifest and its transcript."""
    name, file = upload.file("file")
    stem = regex.sub(r"[^\w-]+", "-", name.stem).strip("-") or "recording"
    audio = Path(stem + (name.suffix if regex.fullmatch(r"\.(?!json|tsv)\w+", name.suffix) else ""))
    transcript = replace(_transcript(upload), audio=audio)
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

    return StreamingResponse(pieces(), media_type="application/zip")


def _transcript(upload: Upload) -> Transcript:
    name, file = upload.file("transcript")
    if (file.size or 0) > _MAX_TRANSCRIPT_BYTES:
        message = f"{name}: a transcript may have up to {_MAX_TRANSCRIPT_BYTES / 1e6:g} MB"
        raise ApiError(413, message, "too_large", "transcript")
    try:
        text = file.file.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileError(f"{name}: not UTF-8 text; save it as UTF-8") from error
    # Its link to audio would be a path on the server, which no client may choose.
    return replace(json.parse(text, name), audio=None)
