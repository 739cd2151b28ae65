"""Share the processor fairly. Two jobs at once would each run at less than half the speed."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from starlette.requests import ClientDisconnect

from plait.audio import Samples
from plait.engines import Batch, Recognition, Recognizer, Speech
from plait.translation import Translator
from plait.types.transcript import Segment, Word

_GRACE = 0.05  # seconds in which a client that is owed time can come back for it
_SLICE = 1.0  # seconds after which a long turn gives way


@dataclass(eq=False)
class Account:
    """Each live stream has one. All uploads share one, so that a crowd cannot starve a stream."""

    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Client:
    account: Account
    left: threading.Event

    def check(self) -> None:
        if self.left.is_set():
            raise ClientDisconnect


class Turns:
    """The account that has had the least time goes next, and within it the first to ask."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[Client] = []
        self._is_taken = False
        self._floor = 0.0  # no account saves up time while it asks for none
        self._last = (Account(), 0.0)  # whose turn it was, and when that ended

    @contextmanager
    def turn(self, client: Client) -> Iterator[None]:
        self._wait(client)
        started = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._last = client.account, time.monotonic()
                client.account.seconds += time.monotonic() - started
                self._is_taken = False
                self._changed.notify_all()

    @contextmanager
    def long_turn(self, client: Client) -> Iterator[Callable[[], None]]:
        """For work that does not come in pieces. It must often call the function that it gets."""
        with ExitStack() as held:
            held.enter_context(self.turn(client))
            started = time.monotonic()

            def give_way() -> None:
                nonlocal started
                if time.monotonic() - started >= _SLICE:
                    held.close()
                    held.enter_context(self.turn(client))
                    started = time.monotonic()

            yield give_way

    def _wait(self, client: Client) -> None:
        with self._changed:
            client.account.seconds = max(client.account.seconds, self._floor)
            self._waiting.append(client)
            try:
                client.check()
                while not self._is_next(client):
                    self._changed.wait(_GRACE if not self._is_taken else 10 * _GRACE)
                    client.check()
            finally:
                self._waiting.remove(client)
                self._changed.notify_all()
            self._is_taken, self._floor = True, client.account.seconds

    def _is_next(self, client: Client) -> bool:
        last, ended = self._last
        is_kept = last.seconds < client.account.seconds and time.monotonic() - ended < _GRACE
        first = min(self._waiting, key=lambda waiting: waiting.account.seconds)
        return not (self._is_taken or is_kept) and first is client


class RecognizerInTurn:
    def __init__(self, recognizer: Recognizer, turns: Turns, client: Client) -> None:
        # A turn is one chunk, so that no client waits for long.
        align = self._align if recognizer.capabilities.align else None
        self.capabilities = replace(recognizer.capabilities, batch_size=1, align=align)
        self._recognizer = recognizer
        self._turns = turns
        self._client = client

    def recognize(self, batch: Batch) -> list[Recognition]:
        with self._turns.turn(self._client):
            return self._recognizer.recognize(batch)

    def _align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        assert self._recognizer.capabilities.align
        with self._turns.turn(self._client):
            return self._recognizer.capabilities.align(speech, words)


class TranslatorInTurn:
    def __init__(self, translator: Translator, turns: Turns, client: Client) -> None:
        self.target = translator.target
        self._translator = translator
        self._turns = turns
        self._client = client

    def translate(self, segment: Segment, samples: Samples) -> str:
        with self._turns.turn(self._client):
            return self._translator.translate(segment, samples)
