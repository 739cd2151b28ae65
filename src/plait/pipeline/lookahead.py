"""Recognise chunks before their turn, in batches, with the results that they would have had."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from plait.engines import Hints, Recognition, Recognizer, batch_size, recognize_all
from plait.errors import AudioError
from plait.pipeline.chunks import Chunk


@dataclass
class Waiting:
    chunk: Chunk
    channel: int | None
    result: Recognition | None = None
    heard: tuple[str, ...] | None = None  # what the recognizer was told, when it gave that


class Lookahead:
    """The chunks of one recording.

    A chunk's result depends on the languages that were heard before it. That seldom changes, so
    later chunks are recognised as if it would not, and again if it did.
    """

    def __init__(
        self,
        chunks: Iterator[tuple[Chunk, int | None]],
        recognizer: Recognizer,
        hints: Callable[[], Hints],
    ) -> None:
        self.others: Sequence[Lookahead] = ()  # later recordings, to fill a batch from
        self._chunks = chunks
        self._recognizer = recognizer
        self._hints = hints
        self._waiting: deque[Waiting] = deque()
        self._error: AudioError | None = None  # kept for its turn, as another may be reading
        self._has_begun = False

    def __iter__(self) -> Iterator[tuple[Chunk, int | None, Recognition]]:
        while self._next(1):
            if self._stale(1):
                self._recognize()
            own, self._has_begun = self._waiting.popleft(), True
            assert own.result
            yield own.chunk, own.channel, own.result
        self.others = ()
        if self._error:
            raise self._error

    def _recognize(self) -> None:
        room = batch_size(self._recognizer)
        batch: list[tuple[Waiting, Hints]] = []
        for source in (self, *self.others):
            # A first chunk tells the rest their languages, and its text should not wait for them.
            count = min(room - len(batch), room if source._has_begun else 1)
            batch += [(own, source._hints()) for own in source._stale(count)]
        asked = [(own.chunk.speech, hints) for own, hints in batch]
        for (own, hints), result in zip(batch, recognize_all(self._recognizer, asked), strict=True):
            own.result, own.heard = result, hints.heard

    def _stale(self, count: int) -> list[Waiting]:
        return [own for own in self._next(count) if own.heard != self._hints().heard]

    def _next(self, count: int) -> list[Waiting]:
        try:
            while len(self._waiting) < count and (pair := next(self._chunks, None)):
                self._waiting.append(Waiting(*pair))
        except AudioError as error:
            self._error = error
        return list(self._waiting)[:count]
