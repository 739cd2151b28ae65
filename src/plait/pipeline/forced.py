"""Forced alignment: find the times of words that are already known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import chain, groupby, pairwise, repeat

import numpy as np
import regex

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.arrays import AudioArray
from plait.audio.decode import Audio, AudioFile
from plait.audio.speech import FRAME_SECONDS, detect_speech
from plait.corpus.anchors import rough_times
from plait.corpus.manifest import NEUTRAL
from plait.engines import Align, Recognizer, Speech
from plait.engines.word_times import skipped_stretches
from plait.errors import AudioError, FileError, ModelError, PlaitError
from plait.pipeline.loading import name_of_loaded, public_name
from plait.pipeline.longform import with_source
from plait.pipeline.retagging import tags_of
from plait.pipeline.retiming import spoken_length
from plait.pipeline.rough import MAX_CHUNK, best_fit, disjoint_chunks, rough_hypotheses
from plait.pipeline.segments import place, sentences
from plait.pipeline.utterances import ALIGNED
from plait.scoring.comparison import MAX_TOKENS
from plait.text.events import without_event_marks
from plait.text.languages import language_codes
from plait.text.script_tags import romanised_codes
from plait.text.tagger import Tag
from plait.text.tokens import scoring_tokens
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import (
    Notice,
    NoticeKind,
    Provenance,
    Segment,
    Transcript,
    Word,
    with_notice,
)
from plait.types.utterance import Utterance

_MIN_CONFIDENCE = 0.05  # of a segment; below it, the text is not what was said
# Twice what quick speakers reach, and the seconds by which a segment's times may be off.
_MAX_LETTERS_A_SECOND, _TIME_SLACK = 50, 0.15
_MARKUP = {
    "XML, such as an ELAN file": r"<(\?xml|ANNOTATION_DOCUMENT)\b",
    "HTML": r"(?i)<(!doctype|html)\b",
    "a Praat TextGrid": r'File type = "ooTextFile',
    "RTF": r"\{\\rtf",
    "JSON": r'[\[\s]*\{\s*"',
    "subtitles with their times": r"WEBVTT|\d+\s+[\d:,.]+ --> ",
}


def check_plain_text(text: str, name: str) -> None:
    """Markup would be aligned as if it had been spoken."""
    for kind, pattern in _MARKUP.items():
        if regex.match(pattern, text.lstrip()):
            raise FileError(f"{name}: is {kind}; give only the words, as plain text")


def untimed_words(text: str, languages: tuple[str, ...], tags: Sequence[str] = ()) -> list[Word]:
    """The words as displayed, without event marks. `tags` go with the words between spaces."""
    pieces: list[tuple[str, str, bool]] = []  # each word, its tag, and whether it is attached
    for written, masked, tag in zip(
        text.split(),
        without_event_marks(text).split(),
        chain(tags, repeat("")),
        strict=False,
    ):
        is_spoken = bool(scoring_tokens(masked))
        if pieces and not is_spoken and masked == written:  # punctuation that stands alone
            pieces[-1] = pieces[-1][0] + written, *pieces[-1][1:]
        for start, end in word_bounds(written) if is_spoken else ():
            word = written[start:end]
            is_one_script = word == written or not any(map(str.isascii, written))
            given = tag if is_one_script and tag != NEUTRAL else ""
            pieces.append((word, given, is_attached(written, start)))
    texts = [word for word, *_ in pieces]
    guesses = tags_of(texts, language_codes(languages), romanised_codes(languages))
    chosen = [
        guess if tag in ("", guess.language) else Tag(tag)
        for (_, tag, _), guess in zip(pieces, guesses, strict=True)
    ]
    return [
        Word(word, 0, 0, t.language, 0, t.parts, attached)
        for (word, _, attached), t in zip(pieces, chosen, strict=True)
    ]


def force(
    audio: Audio, words: Sequence[Word], recognizer: Recognizer, chosen_track: int | None = None
) -> Transcript:
    """A recording of more than one chunk is recognised first, to find which words are in which."""
    if not (align_words := recognizer.capabilities.align):
        raise ModelError(f"the {recognizer.capabilities.engine} engine cannot align")
    if len(words) > MAX_TOKENS:
        raise PlaitError(f"the text has {len(words)} words, and up to {MAX_TOKENS} can be aligned")
    path = audio.path if isinstance(audio, AudioFile) else None
    samples = 0

    def counted() -> Iterator[Samples]:
        nonlocal samples
        for block in audio.blocks():
            samples += block.shape[1]
            yield block

    starts = [chunk.start for chunk in disjoint_chunks(counted())]
    if words and not starts:
        raise AudioError(f"{path or 'the audio'}: has no speech to align the text to")
    owners = _owners(audio, words, recognizer, starts) if len(starts) > 1 else [0] * len(words)
    shares = {
        owner: [w for _, w in pairs]
        for owner, pairs in groupby(zip(owners, words, strict=True), lambda pair: pair[0])
    }

    segments: list[Segment] = []
    misfits: list[Notice] = []
    for index, chunk in enumerate(disjoint_chunks(audio.blocks())):
        aligned = _aligned(align_words, chunk.speech, shares[index]) if index in shares else []
        timed = place(aligned, chunk, None)
        segments += as_sentences(timed)
        for stretch in skipped_stretches(aligned, chunk.speech, 0, chunk.speech.duration):
            start, end = (round(time, 3) for time in chunk.recording_times(*stretch))
            message = "the text has no words for this speech"
            misfits.append(Notice(start, end, message, NoticeKind.UNTRANSCRIBED_SPEECH))
    misfits += filter(None, map(_misfit, segments))
    notices: tuple[Notice, ...] = ()
    for notice in sorted(misfits, key=lambda notice: notice.start):
        notices = with_notice(notices, notice)
    provenance = Provenance(public_name(name_of_loaded(recognizer)), ALIGNED, version("plait"))
    seconds = round(samples / SAMPLE_RATE, 3)
    transcript = Transcript(seconds, tuple(segments), notices, provenance=provenance)
    return with_source(transcript, audio, chosen_track)


def as_sentences(words: Sequence[Word]) -> list[Segment]:
    """`sentences` would also tidy the punctuation, which here is the user's."""
    ends = np.cumsum([0, *(len(segment.words) for segment in sentences(words, None))])
    return [Segment(tuple(words[first:last])) for first, last in pairwise(ends)]


