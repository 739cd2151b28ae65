"""The WebSocket of a transcription session."""

import re
from collections.abc import Iterable, Iterator

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, WebSocket

from plait.errors import UsageError
from plait.server.errors import EXPECTED, ApiError
from plait.server.events import Event
from plait.server.openai_names import expected_languages, served_model
from plait.server.realtime import requests
from plait.server.realtime.buffer import (
    SAMPLES_PER_MS,
    Change,
    Committed,
    InputBuffer,
    Item,
    Sound,
    SpeechStarted,
    SpeechStopped,
    new_id,
)
from plait.server.realtime.session import Session, SessionUpdate
from plait.server.realtime.transcription import ItemTranscriber, Setup
from plait.server.service import Served, Service
from plait.server.sockets import MAX_FRAME_BYTES
from plait.server.streams import PROBE_SECONDS, SLICE_SECONDS, LiveStream
from plait.server.turns import Client

router = APIRouter(prefix="/v1")

# The beta client has to name a model in its URL, and programs name one that converses.
_CONVERSING_MODEL = re.compile(r"gpt-.*realtime(?!-whisper)")


@router.websocket("/realtime")
async def realtime(socket: WebSocket, service: Served) -> None:
    await _Stream.serve(socket, service)


class _Stream(LiveStream):
    subprotocol = "realtime"
    max_frame_bytes = MAX_FRAME_BYTES

    def __init__(self, socket: WebSocket, service: Service, client: Client) -> None:
        super().__init__(socket, service, client)
        self._is_beta = (
            "realtime=v1" in socket.headers.get("openai-beta", "")
            or "openai-beta.realtime-v1" in socket.scope["subprotocols"]
        )
        model = socket.query_params.get("model", "")
        fields = {"model": "" if _CONVERSING_MODEL.match(model[:200]) else model}
        first = SessionUpdate.model_validate({"input_audio_transcription": fields})
        self._session = Session(new_id("sess")).updated(first)
        self._setup = self._setup_for(self._session)
        self._pcm = self._session.format.decoder()
        self._buffer = InputBuffer()
        self._items = ItemTranscriber()
        self._previous_id: str | None = None  # of the last item that was committed

    @staticmethod
    def _last_event(refusal: ApiError) -> Event | None:
        # An agent whose user is muted connects again after a close, but gives up after an error.
        return None if refusal.code == "idle" else _identified(_error_event(refusal))

    def _greeting(self) -> Event:
        kind = "transcription_session" if self._is_beta else "session"
        return self._session_event(f"{kind}.created")

    async def _send(self, event: Event) -> None:
        await super()._send(_identified(event))

    def _poll(self) -> Iterator[Event]:
        return self._items.poll()

    async def _end_input(self) -> None:
        if self._buffer.is_speaking:
            await self._apply(self._buffer.commit())

    async def _take(self, frame: bytes | str) -> None:
        """A mistake is answered with an error, and the session goes on."""
        event: Event = {}
        try:
            event = requests.parse(frame)
            await self._answer(requests.read(event, len(frame)))
        except EXPECTED as error:
            self._client.check()
            await self._send(_error_event(ApiError.of(error), requests.event_id(event)))

    async def _answer(self, request: requests.Request) -> None:
        match request:
            case requests.Update():
                await run_sync(self._update, request.session)
                await self._send(self._session_event(f"{request.type}d"))
            case requests.Append():
                await self._append(request.audio)
            case requests.Commit():
                if self._buffer.is_empty:
                    cause = "there is no audio in the buffer to commit"
                    raise ApiError(400, cause, "input_audio_buffer_commit_empty")
                await self._apply(self._buffer.commit())
            case requests.Clear():
                self._buffer.clear()
                await self._send({"type": "input_audio_buffer.cleared"})

    def _update(self, update: SessionUpdate) -> None:
        """One that is refused changes nothing."""
        before, after = self._session, self._session.updated(update)
        if (after.transcription, after.include) != (before.transcription, before.include):
            self._setup = self._setup_for(after)
        if after.format != before.format:
            self._pcm = after.format.decoder()
        self._session = after

    def _setup_for(self, session: Session) -> Setup:
        fields, service = session.transcription, self._service
        if fields.settings.get("translate_to"):
            raise UsageError("a Realtime session has no translations; /v1/live has")
        model = served_model(fields.model or service.live_model, service, is_live=True)
        transcriber = service.live_transcriber(self._client, model, **fields.settings)
        expected = expected_languages(fields.language, transcriber)
        return Setup(transcriber, expected, has_logprobs=bool(session.include))

    def _session_event(self, kind: str) -> Event:
        is_beta = self._is_beta or kind.startswith("transcription_session")
        session = self._session.to_dict(self._service.live_model, is_beta=is_beta)
        return {"type": kind, "session": session}

    async def _append(self, audio: bytes) -> None:
        def changes(piece: bytes) -> list[Change]:
            return list(self._buffer.append(self._pcm.push(piece), self._session.turn_detection))

        size = SLICE_SECONDS * self._session.format.sample_rate * self._pcm.frame_bytes
        for start in range(0, len(audio), size):
            await self._apply(await run_sync(changes, audio[start : start + size]))
            while self._items.is_full:
                await anyio.sleep(PROBE_SECONDS)
                await self._send({"type": "rate_limits.updated", "rate_limits": []})

    async def _apply(self, changes: Iterable[Change]) -> None:
        """The client is told of each change before any words can follow from it."""
        for change in changes:
            item = change.item
            match change:
                case SpeechStarted():
                    start = {"audio_start_ms": change.at // SAMPLES_PER_MS}
                    await self._send(_buffer_event("speech_started", item) | start)
                    item.is_announced = True
                case SpeechStopped():
                    end = {"audio_end_ms": item.end // SAMPLES_PER_MS}
                    await self._send(_buffer_event("speech_stopped", item) | end)
                case Committed():
                    await self._announce_commit(item)
                    self._items.add(change, self._setup)
                case Sound():
                    item.is_announced |= self._session.transcription.is_streaming
                    self._items.add(change, self._setup)
        self._news.set()

    async def _announce_commit(self, item: Item) -> None:
        previous = {"previous_item_id": self._previous_id}
        await self._send(_buffer_event("committed", item) | previous)
        message = {
            "id": item.id,
            "object": "realtime.item",
            "type": "message",
            "status": "completed",
            "role": "user",
            "content": [{"type": "input_audio", "transcript": None}],
        }
        for kind in ["created"] if self._is_beta else ["added", "done"]:
            await self._send({"type": f"conversation.item.{kind}", "item": message} | previous)
        item.is_announced, self._previous_id = True, item.id


def _buffer_event(kind: str, item: Item) -> Event:
    return {"type": f"input_audio_buffer.{kind}", "item_id": item.id}


def _error_event(error: ApiError, cause_id: str | None = None) -> Event:
    return {"type": "error", "error": error.body["error"] | {"event_id": cause_id}}


def _identified(event: Event) -> Event:
    return event | {"event_id": new_id("event")}
