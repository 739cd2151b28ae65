"""plait serve"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.models import running_models
from plait.cli.settings import with_settings
from plait.options import LIVE_MODEL, Options
from plait.server import api
from plait.server.limits import Limits


@with_settings(Limits)
@with_settings(Options, without=api.ONLY_FOR_CLIENTS, model=LIVE_MODEL)
def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")
    ] = 8000,
    api_key: Annotated[
        str | None, typer.Option(envvar="PLAIT_API_KEY", help="The key that clients must send.")
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(exists=True, help="Serve HTTPS, with the certificate and key in this PEM."),
    ] = None,
    **settings: Any,
) -> None:
    """Serve the web page, OpenAI's audio API, and live transcription over a WebSocket."""
    with running_models() as on_progress:
        api.serve(
            host=host,
            port=port,
            api_key=api_key,
            certificate=certificate,
            on_progress=on_progress,
            **settings,
        )
