from dataclasses import replace
from itertools import pairwise

import pysubs2
import pytest
import regex
from builders import ffmpeg, segment, transcript
from hypothesis import given
from hypothesis import strategies as st

import plait
from plait import Segment, Word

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
