"""From transcripts to the utterances of a manifest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from plait.corpus.manifest import NEUTRAL
from plait.corpus.utterance import MODEL_LABELLED, PARTIAL
from plait.pipeline.chunks import AROUND
from plait.text.languages import UNDETERMINED
from plait.text.words import ends_clause, ends_sentence
from plait.types.transcript import Segment, Transcript
from plait.types.utterance import Utterance

ALIGNED = {"task": "align"}  # the options in the provenance of a transcript whose words were given
# Seconds of pause that the end of a sentence or a clause is worth, and the middle of a segment.
_PUNCTUATION_BONUS, _MIDDLE_BONUS = 0.2, 0.3


def as_hypothesis(name: str, transcript: Transcript) -> Utterance:
    """The text, tagged with the languages that the recognizer gave its words."""
    languages = [word.language for word in transcript.words for _ in word.text.replace(" ", "")]
    starts = accumulate(map(len, transcript.text.split()), initial=0)
    tags = (languages[start] for start in starts if start < len(languages))
    return Utterance(name, transcript.text, tags=tuple(map(_tag, tags)))


def _tag(language: str) -> str:
    return NEUTRAL if language == UNDETERMINED else language


def as_utterances(transcript: Transcript) -> list[Utterance]:
    """A stretch of the recording for each segment, with a language for each word."""
    assert transcript.audio
    languages = tuple(code for code in transcript.languages if code != UNDETERMINED)
    utterances = []
    for index, segment in enumerate(transcript.segments):
        near = transcript.segments[max(0, index - 1) : index + 2]
        others = [
            other for other in near if other is not segment and other.channel == segment.channel
        ]
        floor = max((other.end for other in others if other.end <= segment.start), default=0.0)
        ceiling = min(
            (other.start for other in others if other.start >= segment.end),
            default=max(transcript.duration, segment.end),
        )
        start = max(floor, segment.start - AROUND)
        tags = [word.language for word in segment.words for _ in word.native_text.split()]
        utterances.append(
            Utterance(
                id=f"{transcript.audio.stem}-{index + 1:04}",
                text=" ".join(word.native_text for word in segment.words),
                path=transcript.audio,
                speaker=segment.speaker,
                languages=languages,
                start=start,
                end=max(min(ceiling, segment.end + AROUND), start + 0.01),
                channel=segment.channel,
                tags=tuple(map(_tag, tags)),
                extra=PARTIAL * transcript.partial
                + MODEL_LABELLED * is_by_model(segment, transcript),
            )
        )
    return utterances


def is_by_model(segment: Segment, transcript: Transcript) -> bool:
    """Whether nobody has corrected it. A word that a person wrote has a confidence of 1."""
    is_aligned = transcript.provenance and transcript.provenance.options == ALIGNED
    return not is_aligned and all(word.confidence < 1 for word in segment.words)


def in_short_segments(transcript: Transcript, max_seconds: float) -> Transcript:
    """Cut segments at the gaps between their words, until their utterances are short enough."""
    longest = max_seconds - 2 * AROUND - 0.01
    pieces = (piece for segment in transcript.segments for piece in _pieces(segment, longest))
    return replace(transcript, segments=tuple(pieces))


def _pieces(segment: Segment, longest: float) -> Iterator[Segment]:
    words, seconds = segment.words, segment.end - segment.start
    gaps = [i for i in range(1, len(words)) if words[i - 1].start < words[i].start]
    if seconds <= longest or not gaps:
        yield segment
        return

    def merit(index: int) -> float:
        before, after = words[index - 1], words[index]
        has_punctuation = ends_sentence(before.text) or ends_clause(before.text)
        evenness = 2 * min(before.end - segment.start, segment.end - after.start) / seconds
        pause = after.start - before.end
        return pause + _PUNCTUATION_BONUS * has_punctuation + _MIDDLE_BONUS * evenness

    cut = max(gaps, key=merit)
    for part in (words[:cut], words[cut:]):
        yield from _pieces(replace(segment, words=part), longest)
