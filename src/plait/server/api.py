"""Start the server."""

import logging
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from plait.errors import require_extra
from plait.options import FOR_FILES, Options
from plait.pipeline.loading import Model
from plait.pipeline.transcriber import Transcriber
from plait.server.limits import Limits
from plait.settings import refuse_settings, takes_settings, validated
from plait.types.progress import OnProgress, ignore_progress

logger = logging.getLogger(__name__)

ONLY_FOR_CLIENTS = (*FOR_FILES, "translate_to")


@takes_settings(Limits)
@takes_settings(Options, without=["model", *ONLY_FOR_CLIENTS])
def serve(
    *,
    model: Model | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    certificate: str | PathLike[str] | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> None:
    """Serve the web page, OpenAI's audio API and live transcription, until Ctrl-C.

    A request's settings take the place of those given here. Any host but loopback needs a key.

    model: A name, a folder, or what `load_model` returned. Without it, files get turbo and live
        audio gets small.
    """
    require_extra("server", "the server", ["fastapi", "python_multipart", "uvicorn", "websockets"])
    from plait.server.app import create_app
    from plait.server.models import default_transcribers
    from plait.server.service import Service
    from plait.server.sockets import ServerSocket

    refuse_settings(settings, ONLY_FOR_CLIENTS)
    given = {f.name: settings.pop(f.name) for f in fields(Limits) if f.name in settings}
    limits, key = validated(Limits, given), (api_key or "").strip() or None
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    # Before the model, so that a port that is taken is known at once.
    with ServerSocket(
        host, port, Path(certificate) if certificate else None, has_key=bool(key)
    ) as socket:
        files, live = default_transcribers(transcriber) if model is None else (transcriber,) * 2
        app = create_app(Service(files, limits, live), key)
        models = files.options.model
        if live is not files:
            models += f" for files and {live.options.model} for live audio"
        logger.info("Serving %s at %s; Ctrl-C stops.", models, socket.url)
        socket.run(app, limits.idle_seconds)
