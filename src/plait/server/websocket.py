"""Live transcription over a WebSocket: raw audio in, JSON out."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Literal

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ConfigDict, ValidationError

from plait.audio import PcmEncoding
from plait.audio.pcm import PcmDecoder
from plait.errors import AudioError
from plait.pipeline.live.transcription import LiveTranscription, Update
from plait.server.errors import EXPECTED, ApiError
from plait.server.events import Event
from plait.server.forms import SpeechFields
from plait.server.service import Served, Service
from plait.server.turns import Account, Client
from plait.types.transcript import Segment

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/v1")

_CLOSE_CODES = {429: 1013, 500: 1011, 502: 1011}  # else 1008, a breach of policy
_SLICE_SECONDS = 10  # of audio decoded at once; one frame can hold a quarter of an hour
_PROBE_SECONDS = 1.0


class _LiveFields(SpeechFields):
    model_config = ConfigDict(extra="forbid")

    sample_rate: int
    encoding: PcmEncoding = PcmEncoding.S16LE
    channels: int = 1


class _Command(BaseModel):
    type: Literal["flush", "close"]


@router.websocket("/live")
async def live(socket: WebSocket, service: Served) -> None:
    # Accepted first, because a browser shows its page nothing of a refused handshake.
    await socket.accept("plait" if "plait" in socket.scope["subprotocols"] else None)
    client = Client(Account(), threading.Event())
    service.streams += 1
    try:
        if service.streams > service.limits.streams:
            message = f"{service.limits.streams} live streams are open already; try again later"
            raise ApiError(429, message, "too_many_streams")
        stream = await run_sync(_Stream, socket, service, client)
        await stream.run()
    except WebSocketDisconnect:
        pass
    except Exception as error:
        if not isinstance(error, EXPECTED):
            logger.exception("a live stream failed")
        refusal = ApiError.of(error)
        with suppress(WebSocketDisconnect, RuntimeError), anyio.move_on_after(5):
            await socket.send_json({"type": "error"} | refusal.body)
            await socket.close(_CLOSE_CODES.get(refusal.status_code, 1008))
    finally:
        service.streams -= 1
        client.left.set()


class _Stream:
    """One task listens while another works, so that the work always knows how far behind it is."""

    def __init__(self, socket: WebSocket, service: Service, client: Client) -> None:
        fields = _LiveFields.read(socket.query_params)
        pcm = PcmDecoder(fields.sample_rate, fields.encoding, fields.channels)
        transcriber = service.transcriber(client, service.live_model, **fields.settings)
        self._live = LiveTranscription(transcriber, pcm)
        self._frame_bytes = pcm.frame_bytes
        self._slice_bytes = _SLICE_SECONDS * fields.sample_rate * pcm.frame_bytes
        self._socket = socket
        self._client = client
        self._idle_seconds = service.limits.idle_seconds
        self._model = service.live_model
        self._flushes = 0  # asked for, and not yet answered
        self._is_feeding = False
        self._is_closed = False
        self._partial = _partial_event(Update())  # the latest that was sent
        self._fault: Exception | None = None

    async def run(self) -> None:
        self._news = anyio.Event()
        await self._send({"type": "ready", "model": self._model})
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._listen)
                tasks.start_soon(self._probe)
                await self._work()
                tasks.cancel_scope.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        # Even after a client's mistake, all that it sent before has been made final.
        if self._fault:
            raise self._fault
        await self._send({"type": "done", "duration": self._live.transcript.duration})
        await self._socket.close()

    async def _listen(self) -> None:
        try:
            while not self._is_closed:
                await self._take()
                self._news.set()
        except (ApiError, AudioError) as error:
            self._fault = error
            await self._close()
            self._news.set()
        while True:  # only to notice if the client leaves
            await self._receive()

    async def _take(self) -> None:
        try:
            with anyio.fail_after(self._idle_seconds):
                frame = await self._receive()
        except TimeoutError:
            raise ApiError(408, f"nothing came for {self._idle_seconds:g} s", "idle") from None
        if isinstance(frame, bytes):
            if len(frame) % self._frame_bytes:
                cause = f"{len(frame)} bytes are not whole samples of {self._frame_bytes} bytes"
                raise ApiError(400, cause, "malformed_frame")
            await self._feed(frame)
            return
        try:
            command = _Command.model_validate_json(frame)
        except ValidationError:
            cause = 'audio goes in binary frames; text must be {"type": "flush"} or "close"'
            raise ApiError(400, cause, "malformed_frame") from None
        if command.type == "close":
            await self._close()
        else:
            await run_sync(self._live.flush)
            self._flushes += 1

    async def _feed(self, frame: bytes) -> None:
        self._is_feeding = True
        try:
            for start in range(0, len(frame), self._slice_bytes):
                await run_sync(self._live.feed, frame[start : start + self._slice_bytes])
                self._news.set()
        finally:
            self._is_feeding = False

    async def _probe(self) -> None:
        """While audio waits to be read, only a failed send can show that its client has left."""
        while True:
            was_feeding = self._is_feeding
            await anyio.sleep(_PROBE_SECONDS)
            if was_feeding and self._is_feeding:
                await self._send(self._partial)

    async def _receive(self) -> bytes | str:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            self._client.left.set()
            raise WebSocketDisconnect
        frame: bytes | str = message.get("text") or message.get("bytes") or b""
        return frame

    async def _close(self) -> None:
        await run_sync(self._live.close)
        self._is_closed = True

    async def _work(self) -> None:
        was_closed = False
        while not was_closed:
            await self._news.wait()
            self._news = anyio.Event()
            was_closed, flushes, self._flushes = self._is_closed, self._flushes, 0
            updates = self._live.poll()
            while update := await run_sync(next, updates, None):
                self._partial = _partial_event(update)
                for event in (*_events(update), self._partial):
                    await self._send(event)
            for _ in range(flushes):
                await self._send({"type": "flushed"})

    async def _send(self, event: Event) -> None:
        try:
            with anyio.fail_after(self._idle_seconds):
                await self._socket.send_json(event)
        except TimeoutError:
            self._client.left.set()
            raise ApiError(408, f"nothing was read for {self._idle_seconds:g} s", "idle") from None
        except WebSocketDisconnect:
            self._client.left.set()  # now, since the threads that work for it are waited for
            raise


def _events(update: Update) -> Iterator[Event]:
    for segment in update.final:
        yield {"type": "final", "lag": update.lag} | segment.to_dict()
    for segment in update.translated:
        times = {"start": segment.start, "end": segment.end}
        yield {"type": "translation", "text": segment.translation} | times
    for notice in update.notices:
        yield {"type": "notice"} | asdict(notice)


def _partial_event(update: Update) -> Event:
    partial = Segment(update.partial).to_dict() if update.partial else {}
    empty: Event = {"type": "partial", "lag": update.lag, "text": "", "words": []}
    return empty | partial | {"mid_sentence": update.mid_sentence}
