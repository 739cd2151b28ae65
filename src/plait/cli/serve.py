"""plait serve"""

from pathlib import Path
from typing import Any

from plait.cli.models import running_models
from plait.cli.options import option
from plait.cli.settings import with_keywords, with_settings
from plait.options import DEFAULT_MODEL, LIVE_MODEL, Options
from plait.server import api
from plait.server.limits import Limits


@with_settings(Limits)
@with_settings(Options, without=["model", *api.ONLY_FOR_CLIENTS])
@with_keywords(
    api.serve,
    model=option(
        str,
        f"The one recognizer to serve. Without it, files get {DEFAULT_MODEL} and live audio gets "
        f"{LIVE_MODEL}.",
        "--model",
        "-m",
    ),
    host=option(str, "The address to listen on. Any but loopback needs an API key."),
    port=option(int, "The port; 0 takes a free one.", min=0, max=65535),
    api_key=option(str, "The key that clients must send.", envvar="PLAIT_API_KEY"),
    certificate=option(Path, "Serve HTTPS, with the certificate and key in this PEM.", exists=True),
)
def serve(**settings: Any) -> None:
    """Serve the web page, OpenAI's audio API, and live transcription over a WebSocket."""
    with running_models() as on_progress:
        api.serve(on_progress=on_progress, **settings)
