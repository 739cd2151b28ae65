"""Find out how much of a recording's audio some clips already hold."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from plait.files import content_digest
from plait.training.clips import Clip
from plait.types.utterance import Utterance


class AudioCoverage:
    """The stretches of files that clips are from. A renamed copy of a file is the same file."""

    def __init__(self, clips: Iterable[Clip] = ()) -> None:
        self._file_digest = cache(content_digest)
        self._clips: dict[str, list[Clip]] = defaultdict(list)
        self._clip_digests: set[str] = set()
        self.add(clips)

    def add(self, clips: Iterable[Clip]) -> None:
        for clip in clips:
            self._clips[self._file_digest(clip.utterance.path)].append(clip)
            self._clip_digests.add(clip.digest)

    def seconds(self, utterance: Utterance, duration: float) -> float:
        """Return how much of an utterance of that duration lies within the clips."""
        start, end = utterance.start, utterance.start + duration
        stretches = sorted(
            (clip.utterance.start, clip.utterance.start + clip.seconds)
            for clip in self._clips.get(self._file_digest(utterance.path), ())
            if not utterance.channel or clip.utterance.channel in (None, utterance.channel)
        )
        covered = 0.0
        for first, last in stretches:
            covered += max(0.0, min(last, end) - max(first, start))
            start = max(start, last)
        return covered

    def holds(self, clip: Clip) -> bool:
        """Whether the clips have its samples, or most of its stretch, however that is cut."""
        return (
            clip.digest in self._clip_digests
            or self.seconds(clip.utterance, clip.seconds) > clip.seconds / 2
        )
