"""Local agreement: words become final once two overlapping windows have both recognised them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from plait.engines import Recognition
from plait.pipeline.chunks import Chunk
from plait.pipeline.live.join import is_among, words_after
from plait.pipeline.scripts import romanised
from plait.pipeline.segments import sentences
from plait.pipeline.step import Progress, advance
from plait.types.transcript import NOTICE_GAP, Notice, NoticeKind, Segment, Word, with_notice

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber

# All in seconds.
STEP = 1.0  # from the end of one window to the end of the next
WINDOW = 5.0  # the words at its start are final already, and give the rest their left context
MAX_SENTENCE = 15.0  # a translator takes a sentence at a time
_GUARD = 0.5  # the audio that has to follow a word before it is final
_DEADLINE = 2.0  # after this much, it is final even if the windows disagree
_MIN_NOTICE = 0.5  # less than this of a longer notice is only an error of timing

_TAIL = 12  # final words, which is more than a join compares


@dataclass(frozen=True)
class Finals:
    """The state of a live transcript between two windows."""

    sentences: tuple[Segment, ...] = ()  # those that have ended
    unfinished: tuple[Word, ...] = ()  # the final words of the sentence in progress
    pending: tuple[Word, ...] = ()  # the words of the last window that are not final
    tail: tuple[Word, ...] = ()  # the last final words, of whichever sentences
    heard: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    noticed: float = 0.0  # the time up to which the notices are complete
    scripts: tuple[str, ...] = ()  # those that were asked for, as tags

    @property
    def segments(self) -> tuple[Segment, ...]:
        return (*self.sentences, Segment(self.unfinished)) if self.unfinished else self.sentences

    def following(self, window: Chunk, hypothesis: Progress) -> list[Word]:
        """The words of a window that are not final yet, in the scripts that were asked for."""
        overlap = [word for word in self.tail if word.end > window.start]
        words = words_after(overlap, [word for part in hypothesis.segments for word in part.words])
        return romanised(words, self.scripts, self.tail[-1] if self.tail else None)


def hypothesis_of(window: Chunk, result: Recognition, transcriber: "Transcriber") -> Progress:
    """All of a window as a transcript, so that tagging and Chinese conversion have context."""
    return advance(Progress(), replace(window, is_cut=False), result, transcriber, romanise=False)


def finalise(
    done: Finals, window: Chunk, hypothesis: Progress
) -> tuple[Finals, tuple[Segment, ...]]:
    """The state after one more window, and the new final words, cut where sentences end."""
    words = done.following(window, hypothesis)

    def is_final(word: Word) -> bool:
        # The last word seems to end its sentence, whether it does or not.
        is_passed = word.end <= window.end - _GUARD and word is not words[-1]
        is_overdue = word.end <= window.end - _DEADLINE or not window.is_cut
        return is_overdue or (is_passed and is_among(word, done.pending))

    new = tuple(takewhile(is_final, words))
    ended, unfinished, added = _extend(done.unfinished, words, len(new))

    # Speech without words may yet get some, until it slides out of the window.
    leaving = window.end + STEP - WINDOW if window.is_cut else window.end
    noticed = round(max(done.noticed, leaving, *(word.end for word in new)), 3)
    notices = done.notices
    for notice in _within(hypothesis.notices, done.noticed, noticed):
        gap = _MIN_NOTICE if notice.kind == NoticeKind.UNTRANSCRIBED_SPEECH else NOTICE_GAP
        notices = with_notice(notices, notice, gap)

    finals = replace(
        done,
        sentences=(*done.sentences, *ended),
        unfinished=unfinished,
        pending=tuple(words[len(new) :]),
        tail=(*done.tail, *new)[-_TAIL:],
        heard=tuple(dict.fromkeys(done.heard + hypothesis.heard)),
        notices=notices,
        noticed=noticed,
    )
    return finals, tuple(added)


def _extend(
    sentence: tuple[Word, ...], words: Sequence[Word], count: int
) -> tuple[list[Segment], tuple[Word, ...], list[Segment]]:
    """Add `count` of the words: the sentences that end, the one in progress, and the new parts.

    A word's successor decides whether it ends its sentence, even one that is not final itself.
    """
    if sentence and not words:  # the word that seemed to follow has not been recognised again
        return [Segment(sentence)], (), []
    ended, added, first = [], [], 0
    for end, word in enumerate(words[:count], start=1):
        sentence += (word,)
        is_last = end == len(words) or _is_break(sentence, words[end])
        if is_last or end == count:
            added.append(Segment(tuple(words[first:end])))
            first = end
        if is_last:
            ended.append(Segment(sentence))
            sentence = ()
    return ended, sentence, added


def _is_break(sentence: Sequence[Word], following: Word) -> bool:
    is_long = following.end - sentence[0].start > MAX_SENTENCE and not following.attached
    return is_long or len(list(sentences([sentence[-1], following], None))) > 1


def _within(notices: Sequence[Notice], start: float, end: float) -> Iterator[Notice]:
    for notice in notices:
        part = replace(notice, start=max(notice.start, start), end=min(notice.end, end))
        if part.end - part.start >= min(_MIN_NOTICE, (notice.end - notice.start) / 2):
            yield part