def _aligned(align_words: Align, speech: Speech, words: Sequence[Word]) -> list[Word]:
    """A model reads a romanised word in its native spelling."""
    timed = align_words(speech, [replace(word, text=word.native_text) for word in words])
    return [replace(new, text=word.text) for word, new in zip(words, timed, strict=True)]


def _misfit(segment: Segment) -> Notice | None:
    letters = spoken_length(segment.text)
    if letters > _MAX_LETTERS_A_SECOND * (segment.end - segment.start + _TIME_SLACK):
        cause = "the text does not fit the sound: it has more words than there is time for"
    elif confidence(segment.words) < _MIN_CONFIDENCE:
        cause = "the text does not fit the sound"
    else:
        return None
    return Notice(segment.start, segment.end, cause, NoticeKind.TEXT_MISMATCH)


def trusted_words(
    utterance: Utterance, language: str, samples: Samples, recognizer: Recognizer, least: float
) -> tuple[Word, ...] | None:
    """An utterance's timed words, unless its text is wrong or leaves some of the speech out."""
    languages = tuple(dict.fromkeys([language, *utterance.languages]))
    words = untimed_words(utterance.text, languages, utterance.tags)
    timed = force(AudioArray(samples[None], SAMPLE_RATE), words, recognizer).words
    if not timed or confidence(timed) < least:
        return None
    spoken = np.flatnonzero([frame.is_speech for frame in detect_speech([samples])]) * FRAME_SECONDS
    speech = Speech(samples, tuple((time, time + FRAME_SECONDS) for time in spoken.tolist()))
    return None if skipped_stretches(timed, speech, 0, speech.duration) else timed


def confidence(words: Sequence[Word]) -> float:
    """The geometric mean."""
    return float(np.exp(np.mean([np.log(max(word.confidence, 1e-3)) for word in words])))


def _owners(
    audio: Audio, words: Sequence[Word], recognizer: Recognizer, starts: Sequence[float]
) -> list[int]:
    """The chunk of each word, given where the chunks start."""
    spoken = {piece.language for word in words for piece in word.parts or [word]}
    languages = tuple(code for code in recognizer.capabilities.languages if code in spoken)
    texts = [word.native_text for word in words]
    hypotheses = rough_hypotheses(audio, languages, recognizer)
    heard = best_fit(Utterance("", " ".join(texts)), hypotheses, starts[-1], MAX_CHUNK).heard
    times = np.maximum.accumulate(rough_times(texts, heard))
    return [int(owner) for owner in np.searchsorted(starts[1:], times, side="right")]
