"""What every live stream over a WebSocket needs, whichever protocol it speaks."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

import anyio
from anyio.to_thread import run_sync
from fastapi import WebSocket, WebSocketDisconnect

from plait.errors import AudioError
from plait.server.errors import EXPECTED, ApiError
from plait.server.events import Event
from plait.server.service import Service
from plait.server.turns import Account, Client

logger = logging.getLogger(__name__)

SLICE_SECONDS = 10  # of audio decoded at once; one frame can hold a quarter of an hour
PROBE_SECONDS = 1.0  # while audio waits to be read, only a failed send shows that its client left

_CLOSE_CODES = {413: 1009, 429: 1013, 500: 1011, 502: 1011}  # else 1008, a breach of policy


class LiveStream(ABC):
    """One task listens while another works, so that the work always knows how far behind it is."""

    subprotocol: ClassVar[str]
    max_frame_bytes: ClassVar[int]

    def __init__(self, socket: WebSocket, service: Service, client: Client) -> None:
        """It is made in a thread, so it may be slow."""
        self._socket = socket
        self._service = service
        self._client = client
        self._idle_seconds = service.limits.idle_seconds
        self._is_closed = False
        self._fault: Exception | None = None

    @classmethod
    async def serve(cls, socket: WebSocket, service: Service) -> None:
        # Accepted first, because a browser shows its page nothing of a refused handshake.
        offered = socket.scope["subprotocols"]
        await socket.accept(cls.subprotocol if cls.subprotocol in offered else None)
        client = Client(Account(), threading.Event())
        service.streams += 1
        try:
            if service.streams > service.limits.streams:
                message = f"{service.limits.streams} live streams are open already; try again later"
                raise ApiError(429, message, "too_many_streams")
            stream = await run_sync(cls, socket, service, client)
            await stream._run()
        except WebSocketDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, EXPECTED):
                logger.exception("a live stream failed")
            refusal = ApiError.of(error)
            with suppress(WebSocketDisconnect, RuntimeError), anyio.move_on_after(5):
                if event := cls._last_event(refusal):
                    await socket.send_json(event)
                await socket.close(_CLOSE_CODES.get(refusal.status_code, 1008), refusal.code)
        finally:
            service.streams -= 1
            client.left.set()

    @staticmethod
    @abstractmethod
    def _last_event(refusal: ApiError) -> Event | None:
        """What the client is told of an error that ends the stream."""

    @abstractmethod
    def _greeting(self) -> Event: ...

    @abstractmethod
    async def _take(self, frame: bytes | str) -> None:
        """Act on a frame. An `ApiError` or an `AudioError` ends the input."""

    @abstractmethod
    async def _end_input(self) -> None:
        """Make all the audio so far due to be recognised."""

    @abstractmethod
    def _poll(self) -> Iterator[Event]:
        """Do the work that is due. It is iterated in a thread."""

    async def _run(self) -> None:
        self._news = anyio.Event()
        await self._send(self._greeting())
        try:
            async with anyio.create_task_group() as self._tasks:
                self._tasks.start_soon(self._listen)
                await self._work()
                self._tasks.cancel_scope.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        # Even after a client's mistake, all that it sent before has been made final.
        if self._fault:
            raise self._fault

    async def _listen(self) -> None:
        try:
            while not self._is_closed:
                await self._take(await self._next_frame())
                self._news.set()
        except (ApiError, AudioError) as error:
            self._fault = error
            await self._close()
            self._news.set()
        while True:  # only to notice if the client leaves
            await self._receive()

    async def _next_frame(self) -> bytes | str:
        try:
            with anyio.fail_after(self._idle_seconds):
                frame = await self._receive()
        except TimeoutError:
            raise ApiError(408, f"nothing came for {self._idle_seconds:g} s", "idle") from None
        if len(frame) > self.max_frame_bytes:
            cause = f"a frame may have up to {self.max_frame_bytes / 1e6:g} MB"
            raise ApiError(413, cause, "too_large")
        return frame

    async def _receive(self) -> bytes | str:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            self._client.left.set()
            raise WebSocketDisconnect
        frame: bytes | str = message.get("text") or message.get("bytes") or b""
        return frame

    async def _close(self) -> None:
        await self._end_input()
        self._is_closed = True

    async def _work(self) -> None:
        was_closed = False
        while not was_closed:
            await self._news.wait()
            self._news = anyio.Event()
            was_closed, events = self._is_closed, self._poll()
            while event := await run_sync(next, events, None):
                await self._send(event)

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
