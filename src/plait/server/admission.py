"""Bound how many uploads there are, how large and how slow, and notice when a client leaves."""

import asyncio
import threading

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from plait.server.errors import ApiError
from plait.server.limits import Limits

RETRY_AFTER = 10  # seconds


class Admission:
    """Sets `request.state.left`, an event by which the work knows when to stop."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        body = _Body(receive, self._limits)
        if int(Headers(scope=scope).get("content-length", 0)) > body.max_bytes:
            return await body.too_large.response(scope, receive, send)
        if self._admitted >= self._limits.queue:
            message = f"{self._admitted} uploads are in the queue already; try again later"
            full = ApiError(429, message, "queue_full", headers={"Retry-After": str(RETRY_AFTER)})
            return await full.response(scope, receive, send)

        scope.setdefault("state", {})["left"] = body.left
        self._admitted += 1
        try:
            await self._app(scope, body.receive, send)
        finally:
            self._admitted -= 1
            body.close()


class _Body:
    def __init__(self, receive: Receive, limits: Limits) -> None:
        self.left = threading.Event()
        self.max_bytes = limits.megabytes * 1e6
        self.too_large = ApiError(
            413, f"the upload is over the limit of {limits.megabytes:g} MB", "too_large", "file"
        )
        self._receive = receive
        self._patience = limits.idle_seconds
        self._bytes = 0
        self._departure: asyncio.Future[Message] | None = None

    async def receive(self) -> Message:
        if self._departure:
            return await asyncio.shield(self._departure)
        try:
            message = await asyncio.wait_for(self._receive(), self._patience)
        except TimeoutError:
            cause = f"nothing came for {self._patience:g} s"
            raise ApiError(408, cause, "idle", headers={"Connection": "close"}) from None
        self._bytes += len(message.get("body", b""))
        if self._bytes > self.max_bytes:
            raise self.too_large
        if not message.get("more_body"):
            # After the body, the only message left to come is the disconnection.
            self._departure = asyncio.ensure_future(self._receive())
            self._departure.add_done_callback(lambda _: self.left.set())
        return message

    def close(self) -> None:
        self.left.set()
        if self._departure:
            self._departure.cancel()
