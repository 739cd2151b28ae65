"""Recognise long utterances roughly, so that `corpus/cutting.py` can cut them into clips."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from os import PathLike

from plait.audio.decode import Audio
from plait.corpus.audio_loader import AudioLoader, duration
from plait.corpus.cutting import Cut, cut
from plait.corpus.progress import tracked
from plait.engines import Hints, Recognizer, Speech
from plait.engines.word_times import MIN_SKIP
from plait.errors import AudioError
from plait.pipeline.forced import disjoint_chunks
from plait.pipeline.loading import Model, load_model
from plait.pipeline.segments import place
from plait.text.tokens import scoring_tokens
from plait.types.progress import OnProgress
from plait.types.transcript import Word
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_STAGE = "Cutting long recordings"
# Whisper writes any speech in this language much as it sounds, also where it loops in its own.
_PHONETIC_LANGUAGE = "sw"
_ENOUGH = 0.7  # of the text; with less in the clips, the recording is heard again


@dataclass(frozen=True)
class Cutter:
    model: Model
    languages: tuple[str, ...]  # in place of each utterance's own
    max_seconds: float
    device: str = "auto"
    threads: int = 0

    def cut_all(self, utterances: Sequence[Utterance], on_progress: OnProgress) -> list[Cut]:
        """A result for each utterance. One that is short, or cannot be read, is its own clip."""
        cuts = [Cut([utterance], []) for utterance in utterances]
        measured = map(self._seconds_to_cut, utterances)
        lengths = list(tracked(measured, len(utterances), "Finding long recordings", on_progress))
        if not (total := sum(lengths)):
            return cuts
        recognizer, loader, done = self._load(on_progress), AudioLoader(), 0.0

        def on_time(time: float) -> None:
            on_progress(_STAGE, min((done + time) / total, 0.99))

        for index, (utterance, seconds) in enumerate(zip(utterances, lengths, strict=True)):
            if seconds:
                on_time(0)
                try:
                    audio = loader.open(utterance)
                    cuts[index] = self._cut(utterance, audio, seconds, recognizer, on_time)
                except AudioError as error:
                    logger.warning("%s; it is not cut into clips", error)
                done += seconds
        on_progress(_STAGE, 1.0)
        return cuts

    def _cut(
        self,
        utterance: Utterance,
        audio: Audio,
        seconds: float,
        recognizer: Recognizer,
        on_time: Callable[[float], None],
    ) -> Cut:
        """A model that lacks one of the languages is left to choose the nearest that it has."""
        languages, known = self.languages or utterance.languages, recognizer.capabilities.languages
        attempts = [languages if set(languages) <= set(known) else ()]
        if _PHONETIC_LANGUAGE in known and _PHONETIC_LANGUAGE not in attempts[0]:
            attempts.append((_PHONETIC_LANGUAGE,))
        cuts = []
        for codes in attempts:
            heard = _recognised(audio, codes, recognizer, on_time)
            seconds = max([seconds, *(word.end for word in heard)])  # a header may be wrong
            cuts.append(cut(utterance, heard, seconds, self.max_seconds))
            if cuts[-1].characters >= _ENOUGH * len(utterance.text):
                break
        return max(cuts, key=lambda result: result.characters)

    def _load(self, on_progress: OnProgress) -> Recognizer:
        if not isinstance(self.model, str | PathLike):
            return self.model
        return load_model(
            self.model, device=self.device, threads=self.threads, on_progress=on_progress
        )

    def _seconds_to_cut(self, utterance: Utterance) -> float:
        try:
            seconds = (duration(utterance) or 0.0) if utterance.path else 0.0
        except AudioError:
            return 0.0
        return seconds if seconds > self.max_seconds and scoring_tokens(utterance.text) else 0.0


def _recognised(
    audio: Audio,
    languages: tuple[str, ...],
    recognizer: Recognizer,
    on_time: Callable[[float], None],
) -> list[Word]:
    capabilities = recognizer.capabilities
    hints = Hints(languages, is_partial=not capabilities.is_metered)
    words: list[Word] = []
    chunks = disjoint_chunks(audio)
    while batch := list(islice(chunks, capabilities.batch_size)):
        recognitions = recognizer.recognize([(chunk.speech, hints) for chunk in batch])
        for chunk, recognition in zip(batch, recognitions, strict=True):
            words += place(list(_covering(recognition.words, chunk.speech)), chunk, None)
        on_time(batch[-1].end)
    return words


def _covering(words: Sequence[Word], speech: Speech) -> Iterator[Word]:
    """Stretch words over all the speech, so that a gap between two is a true pause.

    Speech that no word is near gets an empty one.
    """

    def region_of(word: Word) -> tuple[float, float]:
        return max(speech.regions, key=lambda r: min(word.end, r[1]) - max(word.start, r[0]))

    for start, end in speech.regions:
        inside = [word for word in words if region_of(word) == (start, end)]
        covering = []
        edge = start
        for word in inside:
            if word.start - edge >= MIN_SKIP:
                covering.append(Word("", edge, word.start, "", 0))
            covering.append(word)
            edge = word.end
        if end - edge >= MIN_SKIP or not inside:
            covering.append(Word("", edge, end, "", 0))
        joins = (min(max(start, (a.end + b.start) / 2), end) for a, b in pairwise(covering))
        for word, (first, last) in zip(covering, pairwise([start, *joins, end]), strict=True):
            yield replace(word, start=first, end=last)
