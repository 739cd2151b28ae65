"""The step that files and live audio share: from one more chunk to more of the transcript."""

from dataclasses import dataclass, replace
from enum import StrEnum

from plait.audio.speech import FRAME_SECONDS
from plait.engines import Hints, Recognition
from plait.lm.rescoring import Rescorer
from plait.pipeline.chunks import Chunk
from plait.pipeline.notices import chunk_notices
from plait.pipeline.segments import in_one_script, place, retagged, sentences
from plait.text.chinese import ChineseScript
from plait.text.tagger import Tagger
from plait.types.transcript import NOTICE_GAP, Notice, NoticeKind, Segment, with_notice


class Channels(StrEnum):
    MIX = "mix"
    SEPARATE = "separate"


@dataclass(frozen=True)
class Options:
    languages: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    chinese: ChineseScript = ChineseScript.SIMPLIFIED
    channels: Channels = Channels.MIX
    prompt: str = ""
    tagger: Tagger | None = None
    rescorer: Rescorer | None = None
    track: int | None = None  # of a file's audio tracks, from 1; else its default
    verbatim: bool = False

    def hints(self, heard: tuple[str, ...] = (), *, is_partial: bool = False) -> Hints:
        return Hints(
            languages=self.languages,
            heard=() if self.languages else heard,
            keywords=self.keywords,
            prompt=self.prompt,
            is_partial=is_partial,
            rescorer=self.rescorer,
            verbatim=self.verbatim,
        )


@dataclass(frozen=True)
class Progress:
    """All that a run has finished: enough for another to go on as if it had never stopped."""

    chunks: int = 0
    seconds: float = 0.0
    heard: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    notices: tuple[Notice, ...] = ()


def advance(
    done: Progress,
    chunk: Chunk,
    result: Recognition,
    options: Options,
    channel: int | None = None,
) -> Progress:
    previous = next((s.words[-1] for s in reversed(done.segments) if s.channel == channel), None)
    words = list(in_one_script(place(result.words, chunk, previous), options.chinese))
    if options.tagger:
        words = retagged(words, options.tagger)

    notices = done.notices
    label = f"channel {channel}: " if channel else ""
    for notice in chunk_notices(chunk, words, result.notices, previous):
        # A notice of missing words must not grow over the words between two such stretches.
        gap = FRAME_SECONDS if notice.kind == NoticeKind.UNTRANSCRIBED_SPEECH else NOTICE_GAP
        notices = with_notice(notices, replace(notice, message=label + notice.message), gap)

    return Progress(
        chunks=done.chunks + 1,
        seconds=max(done.seconds, chunk.end),
        heard=tuple(dict.fromkeys(done.heard + result.languages)),
        segments=(*done.segments, *sentences(words, channel)),
        notices=notices,
    )
