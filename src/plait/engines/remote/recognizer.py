"""A transcription server as a recognizer: it writes the text, and plait times and tags it."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from plait.engines import Batch, Capabilities, Hints, Recognition, Recognizer, Speech
from plait.engines.remote.client import TranscriptionClient
from plait.engines.remote.endpoint import Endpoint
from plait.engines.remote.replies import Reply
from plait.engines.remote.words import untimed_words, with_server_times
from plait.engines.whisper.names import stock_model
from plait.engines.word_times import within_speech
from plait.errors import ModelError
from plait.models.cache import OnConversion
from plait.text.languages import LINGUA_FRANCA, UNDETERMINED
from plait.text.scripts import foreign_characters, languages_by_script
from plait.text.tagger import tag_words
from plait.types.transcript import Notice, NoticeKind, Word

logger = logging.getLogger(__name__)

_MAX_SECONDS = 16.0  # the local aligner has no room for the tokens of much more Hindi
_MIN_DETECTED = 1.5  # seconds; a guess from less should not sway the rest of the recording
_MIN_SECRET = 12  # characters; a shorter key, such as "none", may really have been spoken
_SERVER_ODDS = 10.0  # nats, for the language that the server gave a word; spelling has less say
# Several times the quickest speech. More is a model that has looped.
_SPARE_CHARACTERS, _MAX_CHARACTERS_A_SECOND = 200, 60


class RemoteRecognizer:
    def __init__(self, endpoint: Endpoint, load_local: Callable[[], Recognizer]) -> None:
        """`load_local` gives a model for forced alignment and language ID, if one is needed."""
        self._endpoint, self._client = endpoint, TranscriptionClient(endpoint)
        self._load_local, self._lock = load_local, threading.Lock()
        self._local: Recognizer | None = None
        self.capabilities = Capabilities(
            "remote",
            languages=(),
            max_seconds=_MAX_SECONDS,
            batch_size=1,  # a batch that fails is lost whole, with what was paid for it
            is_metered=True,
            options=frozenset({"keywords", "prompt"}),
            align=self.align,
        )
        if not endpoint.is_loopback:
            logger.warning("the audio leaves this machine: its speech is sent to %s", endpoint.host)

    @classmethod
    def load(cls, name: str, device: str, threads: int, on_progress: OnConversion) -> Self:
        """Nothing is sent yet. `device` and `threads` are for the local model."""

        def load_local() -> Recognizer:
            from plait.engines.whisper.recognizer import WhisperRecognizer

            # By now nobody is watching `on_progress`.
            logger.warning("loading the local model %s, for word times or languages", stock_model())
            return WhisperRecognizer.load(stock_model(), device, threads, lambda fraction: None)

        return cls(Endpoint.parse(name), load_local)

    def recognize(self, batch: Batch) -> list[Recognition]:
        return [
            Recognition.of(()) if hints.is_partial else self._recognize(speech, hints)
            for speech, hints in batch
        ]

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        if not (align := self._local_model().capabilities.align):
            raise ModelError(f"{stock_model()}: it cannot align")
        return align(speech, words)

    def _recognize(self, speech: Speech, hints: Hints) -> Recognition:
        prompt = " ".join(filter(None, [hints.prompt, ", ".join(hints.keywords)]))
        reply = self._client.transcribe(speech.samples, hints.languages, prompt)
        text = reply.spoken_text
        if len(self._endpoint.key) >= _MIN_SECRET:
            text = self._endpoint.redacted(text)
        if len(text) > _SPARE_CHARACTERS + _MAX_CHARACTERS_A_SECOND * speech.duration:
            message = "the server wrote more than can have been said here; left out"
            notice = Notice(0, speech.duration, message, NoticeKind.UNTRANSCRIBED_SPEECH)
            return Recognition.of((), notices=[notice])
        if not (words := untimed_words(text)):
            return Recognition.of(())
        languages = hints.languages or self._detected_languages(reply, text, speech, hints)
        if timed := with_server_times(words, reply.timed_words, speech.duration):
            words = within_speech(_tagged(timed, languages), speech)
        else:
            words = self.align(speech, _tagged(words, languages))
        is_long = speech.spoken_seconds(0, speech.duration) >= _MIN_DETECTED
        written = {word.language for word in words} if is_long else set()
        return Recognition.of(words, filter(written.__contains__, languages))

    def _detected_languages(
        self, reply: Reply, text: str, speech: Speech, hints: Hints
    ) -> tuple[str, ...]:
        """Those that the server names, or else the local model; and one for each other script."""
        detected = reply.language_codes
        if not detected:
            quick = Hints(heard=self._known_locally(hints.heard), is_partial=True)
            words = self._local_model().recognize([(speech, quick)])[0].words
            detected = tuple(part.language for word in words for part in word.parts or [word])
        codes = dict.fromkeys([*detected, *hints.heard, LINGUA_FRANCA])
        languages = tuple(code for code in codes if code != UNDETERMINED)
        return languages + languages_by_script("".join(foreign_characters(languages).findall(text)))

    def _known_locally(self, languages: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(c for c in languages if c in self._local_model().capabilities.languages)

    def _local_model(self) -> Recognizer:
        with self._lock:
            self._local = self._local or self._load_local()
            return self._local


def _tagged(words: Sequence[Word], languages: tuple[str, ...]) -> list[Word]:
    odds = [{word.language: _SERVER_ODDS} for word in words]
    tags = tag_words([word.text for word in words], languages, odds)
    return [
        replace(word, language=tag.language, parts=tag.parts)
        for word, tag in zip(words, tags, strict=True)
    ]
