"""Partial results between two steps: a quick hypothesis for the window as it is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from plait.audio import SAMPLE_RATE
from plait.engines import Speech
from plait.pipeline.chunks import Chunk, SlidingPacker
from plait.pipeline.scripts import warm_up_scripts
from plait.text.chinese import to_script
from plait.text.languages import LINGUA_FRANCA
from plait.text.spelling import spelling
from plait.text.words import split_words
from plait.types.transcript import Word

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber

# All in seconds.
_MIN_SPEECH = 0.55
_MIN_INTERVAL = 0.4
_LIKELY_END = 0.1  # in a pause this long, a partial would probably hold up the final words


@dataclass(frozen=True)
class Partial:
    words: tuple[Word, ...] = ()
    end: float = 0.0  # of the window that they are from
    cost: float = 0.0  # the seconds that its recognition took

    def next_window(self, packer: SlidingPacker, now: float) -> Chunk | None:
        """The speech for another partial, if one is due and would not hold up final words."""
        is_early = now < self.end + _MIN_INTERVAL
        if is_early or self.cost > packer.until_step or (self.words and packer.pause > _LIKELY_END):
            return None
        window = packer.peek()
        if window and window.speech.duration - window.speech.regions[0][0] >= _MIN_SPEECH:
            return window
        return None


def warm_up(transcriber: "Transcriber") -> None:
    """Load the tables and dictionaries that would otherwise hold up the first words."""
    transcriber.check()
    options, hints = transcriber.options, transcriber.hints(is_partial=True)
    noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE // 2, np.float32)
    transcriber.recognizer.recognize([(Speech(noise, ((0.0, 0.5),)), hints)])
    split_words(to_script("汉", options.characters))
    for code in options.languages or [LINGUA_FRANCA]:
        spelling(code)
    warm_up_scripts(options.scripts)
