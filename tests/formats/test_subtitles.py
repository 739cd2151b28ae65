from dataclasses import replace
from itertools import pairwise

import pysubs2
import pytest
import regex
from bidi import get_display
from builders import ffmpeg, segment, transcript
from hypothesis import given
from hypothesis import strategies as st

import plait
from plait import Segment, Word
from plait.formats.cues import TRANSLATION_MARK

WORDS = [
    ("the", "en"),
    ("extraordinarily,", "en"),
    ("x" * 60, "en"),
    ("我们", "zh"),
    ("中华人民共和国。", "zh"),
    ("विश्वविद्यालय", "hi"),
]


def events(result, kind="srt"):
    return list(pysubs2.SSAFile.from_string(plait.render(result, kind), format_=kind))


@st.composite
def transcripts(draw):
    words, clock = [], 0.0
    for text, language in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=40)):
        start = clock + draw(st.sampled_from([0, 0, 0, 0.5, 3]))
        clock = start + draw(st.sampled_from([0.05, 0.3, 1, 9]))
        words.append(Word(text, start, clock, language, 1))
    return transcript(Segment(tuple(words)))


@given(transcripts(), st.sampled_from(["srt", "vtt"]))
def test_cues_are_fit_to_publish(result, kind):
    cues = events(result, kind)
    for cue in cues:
        lines = cue.plaintext.splitlines()
        assert 0 < cue.end - cue.start <= 7000
        assert len(lines) <= 2
        for line in lines:
            assert len(regex.findall(r"\X", line)) <= (16 if regex.search(r"\p{Han}", line) else 42)
            assert not regex.search(r"\p{Han} +\p{Han}", line)
    assert all(before.end <= after.start for before, after in pairwise(cues))
    assert "".join("".join(cue.plaintext for cue in cues).split()) == result.text.replace(" ", "")
    for word in result.words:
        assert any(cue.start <= round(word.start * 1000) < cue.end for cue in cues)


def test_breaks_at_the_pause():
    first = segment("we talked about it for a while on the way home")
    second = segment("and in the end nobody could agree on anything at all", start=first.end + 0.5)
    cues = events(transcript(Segment(first.words + second.words)))
    assert [cue.plaintext.replace("\n", " ") for cue in cues] == [first.text, second.text]


def test_channels_are_labelled():
    result = transcript(segment("hello", channel=1), segment("你好", start=1, channel=2))
    assert [cue.plaintext for cue in events(result)] == ["[1] hello", "[2] 你好"]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_markup_stays_text_for_a_player(tmp_path, kind):
    word = replace(segment("a").words[0], text="<i>x</i> & --> y")
    plait.save(transcript(Segment((word,))), path := tmp_path / f"a.{kind}")
    [cue] = pysubs2.load(str(ffmpeg("-i", path, tmp_path / "a.ass")))
    assert cue.text.replace("\u200d", "") == word.text


PHRASES = ["Hong Kong", "meeting room", "the big one"]
LIMITS = st.fixed_dictionaries(
    {
        "line_length": st.sampled_from([12, 20, 42]),
        "max_lines": st.integers(1, 4),
        "max_cue_seconds": st.sampled_from([1.5, 3, 7]),
    }
)


@st.composite
def conversations(draw, translations=(None,)):
    """Chinese with English phrases in it, in sentences that may be very short and close."""
    segments, clock = [], draw(st.sampled_from([0, 2]))
    for _ in range(draw(st.integers(1, 6))):
        phrases = st.sampled_from(["我们", "明天下午", *(f"去{phrase}吧" for phrase in PHRASES)])
        text = "".join(draw(st.lists(phrases, min_size=1, max_size=6))) + "。"
        spoken = segment(text, start=clock, pace=draw(st.sampled_from([0.1, 0.4])))
        speaker, translation = (draw(st.sampled_from(v)) for v in (["A", "A", "B"], translations))
        segments.append(replace(spoken, speaker=speaker, translation=translation))
        clock = spoken.end + draw(st.sampled_from([0, 0.2, 0.7, 3]))
    return plait.Transcript(clock, tuple(segments), translated_to="ru")


