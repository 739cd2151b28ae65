"""Remember what each output was made from, so that `--resume` knows which are finished."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from enum import Enum, auto
from pathlib import Path

from plait.files import cache_folder

UNFINISHED = ""  # the identity of an output that is to be made again

_TABLE = """CREATE TABLE IF NOT EXISTS outputs (
    path TEXT, content TEXT, identity TEXT, PRIMARY KEY (path, content, identity))"""


class State(Enum):
    FINISHED = auto()  # from the same audio and settings, and perhaps edited since
    OUTDATED = auto()  # from others, and as plait wrote it
    EDITED = auto()  # from others, and changed since
    UNKNOWN = auto()


def note(target: Path, content: bytes, identity: str) -> None:
    """Call it before writing: a note of what was never written does no harm."""
    row = _path(target), _digest(content), identity
    _execute("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", row)


def state(target: Path, identity: str) -> State:
    query = "SELECT content, identity FROM outputs WHERE path = ? ORDER BY rowid"
    if not (rows := _execute(query, (_path(target),))):
        return State.UNKNOWN
    try:
        now = _digest(target.read_bytes())
    except OSError:
        return State.UNKNOWN
    if sources := [own for content, own in rows if content == now]:
        return State.FINISHED if identity in sources else State.OUTDATED
    return State.FINISHED if rows[-1][1] == identity else State.EDITED


def _execute(statement: str, values: tuple[str, ...]) -> list[tuple[str, str]]:
    """It holds only hashes. A cache that cannot be used does not end the run."""
    with suppress(OSError, sqlite3.Error):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache_folder() / "outputs-1.sqlite")) as database, database:
            database.execute(_TABLE)
            return database.execute(statement, values).fetchall()
    return []


def _path(target: Path) -> str:
    return _digest(os.fsencode(target.resolve()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
