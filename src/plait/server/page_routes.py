"""What the page asks of the server, besides live transcription."""

import shutil
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import regex
from fastapi import APIRouter, Request
from pydantic import Field
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from plait.audio import SAMPLE_RATE
from plait.audio.channels import readable_mono
from plait.corpus.manifest import render_manifest
from plait.errors import FileError, UsageError
from plait.formats import Format, json, render
from plait.pipeline.translate import translations
from plait.pipeline.utterances import as_utterances
from plait.server.errors import ApiError
from plait.server.events import Event, event_stream
from plait.server.forms import Fields, Name, SpeechFields, Upload, Uploaded
from plait.server.service import Served
from plait.text.chinese import ChineseScript
from plait.text.languages import language_name
from plait.types.transcript import Notice, Segment, Transcript

router = APIRouter(prefix="/page")

_MAX_TRANSCRIPT_BYTES = 50_000_000  # about 30 hours of speech


class _Export(Fields):
    format: Literal["txt", "json", "srt", "vtt", "tsv", "textgrid", "eaf"]


class _Transcribe(SpeechFields):
    start: Annotated[float, Field(ge=0, le=1e7)] = 0  # seconds; the answer's times count from it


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


@router.get("/languages")
def languages(request: Request, service: Served) -> tuple[str, ...]:
    """The codes for what was typed, if the model can write them."""
    settings = SpeechFields.read(request.query_params).settings
    return service.transcriber(service.uploader(threading.Event()), **settings).options.languages


@router.post("/transcribe")
def transcribe(upload: Uploaded, service: Served) -> Response:
    fields = _Transcribe.read(upload.form)
    audio = upload.audio(may_be_damaged=True, start=fields.start)
    settings = fields.settings | upload.settings | {"translate_to": None}  # that has its own route
    run = service.transcriber(upload.client, **settings).start(audio)

    def events() -> Iterator[Event]:
        yield {"type": "started", "duration": audio.duration}
        reported: tuple[Notice, ...] = ()
        # Notices are not kept for the end, which a transcription that is stopped never reaches.
        for segment in chain(run, [None]):
            notices = run.progress.notices if segment else run.transcript.notices
            yield from ({"type": "notice"} | asdict(n) for n in notices if n not in reported)
            reported = notices
            if segment:
                yield {"type": "final"} | segment.to_dict()
        yield {"type": "done", "partial": run.transcript.partial}

    return event_stream(events())


@router.post("/export")
def export(upload: Uploaded) -> Response:
    """The header `File-Suffix` says how the file's name must end."""
    transcript, format = _transcript(upload), Format.named(_Export.read(upload.form).format)
    mark = ".partial" if transcript.partial and not format.marks_partial else ""
    headers = {"File-Suffix": mark + format.extension}
    return PlainTextResponse(render(transcript, format), headers=headers)


@router.post("/translate")
def translate(upload: Uploaded, service: Served) -> Response:
    fields, transcript = _Translate.read(upload.form), _transcript(upload)
    from_sound: set[Segment] = set()
    translator = service.translator(
        upload.client, fields.translate_to, fields.chinese, on_sound=from_sound.add
    )
    audio = upload.audio(may_be_damaged=True) if "file" in upload.form else None

    def events() -> Iterator[Event]:
        for index, result in translations(transcript, audio, translator):
            upload.client.check()
            if isinstance(result, Notice):
                yield {"type": "failure", "index": index, "message": result.message}
            else:
                used_sound = transcript.segments[index] in from_sound
                text = result.translation
                yield {"type": "translation", "index": index, "text": text, "sound": used_sound}
        yield {"type": "done"}

    return event_stream(events())


@router.post("/playable")
def playable(upload: Uploaded) -> Response:
    """The sound that is transcribed, as 16-bit mono samples.

    It is not compressed, because after a seek in MP3 a browser drops or shifts up to 0.15 s.
    """
    blocks = readable_mono(upload.audio(may_be_damaged=True))
    pieces = ((block.clip(-1, 1) * 32767).round().astype("<i2").tobytes() for block in blocks)
    headers = {"Sample-Rate": str(SAMPLE_RATE)}
    return StreamingResponse(pieces, media_type="application/octet-stream", headers=headers)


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

    headers = {"File-Suffix": ".partial.zip" if transcript.partial else ".zip"}
    return StreamingResponse(pieces(), media_type="application/zip", headers=headers)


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
