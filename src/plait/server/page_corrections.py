"""What the page asks for a transcript that it has: realignment, speakers, and another script."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import SimpleQueue
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from plait.errors import UsageError
from plait.pipeline.realignment import corrected_words
from plait.pipeline.scripts import in_scripts
from plait.server.events import Event, event_stream
from plait.server.forms import Fields, Name, Uploaded
from plait.server.page_uploads import uploaded_transcript
from plait.server.service import NO_SPEAKERS, Served

router = APIRouter()

_Seconds = Annotated[float, Field(ge=0, le=1e7)]


class _Realign(Fields):
    text: Annotated[str, Field(max_length=20_000)]
    start: _Seconds
    end: _Seconds
    languages: Annotated[str, Field(max_length=1000)] = ""  # codes, with commas between
    audio_start: _Seconds = 0  # where the file, which is an excerpt, begins in the recording


class _Speakers(Fields):
    speakers: Name


class _Scripts(Fields):
    scripts: Name


@router.post("/realign")
def realign(upload: Uploaded, service: Served) -> list[dict[str, Any]]:
    """The words of one sentence's text. The transcript has those of them that are to stay."""
    fields = _Realign.read(upload.form)
    if fields.end < fields.start:
        raise UsageError("the sentence ends before it starts")
    words = corrected_words(
        uploaded_transcript(upload).words,
        fields.text,
        fields.start,
        fields.end,
        fields.languages.split(","),
        audio=upload.audio() if "file" in upload.form else None,
        audio_start=fields.audio_start,
        recognizer=service.transcriber(upload.client, service.live_model).recognizer,
    )
    return [word.to_dict() for word in words]


@router.post("/speakers")
def speakers(upload: Uploaded, service: Served) -> Response:
    """Ends with the turns. If the speakers could not be found, there are none, and a notice."""
    settings = NO_SPEAKERS | {"speakers": _Speakers.read(upload.form).speakers}
    transcriber = service.transcriber(upload.client, **settings)
    transcript, audio = uploaded_transcript(upload), upload.audio(may_be_damaged=True)
    # A translation would keep its segment whole, and the old speakers would pass for new ones.
    segments = tuple(replace(s, speaker=None, translation=None) for s in transcript.segments)
    progress: SimpleQueue[float | None] = SimpleQueue()
    transcriber.on_progress = lambda stage, fraction: progress.put(fraction)
    [stage] = transcriber.stages

    def events() -> Iterator[Event]:
        with ThreadPoolExecutor(1) as worker:
            work = worker.submit(stage, replace(transcript, segments=segments, notices=()), audio)
            work.add_done_callback(lambda _: progress.put(None))
            while (fraction := progress.get()) is not None:
                yield {"type": "progress", "progress": float(fraction)}
        result = work.result()
        turns = [
            {"start": s.start, "end": s.end, "channel": s.channel, "speaker": s.speaker}
            for s in result.segments
            if s.speaker
        ]
        yield {"type": "done", "turns": turns, "notices": [n.message for n in result.notices]}

    return event_stream(events())


@router.post("/scripts")
def scripts(upload: Uploaded) -> dict[str, Any]:
    """The transcript in the scripts that are asked for, with the same segments."""
    return in_scripts(uploaded_transcript(upload), _Scripts.read(upload.form).scripts).to_dict()