def limited(result, kind="srt", **limits):
    shown = plait.render(result, kind, **limits).replace(TRANSLATION_MARK, "")
    return list(pysubs2.SSAFile.from_string(shown, format_=kind))


def lines_of(cues):
    return [line for cue in cues for line in cue.plaintext.splitlines()]


@given(conversations([None, "Да.", "очень длинный перевод " * 6]), LIMITS)
def test_speech_and_translation_keep_the_limits(result, limits):
    cues = limited(result, **limits)
    for cue in cues:
        lines = cue.plaintext.splitlines()
        is_translated = bool(regex.search(r"\p{Cyrillic}", cue.plaintext))
        assert 0 < cue.end - cue.start <= 1000 * limits["max_cue_seconds"]
        assert len(lines) <= max(limits["max_lines"], 2 * is_translated)
        assert max(map(len, lines)) <= limits["line_length"]
    assert all(before.end <= after.start for before, after in pairwise(cues))
    written = regex.sub(r"\[[AB]\]|\s", "", "".join(lines_of(cues)))
    assert regex.sub(r"[\p{Cyrillic}.]", "", written) == result.text.replace(" ", "")
    assert regex.sub(r"[^\p{Cyrillic}.]", "", written) == result.translation.replace(" ", "")


@given(conversations([None, "очень длинный перевод"]), LIMITS)
def test_an_embedded_phrase_stays_on_one_line(result, limits):
    lines = "\n".join(lines_of(limited(result, **limits)))
    assert [lines.count(p) for p in PHRASES] == [result.text.count(p) for p in PHRASES]


@pytest.mark.parametrize("before", range(12))
@pytest.mark.parametrize(
    ("language", "word", "phrase"), [("en", "well ", "Hong Kong"), ("zh", "我们", "meeting room")]
)
def test_a_phrase_in_a_translation_stays_on_one_line(language, word, phrase, before):
    spoken = segment("uno dos tres cuatro cinco seis siete ocho nueve diez", pace=0.6)
    translated = replace(spoken, translation=f"{word * before}{phrase} {word * (12 - before)}")
    result = replace(transcript(translated), translated_to=language)
    assert any(phrase in line for line in lines_of(limited(result, line_length=16)))


@given(conversations(), LIMITS)
def test_no_cue_is_under_a_second_where_there_is_room(result, limits):
    cues = limited(result, **limits)
    ends = [0, *(cue.end for cue in cues)]
    starts = [*(cue.start for cue in cues[1:]), round(result.duration * 1000)]
    for cue, previous_end, next_start in zip(cues, ends, starts, strict=False):
        assert cue.end - cue.start >= min(1000, next_start - previous_end)
    for word in result.words:
        assert any(cue.start <= round(word.start * 1000) < cue.end for cue in cues)


def test_a_short_sentence_shares_the_cue_of_the_next():
    result = transcript(segment("Yes."), segment("That is what I said.", start=0.4))
    assert [cue.plaintext for cue in events(result)] == ["Yes. That is what I said."]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@pytest.mark.parametrize("base_direction", [None, "L"])  # as in browsers, and as in libass
@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [
        ("Firefox رأيت فتاة.", ".ةاتف تيأر Firefox"),
        ("رأيت Firefox فتاة.", ".ةاتف Firefox تيأر"),
        ("شكرا is what she said.", "اركش is what she said."),
    ],
)
def test_a_line_has_the_direction_of_its_matrix_language(kind, base_direction, text, from_the_left):
    spoken = segment(text, languages=("ar", "en"))
    translated = replace(segment("hola"), translation=text)
    for result in (transcript(spoken), replace(transcript(translated), translated_to="ar")):
        shown = get_display(lines_of(events(result, kind))[-1], base_dir=base_direction)
        assert regex.sub(r"\p{Cf}", "", shown) == from_the_left


@pytest.mark.parametrize(
    "limits", [{"line_length": 0}, {"max_lines": "many"}, {"max_cue_seconds": 0.2}, {"width": 9}]
)
def test_a_wrong_limit_is_named(tmp_path, limits):
    with pytest.raises(plait.UsageError, match=next(iter(limits))):
        plait.save(transcript(segment("a")), tmp_path / "a.srt", **limits)
    assert not list(tmp_path.iterdir())
