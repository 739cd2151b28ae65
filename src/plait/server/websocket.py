"""Live transcription over a WebSocket: raw audio in, JSON out."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, repeat
from typing import Literal

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, ConfigDict, ValidationError

from plait.audio import PcmEncoding
from plait.audio.pcm import PcmDecoder
from plait.pipeline.live.transcription import LiveTranscription, Update
from plait.server.errors import ApiError
from plait.server.events import Event
from plait.server.forms import SpeechFields
from plait.server.service import Served, Service
from plait.server.streams import PROBE_SECONDS, SLICE_SECONDS, LiveStream
from plait.server.turns import Client
from plait.types.transcript import Segment

router = APIRouter(prefix="/v1")


class _LiveFields(SpeechFields):
    model_config = ConfigDict(extra="forbid")

    sample_rate: int
    encoding: PcmEncoding = PcmEncoding.S16LE
    channels: int = 1


class _Command(BaseModel):
    type: Literal["flush", "close"]


@router.websocket("/live")
async def live(socket: WebSocket, service: Served) -> None:
    await _Stream.serve(socket, service)


class _Stream(LiveStream):
    subprotocol = "plait"
    max_frame_bytes = 4_000_000

    def __init__(self, socket: WebSocket, service: Service, client: Client) -> None:
        super().__init__(socket, service, client)
        fields = _LiveFields.read(socket.query_params)
        pcm = PcmDecoder(fields.sample_rate, fields.encoding, fields.channels)
        transcriber = service.live_transcriber(client, **fields.settings)
        self._live = LiveTranscription(transcriber, pcm)
        self._frame_bytes = pcm.frame_bytes
        self._slice_bytes = SLICE_SECONDS * fields.sample_rate * pcm.frame_bytes
        self._flushes = 0  # asked for, and not yet answered
        self._is_feeding = False
        self._partial = _partial_event(Update())  # the latest that was sent

    @staticmethod
    def _last_event(refusal: ApiError) -> Event:
        return {"type": "error"} | refusal.body

    def _greeting(self) -> Event:
        return {"type": "ready", "model": self._service.live_model}

    async def _run(self) -> None:
        await super()._run()
        await self._send({"type": "done", "duration": self._live.transcript.duration})
        await self._socket.close()

    async def _listen(self) -> None:
        self._tasks.start_soon(self._probe)
        await super()._listen()

    async def _take(self, frame: bytes | str) -> None:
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
        while True:
            was_feeding = self._is_feeding
            await anyio.sleep(PROBE_SECONDS)
            if was_feeding and self._is_feeding:
                await self._send(self._partial)

    async def _end_input(self) -> None:
        await run_sync(self._live.close)

    def _poll(self) -> Iterator[Event]:
        flushes, self._flushes = self._flushes, 0  # now, and not in the thread that iterates
        return chain(self._updates(), repeat({"type": "flushed"}, flushes))

    def _updates(self) -> Iterator[Event]:
        for update in self._live.poll():
            yield from _events(update)
            self._partial = _partial_event(update)
            yield self._partial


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
