"""Partial text: quick readings of the utterance in progress."""

from dataclasses import dataclass

import numpy as np

from plait.audio import SAMPLE_RATE
from plait.engines import Recognizer, Speech
from plait.pipeline.chunks import Chunk, Packer
from plait.pipeline.progress import Options, Progress
from plait.pipeline.segments import in_one_script, place, sentences
from plait.text.chinese import to_script
from plait.text.languages import LINGUA_FRANCA
from plait.text.spelling import spelling
from plait.text.words import split_words
from plait.transcript import Word

# All in seconds.
_MIN_SPEECH = 0.55
_MIN_INTERVAL = 0.4
_LIKELY_END = 0.1  # in a pause this long, a draft would probably hold up the final words
_WINDOW = 3.0  # beyond this, the older words are kept as they are, so that drafts stay quick
_UNSETTLED = 1.5

_BUSY_SHARE = 0.75  # of the time, at most, goes to drafts


@dataclass(frozen=True)
class Draft:
    words: tuple[Word, ...] = ()
    settled: int = 0  # the number of words that are not read again
    since: float = 0.0  # where the reading starts
    due: float = 0.0  # the time in the audio before which there is to be no other draft

    def next_chunk(self, packer: Packer, now: float) -> Chunk | None:
        """The speech for another draft, if it is time for one."""
        if now < self.due or (self.words and packer.pause > _LIKELY_END):
            return None
        chunk = packer.peek(self.since)
        if chunk and chunk.speech.duration - chunk.speech.regions[0][0] >= _MIN_SPEECH:
            return chunk
        return None

    def revise(
        self, chunk: Chunk, recognizer: Recognizer, options: Options, done: Progress
    ) -> tuple[Word, ...]:
        kept = self.words[: self.settled]
        result = recognizer.recognize(chunk.speech, options.hints(done.heard, is_draft=True))
        earlier = kept or (done.segments[-1].words if done.segments else ())
        found = place(result.words, chunk, earlier[-1] if earlier else None)
        words = list(in_one_script([*kept, *found], options.chinese))
        return tuple(word for segment in sentences(words, None) for word in segment.words)

    def followed_by(self, words: tuple[Word, ...], chunk: Chunk, cost: float) -> "Draft":
        due = chunk.end + max(_MIN_INTERVAL, cost / _BUSY_SHARE)
        if due - chunk.start <= _WINDOW:
            return Draft(words, self.settled, self.since, due)
        settled = sum(word.end <= chunk.end - _UNSETTLED for word in words)
        since = max(words[settled - 1].end if settled else 0.0, chunk.end - _WINDOW)
        return Draft(words, settled, since, due)


def warm_up(recognizer: Recognizer, options: Options) -> None:
    """Load the tables and dictionaries that would otherwise hold up the first words."""
    recognizer.check(options.hints())
    noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 2, np.float32)
    recognizer.recognize(Speech(noise, ((0.0, 0.5),)), options.hints(is_draft=True))
    split_words(to_script("汉", options.chinese))
    for code in options.languages or [LINGUA_FRANCA]:
        spelling(code)
