"""The socket, and the web server on it."""

import ipaddress
import mimetypes
import socket
import ssl
from functools import partial
from pathlib import Path
from typing import Self

import uvicorn
import websockets.http11
from starlette.types import ASGIApp

from plait.errors import FileError, PlaitError, UsageError
from plait.server.connections import TimedProtocol

MAX_FRAME_BYTES = 21_000_000  # the 15 MiB of audio that a Realtime event may hold, in base64
_MAX_HEADER_BYTES = 256_000  # a WebSocket's URL may hold 1,000 keywords, percent-encoded


class ServerSocket:
    def __init__(self, host: str, port: int, certificate: Path | None, *, has_key: bool) -> None:
        if certificate:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate)
            except OSError as error:
                raise FileError(f"{certificate}: not a certificate and its key, as PEM") from error
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, address = min(addresses, key=lambda entry: entry[0])  # IPv4 before IPv6
            if not (has_key or ipaddress.ip_address(address[0]).is_loopback):
                raise UsageError(
                    f"other machines can reach {host}, so it needs a key: set PLAIT_API_KEY"
                )
            self._socket = socket.create_server(address, family=family)
        except OSError as error:
            raise PlaitError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
        self._certificate = certificate
        self._server: uvicorn.Server | None = None
        name, port = self._socket.getsockname()[:2]
        name = f"[{name}]" if ":" in name else name
        self.url = f"{'https' if certificate else 'http'}://{name}:{port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()

    def run(self, app: ASGIApp, idle_seconds: float) -> None:
        """Serve until Ctrl-C or `stop`."""
        # Windows' registry may give scripts a type under which browsers refuse to run them.
        mimetypes.add_type("text/javascript", ".js")
        # uvicorn hands the request line on to this library, and has no setting for its limit.
        websockets.http11.MAX_LINE_LENGTH = _MAX_HEADER_BYTES
        config = uvicorn.Config(
            app,
            http=partial(TimedProtocol, idle_seconds),  # type: ignore[arg-type]
            h11_max_incomplete_event_size=_MAX_HEADER_BYTES,
            log_level="warning",
            ssl_certfile=self._certificate,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            # A pong queues behind the client's audio. Silence is caught by the idle limit.
            ws_ping_timeout=None,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)
        self._server.run([self._socket])

    def stop(self) -> None:
        assert self._server, "it is not running"
        self._server.should_exit = True
