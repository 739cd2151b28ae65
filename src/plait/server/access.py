"""Who may use the server."""

import ipaddress
import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from plait.server.errors import ApiError

_OPENAI_KEY_PROTOCOL = "openai-insecure-api-key."
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Access:
    app: ASGIApp
    key: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal.response if refusal else self.app)(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> ApiError | None:
        host = connection.headers.get("host", "").lower()
        origin = connection.headers.get("origin")
        if origin is not None and origin.lower().partition("://")[2] != host:
            return ApiError(
                403, "pages from other origins cannot use this server", "foreign_origin"
            )
        if self.key is None:
            # A foreign page can point its own name at this machine, and be of the same origin.
            if _is_loopback(host):
                return None
            message = (
                f"to be reached as {host!r}, such as from a container or through a proxy, the "
                "server needs an API key: start it with PLAIT_API_KEY set, and send that key"
            )
            return ApiError(403, message, "foreign_host")
        path = connection.scope["path"]
        if path in ("/", "/health") or path.startswith("/static/"):
            return None
        if any(secrets.compare_digest(key, self.key.encode()) for key in _keys(connection)):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        return ApiError(401, "the API key is wrong or missing", "invalid_api_key", None, challenge)


def _keys(connection: HTTPConnection) -> list[bytes]:
    """A browser cannot set a WebSocket's headers, and a query would end up in logs."""
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    keys = [token.strip().encode("latin-1")] if scheme.lower() == "bearer" else []
    for protocol in connection.scope.get("subprotocols", ()):
        if protocol.startswith(_OPENAI_KEY_PROTOCOL):
            keys.append(protocol.removeprefix(_OPENAI_KEY_PROTOCOL).encode())
        with suppress(ValueError):
            keys.append(bytes.fromhex(protocol.removeprefix("key.")))
    return keys


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
