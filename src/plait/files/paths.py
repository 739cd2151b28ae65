"""Where the cache is, what files are named, and how they refer to each other."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

import platformdirs

from plait.types.paths import is_stream


def cache_folder() -> Path:
    return Path(os.environ.get("PLAIT_CACHE") or platformdirs.user_cache_dir("plait"))


def fingerprint(paths: Iterable[Path]) -> str:
    """A cache key that changes when any of the files is moved or written again."""
    stamps = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()[:16]


def partial_path(path: Path) -> Path:
    """The name that marks a file as partial. A pipe has none, and a name is marked only once."""
    is_marked = re.search(r"\.partial(-\d+)?$", path.stem)
    return path if is_marked or is_stream(path) else path.with_stem(f"{path.stem}.partial")


def numbered(path: Path) -> Iterator[Path]:
    """`talk.srt`, `talk-2.srt`, and so on."""
    return chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
