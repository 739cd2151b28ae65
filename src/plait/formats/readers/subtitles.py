"""Read SubRip and WebVTT subtitles. Each cue is a segment, or one for each voice in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import unescape
from itertools import accumulate, pairwise

import webvtt

from plait.formats import Format
from plait.formats.cues import TRANSLATION_MARK
from plait.formats.readers.drafts import UNCHECKED, UNLABELLED, Document, Draft, with_voice
from plait.formats.readers.typed import check_times, language_of, untimed
from plait.text.languages import UNDETERMINED
from plait.types.spacing import join_words
from plait.types.spans import Part
from plait.types.transcript import Segment, Transcript

# WebVTT's tags, to which the library converts SubRip's. Anything else in `<>` is text.
_TAG = re.compile(r"<(?:(/?)(v|lang|[biuc]|ruby|rt)(?:\.[^\s<>]*+)?(?:\s([^<>]*+))?|\d+:[\d:.]++)>")
# Marks of direction, and the joiner by which plait keeps SubRip's text from looking like tags.
_INVISIBLE = re.compile(r"[\u200e\u200f\u202a-\u202e\u2066-\u2069]|(?<=[<{\\-])\u200d")
_TIMING = re.compile(r"(?m)^ *(\d+:[\d:,.]++ *[-–—]++ *(>|&gt;)|\d+:\d\d:\d\d[,.]\d).*")
_LONE_LABEL = re.compile(r"\[([^\[\]]{1,60})\]")
_BRACKETED_LABEL = re.compile(rf"{_LONE_LABEL.pattern}:?\s*+(?=\S)")
_COLON_LABEL = re.compile(r"((?:[^\s:：,?!]+ ){0,3}[^\s:：,?!]+)(?::\s+|：)(?=\S)")
_NUMBERED = re.compile(r"(?i)(speaker[ _]?)?\d{1,2}")
_SOUNDS = re.compile(
    r"(?i)\b(music|applause|noise|silence|inaudible|(laugh|cough|sigh)(s|ter|ing)?)\b"
)


@dataclass
class _Turn:
    """What one voice says in one cue."""

    start: float
    end: float
    voice: str | None
    pieces: list[Part] = field(default_factory=list)
    translation: list[str] = field(default_factory=list)  # its lines

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def parse_subtitles(text: str, kind: Format) -> Document:
    turns: list[_Turn] = []
    for cue in _cues(text, kind):
        speech, _, translation = cue.raw_text.partition(TRANSLATION_MARK)
        start, end = cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000
        for turn in _turns(speech, start, end):
            turns.append(
                _after(turns.pop(), turn) if turns and _is_label(turns[-1], turn) else turn
            )
        if turns and translation:
            turns[-1].end = end  # a long translation goes on in cues that have no speech
            turns[-1].translation += _lines(translation)
    _take_labels([turn for turn in turns if not turn.voice])
    drafts = []
    for turn in sorted(turns, key=lambda turn: turn.start):
        # Subtitles do not show which words a person wrote, and many are a recognizer's.
        words = untimed(turn.pieces, turn.start, turn.end, UNCHECKED)
        segment = Segment(words, translation=join_words(turn.translation) or None)
        drafts.append(Draft.of(with_voice(segment, turn.voice)))
    declared = re.findall(r"(?m)^Language: *(\S+)", text[:1000].partition("\n\n")[0])
    duration = max((turn.end for turn in turns), default=0.0)
    target = UNDETERMINED if any(turn.translation for turn in turns) else None
    header = Transcript(duration, (), translated_to=target)
    return Document(header, drafts, tuple(map(language_of, declared)))


def _cues(text: str, kind: Format) -> Sequence[webvtt.Caption]:
    """A block that cannot be read is refused, as its text would be lost."""
    if not (text := re.sub(r"(?m)^[^\S\n]+$", "", text.lstrip())):
        raise ValueError("is empty")
    if kind == Format.SRT and _TIMING.match(text):  # the library wants the first cue's number
        text = f"1\n{text}"
    try:
        subtitles = webvtt.from_string(text, format=kind.value)
    except webvtt.WebVTTError as error:
        raise ValueError(f"cannot be read as {kind.upper()} subtitles ({error})") from error
    for issue in subtitles.parse_issues:
        raise ValueError(f"line {issue.line}: is in no cue; look at the times or empty line above")
    for cue in subtitles.captions:
        check_times(cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000)
        if timing := _TIMING.search(cue.raw_text):
            raise ValueError(f"{unescape(timing[0])[:40]!r} is not the two times of a cue")
    return subtitles.captions


def _turns(speech: str, start: float, end: float) -> Iterator[_Turn]:
    """Several voices share the cue's time by the length of their text."""
    turns, languages = [_Turn(start, end, None)], [UNLABELLED]
    first, *rest = _TAG.split(speech)
    tagged = zip(rest[::4], rest[1::4], rest[2::4], rest[3::4], strict=True)
    for closing, name, value, text in [("", "", "", first), *tagged]:
        value = " ".join(_plain(value or "").split())
        if name == "v" and not closing and value != turns[-1].voice:
            turns.append(_Turn(start, end, value or None))
        elif name == "lang":
            languages = languages[:-1] if closing else [*languages, language_of(value)]
        if text:
            turns[-1].pieces.append(Part(_plain(text), languages[-1] if languages else UNLABELLED))
    turns = [turn for turn in turns if turn.text.strip()]
    marks = list(accumulate((len(turn.text) for turn in turns), initial=0))
    times = (round(start + (end - start) * mark / (marks[-1] or 1), 3) for mark in marks)
    for turn, (opening, close) in zip(turns, pairwise(times), strict=True):
        yield replace(turn, start=opening, end=close)


