"""What the server takes on."""

from dataclasses import dataclass

from plait.settings import setting

# Bytes a second. A client that sends or reads more slowly than this counts as idle.
MIN_RATE = 1000


@dataclass(frozen=True)
class Limits:
    megabytes: float = setting(
        2000, min=0, flags=("--max-megabytes",), help="The size of the largest request."
    )
    minutes: float = setting(
        360, min=0, flags=("--max-minutes",), help="The length of the longest upload."
    )
    queue: int = setting(64, min=1, help="The most uploads that are waiting or being worked on.")
    streams: int = setting(8, min=1, help="The most live streams at once.")
    idle_seconds: float = setting(
        60, min=0, help="The seconds after which an idle or stalled client is dropped."
    )
