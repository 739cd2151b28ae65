"""The step that files and live audio share: from one more chunk to more of the transcript."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from plait.audio.speech import FRAME_SECONDS
from plait.engines import Recognition
from plait.pipeline.chunks import Chunk
from plait.pipeline.notices import chunk_notices
from plait.pipeline.scripts import in_one_script, romanised_segments
from plait.pipeline.segments import as_model_wrote, place, retagged, sentences
from plait.types.transcript import NOTICE_GAP, Notice, NoticeKind, Segment, with_notice

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber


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
    transcriber: "Transcriber",
    channel: int | None = None,
    *,
    romanise: bool = True,
) -> Progress:
    """Without `romanise`, that is left to a caller who knows better which word came before."""
    options = transcriber.options
    previous = next((s.words[-1] for s in reversed(done.segments) if s.channel == channel), None)
    placed = place([*map(as_model_wrote, result.words)], chunk, previous)
    words = list(in_one_script(placed, options.characters_of))
    if transcriber.tagger:
        words = retagged(words, transcriber.tagger)
    segments = romanised_segments(sentences(words, channel), options.scripts * romanise, previous)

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
        segments=(*done.segments, *segments),
        notices=notices,
    )
