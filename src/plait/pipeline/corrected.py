"""Read a transcript's JSON with the corrections that were made anywhere in it.

As on the page, a word that a person wrote or approved has a confidence of 1.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from plait.corpus.corrections import Copies, Merged, is_same, merge
from plait.corpus.exchange.collector import Collector
from plait.corpus.settings import Level
from plait.errors import some
from plait.formats.json import parse
from plait.pipeline.segments import as_model_wrote
from plait.text.languages import UNDETERMINED, language_codes
from plait.text.scripts import languages_by_script
from plait.text.tagger import Tag, by_script, tag_words
from plait.text.tokens import scoring_tokens
from plait.text.words import is_attached, word_bounds
from plait.types.spans import MIXED, Part
from plait.types.transcript import Segment, Transcript, Word, languages_of, text_of

logger = logging.getLogger(__name__)

_LETTER_SECONDS = 0.08  # what a word that is added at a segment's edge takes from the pause there
_KEPT_ODDS, _REPLACED_ODDS = 50.0, 2.0  # nats, for the language that a word had
_IN_DOUBT = {
    Level.WORDS: 'took the "words" for the correction, though a "text" differs, at {}; if that '
    "is the right one, give --corrected-in segments, or text for the top-level one",
    Level.TEXT: 'took the top-level "text" for the correction at {}; if it is out of date, give '
    "--corrected-in segments",
}

_Seconds = Annotated[float, Field(ge=0, le=1e7)]
_Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


@lru_cache(maxsize=100)
def _language(name: str) -> str:
    """A person may have typed its name."""
    if (name := name.strip().lower() or UNDETERMINED) in (MIXED, UNDETERMINED):
        return name
    code, *others = language_codes(name) or (UNDETERMINED,)
    return MIXED if others else code


class _EditedWord(BaseModel):
    text: _Text
    start: _Seconds
    end: _Seconds
    language: Annotated[str, AfterValidator(_language)] = UNDETERMINED
    confidence: Annotated[int | float, Field(ge=0, le=1)] = 1  # the page writes 1, and plait 1.0
    parts: tuple[Part, ...] = ()
    attached: bool = False

    @property
    def is_typed(self) -> bool:
        """Whether it has a form that plait does not write."""
        return len(self.text.split()) != 1 or "confidence" not in self.model_fields_set


class _EditedSegment(BaseModel):
    start: _Seconds
    end: _Seconds
    text: _Text
    channel: Annotated[int, Field(ge=1)] | None = None
    speaker: _Text | None = None
    words: list[_EditedWord] = []


class _Edited(BaseModel):
    """Less is asked of it than of what plait writes, as a person may have added to it."""

    text: _Text = ""
    segments: list[_EditedSegment]


def read_corrected(text: str, path: Path, collector: Collector, is_from_page: bool) -> Transcript:
    """A segment whose corrections conflict is a problem for the `collector`, and is left out."""
    header, document = _parsed(text, path)
    is_from_model = bool(header.provenance) and not is_from_page
    timed = [list(_words(segment, is_from_model)) for segment in document.segments]
    copies = [
        Copies(text_of(words), segment.text, any(word.is_typed for word in segment.words))
        for words, segment in zip(timed, document.segments, strict=True)
    ]
    level = collector.settings.corrected_in
    merged = list(merge(copies, document.text, level))
    _report(path, document, merged, level)

    heard = languages_of(word for words in timed for word in words)
    languages = collector.settings.languages or (*heard, *_declared(header))
    segments = []
    for stored, words, result in zip(document.segments, timed, merged, strict=True):
        if result.text is None:
            collector.problems.append(
                f"{path}: the segment at {stored.start:.1f} s is left out, as the corrections to "
                'its "words" and the texts are ambiguous; make them agree, or give --corrected-in'
            )
        elif result.text:
            if result.taken:
                room = _room(stored, document.segments, header.duration)
                words = _corrected(words, result.text, stored, room, languages)
            speaker = " ".join((stored.speaker or "").split()) or None
            segments.append(Segment(_filling(words, stored), stored.channel, speaker))
    return replace(header, segments=tuple(segments))


def _parsed(text: str, path: Path) -> tuple[Transcript, _Edited]:
    """The transcript without its segments, and those as they are written."""
    try:
        document: Any = json.loads(text)
        header = json.dumps(document | {"text": "", "segments": []})
    except (ValueError, TypeError, RecursionError):
        header = text  # for `parse` to say what is wrong with
    return parse(header, path), _Edited.model_validate(document)


def _declared(transcript: Transcript) -> list[str]:
    codes = transcript.provenance and transcript.provenance.options.get("languages")
    return list(map(str, codes)) if isinstance(codes, list) else []


def _words(segment: _EditedSegment, is_from_model: bool) -> Iterator[Word]:
    for stored in segment.words:
        if stored.end < stored.start:
            raise ValueError(f"the word at {stored.start:.1f} s ends before it starts")
        if text := " ".join(stored.text.split()):
            word = replace(Word(**dict(stored)), text=text)
            yield as_model_wrote(word) if is_from_model and type(word.confidence) is float else word


def _report(path: Path, document: _Edited, merged: Sequence[Merged], level: Level | None) -> None:
    places = [f"{segment.start:.1f} s" for segment in document.segments]
    for taken, message in () if level else _IN_DOUBT.items():
        doubtful = (result.taken == taken and result.text is not None for result in merged)
        if times := list(compress(places, doubtful)):
            logger.warning("%s: %s", path, message.format(some(times)))
    narrowed = (
        any(word.start < segment.start or word.end > segment.end for word in segment.words)
        for segment in document.segments
    )
    if times := list(compress(places, narrowed)):
        logger.warning(
            "%s: words lie outside their segment at %s; using their times", path, some(times)
        )
    texts = [result.unplaced for result in merged] or [document.text.strip()]
    if unplaced := [repr(text[:40]) for text in texts if text]:
        logger.warning(
            '%s: left out what only the top-level "text" has, as it has no times (%s); if it was '
            'said, add a segment with its "start", "end" and "text"',
            path,
            some(unplaced),
        )


def _room(
    segment: _EditedSegment, segments: Sequence[_EditedSegment], duration: float
) -> tuple[float, float]:
    """How far a segment can grow before it meets another."""
    others = [other for other in segments if other.channel == segment.channel]
    floor = max((other.end for other in others if other.start < segment.start), default=0)
    return floor, min((s.start for s in others if s.start > segment.start), default=duration)


def _corrected(
    old: Sequence[Word],
    text: str,
    segment: _EditedSegment,
    room: tuple[float, float],
    languages: Sequence[str],
) -> list[Word]:
    """The words of `text`. Those that were there keep their times, and languages that still fit.

    A run of new words all get the time of the whole run, so that it is never cut by a guess.
    """
    if is_same(text, text_of(old)) and not any(" " in word.text for word in old):
        texts, attached = [word.text for word in old], [word.attached for word in old]
    else:
        bounds = word_bounds(text)
        texts = [text[start:end] for start, end in bounds]
        attached = [is_attached(text, start) for start, _ in bounds]
    before, after = ([*map(str, map(scoring_tokens, s))] for s in ([w.text for w in old], texts))
    times: list[tuple[float, float]] = []
    evidence: list[dict[str, float]] = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            times += [(word.start, word.end) for word in old[a:b]]
            evidence += [{word.language: _KEPT_ODDS} for word in old[a:b]]
        elif typed := texts[c:d]:
            needed = _LETTER_SECONDS * sum(map(len, typed))
            times += [_time_for(old, a, b, segment, room, needed)] * len(typed)
            evidence += [{word.language: _REPLACED_ODDS for word in old[a:b]}] * len(typed)
    tags = _tags(texts, evidence, languages)
    return [
        Word(word, *time, tag.language, 1.0, tag.parts, is_joined)
        for word, time, tag, is_joined in zip(texts, times, tags, attached, strict=True)
    ]


def _time_for(
    old: Sequence[Word],
    first: int,
    last: int,
    segment: _EditedSegment,
    room: tuple[float, float],
    needed: float,
) -> tuple[float, float]:
    """The time of what replaces `old[first:last]`. At an edge it may take some of the pause."""
    start = old[first - 1].end if first else segment.start
    end = max(start, old[last].start if last < len(old) else segment.end)
    lacking = max(0.0, needed - (end - start)) if old else 0.0
    if not first:
        start = max(min(room[0], start), start - lacking)
    if last == len(old):
        end = min(max(room[1], end), end + lacking)
    return start, end


def _tags(
    texts: Sequence[str], evidence: Sequence[dict[str, float]], languages: Sequence[str]
) -> Iterator[Tag]:
    """A correction may bring a script that none of the languages is written in."""
    codes = tuple(code for code in dict.fromkeys(languages) if code != UNDETERMINED)
    foreign = (text for text in texts if by_script(text, "", codes).language == UNDETERMINED)
    codes += tuple(code for code in languages_by_script(" ".join(foreign)) if code not in codes)
    for text, odds, tag in zip(texts, evidence, tag_words(texts, codes, evidence), strict=True):
        if not scoring_tokens(text):
            yield Tag(UNDETERMINED)
        else:
            yield Tag(MIXED, tag.parts) if odds.get(MIXED) == _KEPT_ODDS else tag


def _filling(words: Sequence[Word], segment: _EditedSegment) -> tuple[Word, ...]:
    """The segment keeps its sound where words at its edge were deleted, or its times widened."""
    first, *rest = words
    *rest, last = replace(first, start=min(first.start, segment.start)), *rest
    return *rest, replace(last, end=max(last.end, segment.end))
