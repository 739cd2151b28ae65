"""Put the server together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio.to_thread
from fastapi import FastAPI, Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

import plait.formats
from plait.server import openai_routes, page_routes, websocket
from plait.server.access import Access
from plait.server.admission import Admission
from plait.server.errors import EXPECTED, ApiError
from plait.server.realtime import route as realtime_route
from plait.server.service import Service

_STATIC = Path(__file__).with_name("static")
_COLOURS = Path(plait.formats.__file__).with_name("page") / "languages.css"


def create_app(service: Service, key: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Each client that waits for its turn holds a thread, and must leave some for the rest.
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens += service.limits.queue + 2 * service.limits.streams
        yield

    # No generated docs: their page loads scripts from elsewhere.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.service = service
    app.add_middleware(Admission, limits=service.limits)
    app.add_middleware(Access, key=key)
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, _refuse)
    for module in (openai_routes, realtime_route, websocket, page_routes):
        app.include_router(module.router)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/static/languages.css")
    async def colours() -> Response:
        return FileResponse(_COLOURS)

    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return ApiError.of(error).response
