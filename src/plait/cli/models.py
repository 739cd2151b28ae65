"""Loading a model, and choosing where it runs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from plait.batch.cluster import Cluster
from plait.batch.connecting import check_address
from plait.cli.terminal import messages, progress_bar
from plait.engines import Recognizer
from plait.engines.allocator import reuse_memory
from plait.errors import UsageError
from plait.files import is_stream
from plait.pipeline.api import Device, load_model

DeviceOption = Annotated[Device, typer.Option(case_sensitive=False, help="Where the model runs.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="local|HOST:PORT", help="Use Ray, on this machine or on a cluster."),
]
Workers = Annotated[
    int, typer.Option(min=0, help="The most Ray workers; 0 takes all that there is room for.")
]


def open_model(name: str, device: Device, threads: int) -> Recognizer:
    reuse_memory()
    with conversion_bar(name) as on_conversion:
        return load_model(name, device=device, threads=threads, on_conversion=on_conversion)


def open_cluster(address: str | None, workers: int, inputs: Iterable[Path]) -> Cluster | None:
    if address is None:
        if workers:
            raise UsageError("--workers needs --ray")
        return None
    check_address(address)
    if pipe := next(filter(is_stream, inputs), None):
        raise UsageError(f"{pipe}: Ray's workers cannot read a pipe; give a file")
    return Cluster(address, workers)


@contextmanager
def conversion_bar(name: str) -> Iterator[Callable[[float], None]]:
    announced = False
    with progress_bar(f"Converting {name}") as update:

        def on_conversion(fraction: float) -> None:
            nonlocal announced
            if not announced:
                messages.print(f"Converting {name}; this is needed only once.", style="dim")
                announced = True
            update(fraction)

        yield on_conversion
