import json
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import segment, transcript
from pydantic import TypeAdapter

import plait
from plait import FileError, Notice, NoticeKind, Part, Segment, Transcript, Word
from plait.types.transcript import Provenance

PROVENANCE = Provenance("small", {"languages": ("zh", "en"), "lm": None}, "1.0")
MIXED_WORD = Word("proyectokuna", 3, 4, "mixed", 1, (Part("proyecto", "es"), Part("kuna", "qu")))
FULL = Transcript(
    9,
    (segment("我想book"), Segment((MIXED_WORD,), 2, "Ana", "two\nprojects")),
    (Notice(0, 1, "lost", NoticeKind.LOST_AUDIO), Notice(1, 2, "a door slams")),
    partial=True,
    audio=Path("talk.mp3"),
    translated_to="en",
    track=2,
    provenance=PROVENANCE,
)
THREE_HOURS = transcript(*(segment("我想 book 一个 meeting", start=3 * n) for n in range(3600)))


@pytest.mark.parametrize("whole", [FULL, Transcript(0, ())])
def test_to_dict_is_the_json(whole):
    stored = json.loads(plait.render(whole, "json"))
    assert whole.to_dict() == stored
    assert [s.to_dict() for s in whole.segments] == stored["segments"]
    assert [w.to_dict() for w in whole.words] == [w for s in stored["segments"] for w in s["words"]]
    assert [n.to_dict() for n in whole.notices] == stored.get("notices", [])


def test_numpy_numbers_are_stored_as_plain_ones():
    word = Word("hi", np.float32(0.5), np.float64(1), "en", np.float32(1))
    stored = json.dumps(Transcript(np.float32(2), (Segment((word,), np.int64(1)),)).to_dict())
    assert json.loads(stored)["segments"][0]["channel"] == 1


def test_json_that_could_not_be_read_is_not_written(tmp_path):
    backwards = Transcript(2, (Segment((Word("hi", 1, 0, "en", 1),)),))
    with pytest.raises(FileError, match="ends before it starts"):
        plait.save(backwards, tmp_path / "a.json")
    assert not list(tmp_path.iterdir())


def test_provenance_is_read_back_and_is_no_part_of_equality(tmp_path):
    loaded = plait.load(plait.save(FULL, tmp_path / "a.json"))
    assert loaded.provenance == Provenance("small", {"languages": ["zh", "en"], "lm": None}, "1.0")
    assert {FULL} == {replace(FULL, provenance=None)}


def test_a_segment_follows_its_words():
    whole = segment("我想book", start=1, channel=2)
    shorter = replace(whole, words=whole.words[1:])
    assert (shorter.start, shorter.end, shorter.text, shorter.channel) == (1.3, 1.9, "想book", 2)
    adapter = TypeAdapter(Segment)  # as a checkpoint stores it
    for copy in (
        pickle.loads(pickle.dumps(whole)),
        adapter.validate_json(adapter.dump_json(whole)),
    ):
        assert (copy, copy.start, copy.text) == (whole, 1, "我想book")


def test_pandas_makes_a_row_of_each_word_and_segment():
    words, segments = pd.DataFrame(FULL.words), pd.DataFrame(FULL.segments)
    assert words.iloc[2, :5].to_dict() == FULL.words[2].to_dict()
    assert segments.iloc[:, :3].to_dict("records") == [
        {"start": 0, "end": 0.9, "text": "我想book"},
        {"start": 3, "end": 4, "text": "proyectokuna"},
    ]


def test_a_transcript_prints_briefly():
    assert str(transcript(segment("我想book"))) == "<Transcript 0:02, zh+en, 3 words: '我想book'>"
    assert "2 notices, partial" in repr(FULL)
    assert repr(THREE_HOURS).startswith("<Transcript 3:00:00, zh+en, 18,000 words: '我想book")
    assert len(repr(THREE_HOURS)) < 300


def test_a_notebook_shows_each_language_in_its_own_colour():
    page = transcript(segment("我想 book it 吧"))._repr_html_()
    runs = re.findall(r'lang="(\w+)" title="\w+" style="(.*?)">(.*?)<', page)
    assert [(code, text) for code, _, text in runs] == [
        ("zh", "我想"),
        ("en", "book it"),
        ("zh", "吧"),
    ]
    assert runs[0][1] == runs[2][1] != runs[1][1]
    assert f'{runs[1][1]};padding:0 .3em">en</span> 2' in page


def test_a_notebook_shows_markup_as_text():
    markup = '"><script>'
    words = (Word(markup, 0, 1, markup, 1),) * 2
    marked = Transcript(1, (Segment(words, None, markup, markup),), (Notice(0, 1, markup),))
    assert "<script" not in marked._repr_html_()


def test_a_notebook_shows_only_the_start_of_a_long_transcript():
    page = replace(THREE_HOURS, notices=(Notice(0, 1, "m" * 9999),) * 99)._repr_html_()
    assert "17,500 more words" in page
    assert "94 more notices" in page
    assert len(page) < 100_000
