"""OpenAI's audio API."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import JSONResponse, PlainTextResponse, Response

from plait.errors import UsageError
from plait.formats import render
from plait.formats.translated import translation_only
from plait.options import AUTO, SPEAKERS
from plait.pipeline.longform import Transcription
from plait.pipeline.stages import stage_options
from plait.pipeline.step import Progress
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import failure, translations, with_translations
from plait.server import openai_shapes, openai_speakers
from plait.server.errors import ApiError
from plait.server.events import event_stream
from plait.server.forms import Name, SpeechFields, Upload, Uploaded
from plait.server.openai_names import USUAL_ALIAS, expected_languages, served_model
from plait.server.service import NO_SPEAKERS, Served, Service
from plait.text.script_tags import script_tags
from plait.types.transcript import Notice, Segment, Transcript, clock

router = APIRouter(prefix="/v1")


class _OpenAiFields(SpeechFields):
    model: Name = USUAL_ALIAS
    language: Name = ""
    response_format: Literal["json", "text", "srt", "verbose_json", "vtt", "diarized_json"] = "json"
    timestamp_granularities: list[Literal["word", "segment"]] = []
    temperature: Annotated[float, Field(ge=0, le=1)] = 0  # plait never samples
    include: list[Literal["logprobs"]] = []
    known_speaker_names: list[str] = []
    known_speaker_references: list[str] = []
    stream: bool = False

    @property
    def is_diarized(self) -> bool:
        return self.response_format == "diarized_json"


@router.post("/audio/transcriptions")
def transcribe(upload: Uploaded, service: Served) -> Response:
    fields = _OpenAiFields.read(upload.form)
    _check(fields)
    transcriber = _transcriber(fields, upload, service)
    run = _start(fields, upload, transcriber)
    if fields.is_diarized:
        names = transcriber.options.speaker_names
        if fields.stream:
            return event_stream(openai_speakers.streamed(run, names))
        return JSONResponse(openai_speakers.diarized(run.finish(), names))
    if fields.stream:
        return event_stream(openai_shapes.streamed(run, has_logprobs=bool(fields.include)))
    return _answer(run.finish(), "transcribe", fields, service)


@router.post("/audio/translations")
def translate(upload: Uploaded, service: Served) -> Response:
    fields = _OpenAiFields.read(upload.form)
    _check(fields)
    if fields.is_diarized or fields.include:
        raise UsageError("a translation has neither diarized_json nor logprobs")
    translator = service.speech_translator(upload.client, fields.settings.get("prompt", ""))
    # The prompt is in English. While transcribing, it would draw the speech into English too.
    plain = fields.model_copy(update={"prompt": "", "translate_to": None, "stream": False})
    run = _start(plain, upload, _transcriber(plain, upload, service))
    transcript = run.finish()
    results = _all_or_error(translations(transcript, run.audio, translator))
    english = translation_only(with_translations(transcript, "en", results))
    return _answer(english, "translate", fields, service)


@router.get("/models")
async def list_models(service: Served) -> dict[str, Any]:
    names = dict.fromkeys([*service.models, USUAL_ALIAS])
    return {"object": "list", "data": [await describe_model(name, service) for name in names]}


@router.get("/models/{name:path}")
async def describe_model(name: str, service: Served) -> dict[str, Any]:
    served_model(name, service)
    return {"id": name, "object": "model", "created": service.started, "owned_by": "plait"}


def _check(fields: _OpenAiFields) -> None:
    if fields.known_speaker_names or fields.known_speaker_references:
        message = (
            "this server cannot know a speaker from a sample; speaker_names[] names the speakers "
            "in the order in which they first speak"
        )
        raise ApiError(400, message, "unsupported_parameter", "known_speaker_references")
    if fields.include and fields.response_format not in ("json", "verbose_json"):
        raise UsageError("include needs the response_format json or verbose_json")
    if fields.timestamp_granularities and fields.response_format != "verbose_json":
        raise UsageError("timestamp_granularities needs the response_format verbose_json")


def _transcriber(fields: _OpenAiFields, upload: Upload, service: Service) -> Transcriber:
    model, settings = served_model(fields.model, service), fields.settings | upload.settings
    if scripts := script_tags(fields.language):
        settings = {"scripts": scripts} | settings
    if fields.is_diarized:
        settings = {"speakers": service.speakers or AUTO} | settings
    elif fields.stream:
        settings = NO_SPEAKERS | settings  # even if the server finds them for other requests
    transcriber = service.transcriber(upload.client, model, **settings)
    allowed = SPEAKERS if fields.is_diarized else ()
    staged = [name for name in stage_options(transcriber.options) if name not in allowed]
    if fields.stream and staged:
        raise UsageError(f"{staged[0]} cannot be used with stream")
    return transcriber


def _start(fields: _OpenAiFields, upload: Upload, transcriber: Transcriber) -> Transcription:
    heard = expected_languages(fields.language, transcriber)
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


def _answer(transcript: Transcript, task: str, fields: _OpenAiFields, service: Service) -> Response:
    if fields.response_format == "text":
        return PlainTextResponse(f"{transcript.text}\n")
    if fields.response_format in ("srt", "vtt"):
        return PlainTextResponse(render(transcript, fields.response_format))
    answer = openai_shapes.brief(transcript, has_logprobs=bool(fields.include))
    if fields.response_format == "verbose_json":
        granularities = list(map(str, fields.timestamp_granularities))
        tokenize = partial(service.token_ids, served_model(fields.model, service))
        answer |= openai_shapes.verbose(transcript, task, granularities, tokenize)
    return JSONResponse(answer)
