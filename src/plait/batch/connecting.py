"""Start Ray on this machine, or join a cluster, and see that its nodes can do the work."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from plait.errors import ClusterError, UsageError, require_extra

LOCAL, AUTO = "local", "auto"
Node = Mapping[str, Any]  # as `ray.nodes` gives them

_CONNECTING, _CHECKING = 10, 120  # seconds to wait
_START_API_SERVER = "ray._private.node.Node.start_api_server"
_OBJECT_STORE = 1 << 28  # bytes; only paths and transcripts go through it


def check_address(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    require_extra("ray", "--ray", ["ray"])
    if address in (LOCAL, AUTO):
        return
    parts, port = urlsplit(f"//{address}"), None
    with suppress(ValueError):
        port = parts.port
    if not (parts.hostname and port) or parts.path:
        raise UsageError(
            f"--ray takes local, auto or the head node's HOST:PORT, not {address!r}; "
            "run plait on a machine of the cluster"
        )
    try:
        socket.create_connection((parts.hostname, port), _CONNECTING).close()
    except OSError as error:
        cause = error.strerror or error
        raise ClusterError(f"cannot reach the Ray cluster at {address}: {cause}") from error


@contextmanager
def connected(address: str) -> Iterator[list[Node]]:
    """Yields the nodes that can take work. Ray reads its settings when it is first imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would upload the working directory, audio and all.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # or it prints warnings meant for us
    if address == LOCAL:
        os.environ.setdefault("RAY_worker_niceness", "0")
        # Whoever can reach Ray can run code in it. So it listens on loopback, behind a token.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    else:
        os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "2")
    import ray

    size = _OBJECT_STORE if address == LOCAL else None
    try:
        with _without_api_server():
            ray.init(
                address, object_store_memory=size, logging_level=logging.ERROR, log_to_driver=False
            )
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ClusterError(f"cannot use Ray at {address}: {first_line(error)}") from error
    try:
        listed: list[Node] = ray.nodes()  # type: ignore[no-untyped-call]
        nodes = [node for node in listed if node["Alive"] and node["Resources"].get("CPU")]
        if not nodes:
            raise ClusterError(f"the Ray cluster at {address} has no node with a CPU")
        yield nodes
    finally:
        ray.shutdown()


@contextmanager
def _without_api_server() -> Iterator[None]:
    """Keep Ray from starting its API server, or refuse to use a Ray in which that cannot be done.

    Even with the dashboard and statistics off, that server asks three clouds' metadata services
    which of them it runs on. Ray has no setting for that.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(patch(_START_API_SERVER))
        except (AttributeError, ImportError) as error:
            raise ClusterError(
                f"plait cannot keep Ray {version('ray')} from contacting cloud metadata services; "
                "install the Ray that plait[ray] asks for"
            ) from error
        yield


def check_nodes(nodes: Sequence[Node], paths: Sequence[Path]) -> None:
    """Each must have this plait, and see those of the files that are here."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    sizes = {str(path): size for path in paths if (size := _size(str(path))) is not None}
    check, given = ray.remote(_fault), ray.put(sizes)
    asked = [
        check.options(
            num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False)
        ).remote(given, version("plait"))
        for node in nodes
    ]
    for node, answer in zip(nodes, asked, strict=True):
        try:
            fault = ray.get(answer, timeout=_CHECKING)
        except ray.exceptions.RayError as error:
            fault = f"cannot run plait: {str(error).strip().splitlines()[-1]}"
        if fault:
            raise ClusterError(f"the Ray node {node['NodeManagerHostname']} {fault}")


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _fault(sizes: dict[str, int], wanted: str) -> str | None:
    if version("plait") != wanted:
        return f"has plait {version('plait')}, not {wanted}"
    if missing := [path for path, size in sizes.items() if _size(path) != size]:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        return f"cannot see {missing[0]}{more}; each node needs the files at the same paths"
    return None


def _size(path: str) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_size if os.access(path, os.R_OK) else None
    return None
