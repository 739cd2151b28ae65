"""A transcript as a document: paragraphs by speaker and pause, in runs of one language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from plait.text.languages import language_name
from plait.types.spacing import join_sentences
from plait.types.transcript import Segment, Transcript, Word, clock, counted, space_between
from plait.types.writing import is_right_to_left, language_tag

DOUBTFUL_BELOW = 0.5  # a word's confidence
_PARAGRAPH_PAUSE = 2.0  # seconds
_PARAGRAPH_WORDS = 100  # after this many, the next sentence starts a paragraph


class Marks(NamedTuple):
    language: str
    tag: str  # BCP 47, which also says if the language is romanised
    is_doubtful: bool = False


class Run(NamedTuple):
    text: str
    marks: Marks


@dataclass(frozen=True)
class Paragraph:
    start: float
    voice: str | None
    runs: list[Run]
    is_right_to_left: bool
    translation: str


@dataclass(frozen=True)
class Outline:
    """All that a document says. Only the way of marking it is left to each format."""

    title: str
    duration: str
    languages: dict[str, str]  # for each code, commonest first, its name and its count of words
    remarks: list[str]
    paragraphs: list[Paragraph]
    has_doubtful_words: bool


def outline(transcript: Transcript) -> Outline:
    words = transcript.words
    counts = Counter(piece.language for word in words for piece in word.parts or [word])
    languages = {
        code: f"{language_name(code)} ({counted(count, 'word')})"
        for code, count in counts.most_common()
    }
    remarks = [
        *["This transcript is partial."] * transcript.partial,
        *(f"{clock(n.start)}–{clock(n.end)}: {n.message}" for n in transcript.notices),
        *["No speech was found."] * (not words),
    ]
    main_language = next(iter(languages), "")
    return Outline(
        transcript.audio.name if transcript.audio else "Transcript",
        clock(transcript.duration),
        languages,
        remarks,
        [_paragraph(segments, main_language) for segments in _grouped(transcript.segments)],
        any(word.confidence < DOUBTFUL_BELOW for word in words),
    )


def _grouped(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """A paragraph has one voice and one direction, and no long pause."""
    spoken = (segment for segment in segments if segment.words)
    for _, turn in groupby(spoken, lambda segment: (segment.voice, is_right_to_left(segment.text))):
        paragraph: list[Segment] = []
        length = 0
        for segment in turn:
            if paragraph and (
                length >= _PARAGRAPH_WORDS or segment.start - paragraph[-1].end >= _PARAGRAPH_PAUSE
            ):
                yield paragraph
                paragraph, length = [], 0
            paragraph.append(segment)
            length += len(segment.words)
        yield paragraph


def _paragraph(segments: Sequence[Segment], main_language: str) -> Paragraph:
    first = segments[0]
    pieces = groupby(_pieces(segments, main_language), itemgetter(1))
    runs = [Run("".join(map(itemgetter(0), run)), marks) for marks, run in pieces]
    # Once any of it is translated, a sentence that needed no translation belongs there too.
    translations = [s.translation for s in segments if s.translation]
    translation = join_sentences(translations) if any(s.gloss for s in segments) else ""
    return Paragraph(first.start, first.voice, runs, is_right_to_left(first.text), translation)


def _pieces(segments: Sequence[Segment], main_language: str) -> Iterator[tuple[str, Marks]]:
    """Words or their parts, and the spaces between, which are marked only as both sides are."""
    previous: Word | None = None
    before = plain = Marks(main_language, main_language)
    for segment in segments:
        for word in segment.words:
            pieces = _word_pieces(word)
            if previous and (space := _space(previous, word, word is segment.words[0])):
                after = pieces[0][1]
                if before != after and main_language in (before.language, after.language):
                    tag = (before if before.language == main_language else after).tag
                    yield space, Marks(main_language, tag)
                elif before.language == after.language:
                    yield space, after if before.is_doubtful else before
                else:
                    yield space, plain
            yield from pieces
            previous, before = word, pieces[-1][1]


def _word_pieces(word: Word) -> list[tuple[str, Marks]]:
    is_doubtful = word.confidence < DOUBTFUL_BELOW
    if not word.parts:
        return [(word.text, Marks(word.language, language_tag(word), is_doubtful))]
    return [(part.text, Marks(part.language, part.language, is_doubtful)) for part in word.parts]


def _space(before: Word, after: Word, is_new_sentence: bool) -> str:
    if is_new_sentence:
        return " " if join_sentences([before.text, ""]).endswith(" ") else ""
    return space_between(before, after)
