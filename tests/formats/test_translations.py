from dataclasses import replace

import pysubs2
import pytest
import regex
from builders import segment, transcript

import plait
from plait.formats import Format
from plait.formats.translated import translation_only

SAID = "我们明天的meeting改到下午三点，因为上午大家都要参加另外一个很重要的活动，没有时间。"
MEANT = (
    "Tomorrow's meeting moves to three in the afternoon, because in the morning "
    "everyone has to attend another very important event, and has no time."
)
BOTH = replace(
    transcript(
        replace(segment(SAID, pace=0.5), translation=MEANT),
        replace(segment("Fine.", start=20), translation="Fine."),
    ),
    translated_to="en",
)


def test_json_keeps_it(tmp_path):
    plait.save(BOTH, tmp_path / "a.json")
    assert plait.load(tmp_path / "a.json") == BOTH


@pytest.mark.parametrize("kind", sorted(set(Format) - {"ctm", "rttm", "seglst", "docx"}))
def test_every_text_format_but_those_for_scoring_shows_it(kind):
    assert "afternoon" in plait.render(BOTH, kind)


def test_subtitles_share_it_out_below_what_was_said():
    shown = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", plait.render(BOTH, "srt"))
    cues = [cue.plaintext.split("\n") for cue in pysubs2.SSAFile.from_string(shown)]
    assert cues.pop() == ["Fine."]
    assert len(cues) > 1
    assert all(not lines[0].isascii() and lines[-1].isascii() for lines in cues)
    below = [line for lines in cues for line in lines if line.isascii()]
    assert " ".join(below) == MEANT
    assert max(map(len, below)) <= 42


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@pytest.mark.parametrize(
    "meant", [MEANT, "اجتماع الغد في <الثالثة> بعد الظهر " * 6 + "غدا", SAID[::-1]]
)
@pytest.mark.parametrize("limits", [{}, {"max_lines": 1, "line_length": 12}])
def test_subtitles_are_read_back_with_it_apart_from_the_speech(tmp_path, kind, meant, limits):
    first, last = BOTH.segments
    both = replace(BOTH, segments=(replace(first, translation=meant, speaker="Ana"), last))
    read = plait.load(plait.save(both, tmp_path / f"a.{kind}", **limits), languages="zh,en")
    assert "".join(read.text.split()) == f"{SAID}Fine."
    translation = "".join(segment.translation or "" for segment in read.segments)
    assert "".join(translation.split()) == "".join(meant.split())
    assert (read.translated_to, read.segments[0].speaker) == ("und", "Ana")


def test_translation_alone_keeps_the_times():
    alone = translation_only(BOTH)
    assert alone.text == f"{MEANT} Fine."
    assert [(s.start, s.end) for s in alone.segments] == [(s.start, s.end) for s in BOTH.segments]
