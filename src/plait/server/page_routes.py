"""What the page asks of the server: its settings, transcription, translation and sound."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import Field
from starlette.responses import Response, StreamingResponse

from plait.audio import SAMPLE_RATE
from plait.audio.channels import readable_mono
from plait.errors import UsageError
from plait.options import Options
from plait.pipeline.translate import translations
from plait.server import page_corrections, page_downloads
from plait.server.events import Event, event_stream
from plait.server.forms import Fields, Name, SpeechFields, Uploaded
from plait.server.page_uploads import uploaded_transcript
from plait.server.service import NO_SPEAKERS, Served
from plait.settings import validated
from plait.text.chinese import HAN_SCRIPTS
from plait.text.languages import ROMANISED, find_language, language_name
from plait.text.script_tags import scripts_asked
from plait.types.transcript import Notice, Segment

router = APIRouter(prefix="/page")
router.include_router(page_corrections.router)
router.include_router(page_downloads.router)


class _Transcribe(SpeechFields):
    start: Annotated[float, Field(ge=0, le=1e7)] = 0  # seconds; the answer's times count from it


class _Translate(Fields):
    translate_to: Name
    scripts: Name = ""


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
        "scripts": _scripts(service.languages),
        "speakers": service.speakers,
        "limits": asdict(service.limits),
    }


def _scripts(languages: Sequence[str]) -> dict[str, str]:
    """The tags for each choice of script, by its label."""
    choices = {}
    if codes := [code for code in ROMANISED if code in languages]:
        names = ", ".join(map(language_name, codes))
        usual = (f"{code}-{find_language(code).scripts[0]}" for code in codes)
        choices[f"Latin letters for {names}"] = ",".join(f"{code}-Latn" for code in codes)
        choices[f"Their own scripts for {names}"] = ",".join(usual)
    if codes := [code for code in languages if find_language(code).is_chinese]:
        for script, characters in HAN_SCRIPTS.items():
            choices[f"{characters.title()} Chinese"] = ",".join(f"{c}-{script}" for c in codes)
    return choices


@router.get("/languages")
def languages(request: Request, service: Served) -> list[str]:
    """The tags for what was typed, such as `es` or `hi-Latn`, if the model can write them."""
    settings = SpeechFields.read(request.query_params).settings
    options = service.transcriber(service.uploader(threading.Event()), **settings).options
    scripts = scripts_asked(options.scripts)
    return [f"{code}-{scripts[code]}" if code in scripts else code for code in options.languages]


@router.post("/transcribe")
def transcribe(upload: Uploaded, service: Served) -> Response:
    fields = _Transcribe.read(upload.form)
    audio = upload.audio(may_be_damaged=True, start=fields.start)
    # Speakers and translation have routes of their own.
    settings = fields.settings | upload.settings | NO_SPEAKERS | {"translate_to": None}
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


@router.post("/translate")
def translate(upload: Uploaded, service: Served) -> Response:
    fields, transcript = _Translate.read(upload.form), uploaded_transcript(upload)
    from_sound: set[Segment] = set()
    characters = validated(Options, {"scripts": fields.scripts}).characters
    translator = service.translator(
        upload.client, fields.translate_to, characters, on_sound=from_sound.add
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
