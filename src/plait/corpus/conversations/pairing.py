"""Find the same recording in two files, which may know it by different names."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from plait.corpus.conversations.recording import Recording
from plait.types.utterance import folded

_AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|mp4|m4a|ogg|opus|sph)$")

_Keys = Callable[[Recording], Iterable[str]]


def _loose(name: str) -> str:
    """RTTM has no room for a space or `;`, and some tools keep a file's folder and extension."""
    return re.sub("[ ;]+", "_", _AUDIO_SUFFIX.sub("", folded(name).rpartition("/")[2]))


# The surest first.
_KEYS: tuple[_Keys, ...] = (
    lambda recording: [os.path.realpath(recording.audio)] if recording.audio else [],
    lambda recording: [recording.name],
    lambda recording: map(_loose, [recording.name, *recording.aliases]),
)


def partners(first: Sequence[Recording], second: Sequence[Recording]) -> dict[str, Recording]:
    """The second's recordings, by their names in the first. Nothing ambiguous is paired."""
    paired: dict[str, Recording] = {}
    taken: set[str] = set()
    for keys in _KEYS:
        others = _unambiguous(second, keys)
        for key, recording in _unambiguous(first, keys).items():
            other = others.get(key)
            if other and recording.name not in paired and other.name not in taken:
                paired[recording.name] = other
                taken.add(other.name)
    return paired


def unpaired(recordings: Sequence[Recording], paired: Mapping[str, Recording]) -> list[Recording]:
    taken = {recording.name for recording in paired.values()}
    return [recording for recording in recordings if recording.name not in taken]


def _unambiguous(recordings: Sequence[Recording], keys: _Keys) -> dict[str, Recording]:
    holders: dict[str, list[Recording]] = {}
    for recording in recordings:
        for key in dict.fromkeys(keys(recording)):
            holders.setdefault(key, []).append(recording)
    return {key: group[0] for key, group in holders.items() if len(group) == 1}
