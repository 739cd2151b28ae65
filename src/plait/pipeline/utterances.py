"""From transcripts to the utterances of a manifest."""

from itertools import accumulate

from plait.corpus.manifest import NEUTRAL
from plait.corpus.utterance import PARTIAL
from plait.pipeline.chunks import AROUND
from plait.text.languages import UNDETERMINED
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance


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
        tags = [word.language for word in segment.words for _ in word.text.split()]
        utterances.append(
            Utterance(
                id=f"{transcript.audio.stem}-{index + 1:04}",
                text=" ".join(word.text for word in segment.words),
                path=transcript.audio,
                speaker=segment.speaker,
                languages=languages,
                start=start,
                end=max(min(ceiling, segment.end + AROUND), start + 0.01),
                channel=segment.channel,
                tags=tuple(map(_tag, tags)),
                extra=PARTIAL if transcript.partial else (),
            )
        )
    return utterances