def _is_label(turn: _Turn, following: _Turn) -> bool:
    """A label with no room for a word beside it has its own cue, and no gap follows that."""
    label = _LONE_LABEL.fullmatch(turn.text.strip())
    is_name = label and (label[1].istitle() or label[1].isdecimal()) and _is_name(label[1])
    return bool(is_name) and turn.end == following.start


def _after(label: _Turn, turn: _Turn) -> _Turn:
    return replace(label, end=turn.end, pieces=[*label.pieces, Part(" ", UNLABELLED), *turn.pieces])


def _lines(translation: str) -> Iterator[str]:
    text = _plain(_TAG.sub("", translation.replace(TRANSLATION_MARK, "")))
    return (" ".join(line.split()) for line in text.split("\n") if line.strip())


def _plain(text: str) -> str:
    return _INVISIBLE.sub("", unescape(text))


def _take_labels(turns: Sequence[_Turn]) -> None:
    """Move `[Ana]` or `Ana:` out of the text. A speaker goes on until the next one is named."""
    for pattern in (_BRACKETED_LABEL, _COLON_LABEL):
        matches = [pattern.match(turn.text) for turn in turns]
        labels = [match if match and _is_name(match[1]) else None for match in matches]
        if _are_speakers(labels, pattern):
            break
    else:
        return
    voice = None
    for turn, label in zip(turns, labels, strict=True):
        if label:
            voice = f"Channel {label[1]}" if label[1].isdecimal() else " ".join(label[1].split())
            letters = [Part(c, piece.language) for piece in turn.pieces for c in piece.text]
            turn.pieces = letters[label.end() :]
        turn.voice = voice


def _is_name(label: str) -> bool:
    return not (label.islower() or _SOUNDS.search(label))


def _are_speakers(labels: Sequence[re.Match[str] | None], pattern: re.Pattern[str]) -> bool:
    """Labels begin with the first cue. A colon is common in speech, so it takes more of those."""
    if not (labels and labels[0]):
        return False
    names = [label[1] for label in labels if label]
    if pattern is _BRACKETED_LABEL:
        return not names[0].isupper() or len(names[0]) < 4 or bool(_NUMBERED.fullmatch(names[0]))
    is_numbered = bool(_NUMBERED.fullmatch(names[0])) and not names[0].isdecimal()
    return is_numbered or (len(names) > 1 and 2 * len(names) > len(labels))
