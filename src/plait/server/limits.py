"""What the server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    megabytes: float = 2000  # of one request
    minutes: float = 360  # of one upload
    queue: int = 64  # uploads that are being received, are waiting or are being worked on
    streams: int = 8
    idle_seconds: float = 60
