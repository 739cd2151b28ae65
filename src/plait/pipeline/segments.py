"""From the words of a chunk to segments on the recording's timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from plait.pipeline.chunks import Chunk
from plait.text.chinese import fit_punctuation
from plait.text.tagger import Tagger, tag_with
from plait.text.tokens import scoring_tokens
from plait.text.words import ends_sentence
from plait.types.spans import MIXED
from plait.types.transcript import Segment, Word

# All in seconds.
_SENTENCE_PAUSE = 0.8
_SWITCH_PAUSE = 0.4
_UNSAFE_END = 1.5  # words this near a cut are left to the next chunk, which hears them whole
_SAME_WORD = 0.5  # how far two alignments of one word may lie apart

_HEARD_ODDS = 1.0  # nats


def place(words: Sequence[Word], chunk: Chunk, previous: Word | None) -> list[Word]:
    """Move words to the recording's time, without those that a neighbouring chunk writes."""
    placed = []
    for word in words:
        start, end = chunk.recording_times(word.start, word.end)
        placed.append(replace(word, start=round(start, 3), end=round(min(end, chunk.end), 3)))
    if chunk.is_cut:
        placed = list(takewhile(lambda word: word.end < chunk.end - _UNSAFE_END, placed))
    if previous and previous.end > chunk.start:
        placed = _after(previous, placed)
    return placed


def _after(previous: Word, words: list[Word]) -> list[Word]:
    """Drop the words up to `previous`: find it again by its text, or failing that by its time."""
    ending = scoring_tokens(previous.native_text)[-1:]
    matches = [
        (abs(word.end - previous.end), index + 1)
        for index, word in enumerate(words)
        if abs(word.end - previous.end) < _SAME_WORD and scoring_tokens(word.text)[-1:] == ending
    ]
    earlier = sum((word.start + word.end) / 2 < previous.end for word in words)
    rest = []
    floor = previous.end
    for word in words[min(matches)[1] if matches else earlier :]:
        start = max(word.start, floor)
        floor = round(max(word.end, start + 0.02), 3)
        rest.append(replace(word, start=start, end=floor))
    return rest


def retagged(words: Sequence[Word], tagger: Tagger) -> list[Word]:
    """A trained tagger's labels, with the recognizer's as evidence. Other languages stay."""
    # A mixed word is partly in the language that was heard, so that is no evidence against it.
    evidence = [dict.fromkeys((word.language, MIXED), _HEARD_ODDS) for word in words]
    tags = tag_with(tagger, [word.text for word in words], evidence)
    return [
        replace(word, language=tag.language, parts=tag.parts)
        if word.language in tagger.languages
        else word
        for word, tag in zip(words, tags, strict=True)
    ]


def sentences(words: Sequence[Word], channel: int | None) -> Iterator[Segment]:
    start = 0
    for end, word in enumerate(words, start=1):
        if end == len(words) or _is_break(word, words[end]):
            sentence = words[start:end]
            texts = fit_punctuation([word.text for word in sentence])
            fitted = (replace(w, text=text) for w, text in zip(sentence, texts, strict=True))
            yield Segment(tuple(fitted), channel)
            start = end


def _is_break(before: Word, after: Word) -> bool:
    if after.attached:  # a space goes between segments
        return False
    last, following = before.native_text, after.native_text  # so that no script moves a break
    # Inside a sentence a switch often follows a hesitation, but then no capital follows.
    switches = before.language != after.language and not (last + following).islower()
    longest = _SWITCH_PAUSE if switches else _SENTENCE_PAUSE
    return ends_sentence(last) or after.start - before.end >= longest


def as_model_wrote(word: Word) -> Word:
    """Keep a model's confidence below 1, which marks a word that a person wrote."""
    return replace(word, confidence=min(word.confidence, 0.999))
