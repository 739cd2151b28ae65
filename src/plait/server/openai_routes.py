"""OpenAI's audio API."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import JSONResponse, PlainTextResponse, Response

from plait.engines import Hints
from plait.errors import UsageError
from plait.formats import render
from plait.formats.translated import translation_only
from plait.pipeline.longform import Transcription
from plait.pipeline.stages import stage_options
from plait.pipeline.step import Progress
from plait.pipeline.translate import failure, translations, with_translations
from plait.server import openai_shapes
from plait.server.errors import ApiError
from plait.server.events import event_stream
from plait.server.forms import Name, SpeechFields, Upload, Uploaded
from plait.server.model_names import USUAL_ALIAS, served_model
from plait.server.service import Served, Service
from plait.text.languages import LINGUA_FRANCA, language_codes
from plait.types.transcript import Notice, Segment, Transcript, clock

router = APIRouter(prefix="/v1")


class _OpenAiFields(SpeechFields):
    model: Name = USUAL_ALIAS
    language: Name = ""
    response_format: Literal["json", "text", "srt", "verbose_json", "vtt"] = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = []
    temperature: Annotated[float, Field(ge=0, le=1)] = 0  # plait never samples
    include: list[str] = []
    stream: bool = False


@router.post("/audio/transcriptions")
def transcribe(upload: Uploaded, service: Served) -> Response:
    fields = _OpenAiFields.read(upload.form)
    run = _start(fields, upload, service)
    if fields.stream:
        return event_stream(openai_shapes.streamed(run))
    return _answer(run.finish(), "transcribe", fields)


@router.post("/audio/translations")
def translate(upload: Uploaded, service: Served) -> Response:
    fields = _OpenAiFields.read(upload.form)
    translator = service.speech_translator(upload.client, fields.settings.get("prompt", ""))
    # The prompt is in English. While transcribing, it would draw the speech into English too.
    plain = fields.model_copy(update={"prompt": "", "translate_to": None, "stream": False})
    run = _start(plain, upload, service)
    transcript = run.finish()
    results = _all_or_error(translations(transcript, run.audio, translator))
    english = translation_only(with_translations(transcript, "en", results))
    return _answer(english, "translate", fields)


@router.get("/models")
async def list_models(service: Served) -> dict[str, Any]:
    names = dict.fromkeys([*service.models, USUAL_ALIAS])
    return {"object": "list", "data": [await describe_model(name, service) for name in names]}


@router.get("/models/{name:path}")
async def describe_model(name: str, service: Served) -> dict[str, Any]:
    served_model(name, service)
    return {"id": name, "object": "model", "created": service.started, "owned_by": "plait"}


def _start(fields: _OpenAiFields, upload: Upload, service: Service) -> Transcription:
    model = served_model(fields.model, service)
    if fields.include:
        raise UsageError("include is not supported; in verbose_json each word has a confidence")
    if fields.timestamp_granularities and fields.response_format != "verbose_json":
        raise UsageError("timestamp_granularities needs the response_format verbose_json")
    # `language` can name only one, so it says what to expect and rules nothing out.
    expected = language_codes(fields.language)
    transcriber = service.transcriber(upload.client, model, **fields.settings, **upload.settings)
    transcriber.recognizer.capabilities.check(Hints(expected))
    if fields.stream and (staged := stage_options(transcriber.options)):
        raise UsageError(f"{staged[0]} cannot be used with stream")
    # English is always expected. Saying so would only make the other language harder to find.
    heard = tuple(code for code in expected if code != LINGUA_FRANCA)
    # A stream can end by saying where the audio was damaged. Subtitles and plain text cannot.
    audio = upload.audio(may_be_damaged=fields.stream)
    return transcriber.start(audio, Progress(heard=heard))


def _all_or_error(results: Iterable[tuple[int, Segment | Notice]]) -> Iterator[tuple[int, Segment]]:
    """An answer has no way to say that a part of it is still in the language that was spoken."""
    for index, result in results:
        if isinstance(result, Notice) or not result.translation:
            notice = result if isinstance(result, Notice) else failure(result, "no text came out")
            message = f"the speech at {clock(result.start)} was {notice.message}"
            raise ApiError(500, message, "translation_failed")
        yield index, result


def _answer(transcript: Transcript, task: str, fields: _OpenAiFields) -> Response:
    match fields.response_format:
        case "json":
            return JSONResponse(openai_shapes.brief(transcript))
        case "verbose_json":
            granularities = list(map(str, fields.timestamp_granularities))
            return JSONResponse(openai_shapes.verbose(transcript, task, granularities))
        case "text":
            return PlainTextResponse(f"{transcript.text}\n")
    return PlainTextResponse(render(transcript, fields.response_format))
