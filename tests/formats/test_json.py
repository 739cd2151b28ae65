import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from builders import segment, transcript

import plait
from plait import FileError, Notice, NoticeKind, Part, Segment, Transcript, Word
from plait.formats.json import parse

# Written by the first release. It must open unchanged in every later one.
VERSION_1 = """{"version": 1, "duration": 3.5, "languages": ["en", "ml"], "partial": true,
"audio": "talk.mp3", "notices": [{"start": 2.0, "end": 3.0, "message": "m"}], "text": "updateസും",
"segments": [{"start": 0.5, "end": 1.0, "text": "updateസും", "channel": 2, "speaker": "A", "words":
[{"text": "updateസും", "start": 0.5, "end": 1.0, "language": "mixed", "confidence": 0.75, "parts":
[{"text": "update", "language": "en"}, {"text": "സും", "language": "ml"}]}]}]}"""


def test_version_1_opens_whole(tmp_path):
    (path := tmp_path / "a.json").write_text(VERSION_1, encoding="utf-8-sig")
    word = Word("updateസും", 0.5, 1, "mixed", 0.75, (Part("update", "en"), Part("സും", "ml")))
    expected = Transcript(3.5, (Segment((word,), 2, "A"),), (Notice(2, 3, "m"),), partial=True)
    assert plait.load(path) == replace(expected, audio=tmp_path / "talk.mp3")
    assert json.loads(plait.render(plait.load(path), "json", tmp_path)) == json.loads(VERSION_1)


def test_kinds_of_notice_are_read_back(tmp_path):
    notices = tuple(Notice(0, 1, "m", kind) for kind in NoticeKind)
    path = plait.save(Transcript(1, (), notices), tmp_path / "a.json")
    assert json.loads(path.read_bytes())["notices"][0]["kind"] == "undeclared_language"
    assert [notice.kind for notice in plait.load(path).notices] == list(NoticeKind)


@pytest.mark.parametrize(
    ("stored", "kind"),
    [
        ({"message": "sounds like French (fr), which was not asked for"}, "undeclared_language"),
        ({"message": "the text has no words for this speech"}, "untranscribed_speech"),
        ({"message": "damaged or cut short; stopped at 2.5 s"}, "damaged_audio"),
        ({"message": "some audio was lost"}, "lost_audio"),
        ({"message": "read audio track 1 of 2; the track option chooses another"}, "other_tracks"),
        ({"message": "not translated: stopped"}, "translation_failed"),
        ({"message": "the text does not fit the sound"}, "text_mismatch"),
        ({"message": "a door slams"}, "other"),
        ({"message": "damaged speech", "kind": "from_a_newer_plait"}, "other"),
    ],
)
def test_a_notice_opens_with_no_kind_or_an_unknown_one(edited, stored, kind):
    loaded = edited(lambda whole, _: whole.update(notices=[{"start": 0, "end": 1} | stored]))
    assert [(n.kind, n.message) for n in loaded.notices] == [(kind, stored["message"])]


@pytest.fixture
def edited(tmp_path):
    def load(change):
        document = json.loads(plait.render(transcript(segment("我想book")), "json"))
        change(document, document["segments"][0])
        (tmp_path / "a.json").write_text(json.dumps(document))
        return plait.load(tmp_path / "a.json")

    return load


def test_corrected_word_is_used(edited):
    assert edited(lambda _, first: first.update(text="我想look")).text == "我想look"
    assert edited(lambda _, first: first["words"][2].update(text="look")).text == "我想look"


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda whole, _: None, ""),
        (lambda whole, _: whole.update(text="我想look"), 'top-level "text" differs'),
        (lambda _, first: first.update(end=5), "has other times"),
    ],
)
def test_a_correction_that_is_not_used_is_reported(edited, caplog, change, warning):
    assert edited(change).text == "我想book"
    assert (warning in caplog.text, bool(caplog.text)) == (True, bool(warning))


def test_a_reader_of_the_words_alone_refuses_a_correction_that_they_lack():
    document = transcript(segment("我想book")).to_dict()
    document["segments"][0]["text"] = "我想look"
    with pytest.raises(FileError, match="plait convert"):
        parse(json.dumps(document), Path("a.json"))


def test_a_corrected_word_is_not_hidden_by_its_old_parts(edited):
    parts = [{"text": "bo", "language": "en"}, {"text": "ok", "language": "zh"}]
    corrected = edited(lambda _, first: first["words"][2].update(text="look", parts=parts))
    assert corrected.words[2].parts == ()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda whole, _: whole.update(version=2), "newer plait"),
        (lambda whole, _: whole.pop("segments"), "segments"),
        (lambda _, first: first["words"][1].update(end=0), "words.1.*ends before"),
        (lambda _, first: first["words"][0].update(start="soon"), "words.0.start"),
        (lambda whole, _: whole.update(audio="a\0.wav"), "audio"),
        (lambda whole, _: whole.update(notices=[{"start": math.nan}]), "notices.0.start"),
        (lambda _, first: first["words"][0].update(text="a\0"), "words.0.text.*NUL"),
        (lambda _, first: first["words"][0].update(text="\ud800"), "words.0.text"),
    ],
)
def test_bad_edit_is_named(edited, change, cause):
    with pytest.raises(FileError, match=f"a.json: .*{cause}"):
        edited(change)
