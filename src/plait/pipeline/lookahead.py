"""Recognise chunks before their turn, in batches, with the results that they would have had."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

from plait.engines import Hints, Recognition, Recognizer
from plait.errors import AudioError
from plait.pipeline.chunks import Chunk

BATCH_SECONDS = 110.0  # of speech; more would gain little, and delay the text and its checkpoints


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
        while first := self._peek(0):
            if first.heard != self._hints().heard:
                self._recognize()
            waiting, self._has_begun = self._waiting.popleft(), True
            assert waiting.result
            yield waiting.chunk, waiting.channel, waiting.result
        self.others = ()
        if self._error:
            raise self._error

    def _recognize(self) -> None:
        batch: list[tuple[Waiting, Hints]] = []
        for pair in chain.from_iterable(source._stale() for source in (self, *self.others)):
            batch.append(pair)
            seconds = sum(waiting.chunk.speech.duration for waiting, _ in batch)
            if len(batch) == self._recognizer.capabilities.batch_size or seconds >= BATCH_SECONDS:
                break
        asked = [(waiting.chunk.speech, hints) for waiting, hints in batch]
        for (waiting, hints), result in zip(batch, self._recognizer.recognize(asked), strict=True):
            waiting.result, waiting.heard = result, hints.heard

    def _stale(self) -> Iterator[tuple[Waiting, Hints]]:
        """A first chunk tells the rest their languages, and its text should not wait for them."""
        hints = self._hints()
        for place in count() if self._has_begun else [0]:
            if not (waiting := self._peek(place)):
                return
            if waiting.heard != hints.heard:
                yield waiting, hints

    def _peek(self, place: int) -> Waiting | None:
        try:
            if place == len(self._waiting) and (pair := next(self._chunks, None)):
                self._waiting.append(Waiting(*pair))
        except AudioError as error:
            self._error = error
        return self._waiting[place] if place < len(self._waiting) else None
