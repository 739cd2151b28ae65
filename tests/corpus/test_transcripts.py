"""Importing plait's own transcripts, with corrections made in any copy of their text."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from builders import ROOT, Loudness, segment, silence, transcript, write_wav
from hypothesis import given, settings
from hypothesis import strategies as st

from plait import corpus
from plait.corpus.corrections import Copies, merge
from plait.corpus.exchange import archive
from plait.corpus.manifest import render_manifest
from plait.errors import FileError
from plait.pipeline.utterances import as_utterances
from plait.types.transcript import Provenance

FIRST, SECOND, THIRD = "Quiero the read one.", "Thank you.", "Está en la mesa."
FIXED = "Quiero the red one."
MARK = (("labels", "model-labelled"),)


@pytest.fixture
def talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = zip((FIRST, SECOND, THIRD), (1, 4, 7), strict=True)
    segments = [segment(text, start, languages=("es", "en")) for text, start in texts]
    segments[0] = replace(segments[0], speaker="Ana", channel=1)
    return transcript(*segments, audio=write_wav(Path("talk.wav"), silence(10)))


@pytest.fixture
def document(talk):
    return talk.to_dict()


def imported(document, name="talk.json", **settings):
    Path(name).write_text(json.dumps(document), encoding="utf-8-sig")
    return corpus.import_corpus(name, "out/m.tsv", overwrite=True, **settings)


def texts(result):
    return [row.text for row in result.utterances]


def correct(document, *levels, old="read", new="red"):
    first = document["segments"][0]
    places = {"words": first["words"], "segments": [first], "text": [document]}
    for place in (place for level in levels for place in places[level]):
        place["text"] = place["text"].replace(old, new)


@pytest.mark.parametrize(
    ("level", "warning"), [("words", 'the "words"'), ("segments", ""), ("text", "top-level")]
)
def test_a_correction_in_any_one_place_is_kept(document, caplog, level, warning):
    correct(document, level)
    first, *rest = imported(document).utterances
    assert (first.text, first.tags) == (FIXED, ("es", "en", "en", "en"))
    assert (first.speaker, first.channel, first.start) == ("talk/Ana", 1, 0.9)
    assert [row.extra for row in (first, *rest)] == [(), MARK, MARK]
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize("other", ["words", "text"])
def test_two_copies_against_one_is_said_and_can_be_settled(document, caplog, other):
    correct(document, "segments", other)
    imported(document)
    assert "--corrected-in segments" in caplog.text
    caplog.clear()
    assert texts(imported(document, corrected_in="segments")) == [FIXED, SECOND, THIRD]
    assert not caplog.text


def test_corrections_to_different_words_are_merged_and_to_one_word_conflict(document):
    correct(document, "words")
    correct(document, "segments", old="Quiero", new="Prefiero")
    assert texts(imported(document))[0] == "Prefiero the red one."
    correct(document, "segments", new="green")
    result = imported(document)
    assert texts(result) == [SECOND, THIRD]
    assert "talk.json: the segment at 1.0 s is left out" in result.problems[0]


def test_a_deleted_segment_does_not_come_back_from_the_top_level_text(document, caplog):
    del document["segments"][1]
    assert texts(imported(document)) == [FIRST, THIRD]
    assert "'Thank you.'" in caplog.text


def test_segments_are_added_and_emptied_by_hand(document):
    document["segments"][1]["text"] = ""
    document["segments"].append({"start": 9, "end": 9.8, "text": "Gracias."})
    result = imported(document)
    assert texts(result) == [FIRST, THIRD, "Gracias."]
    assert (result.utterances[-1].tags, result.utterances[-1].start) == (("es",), 8.9)


def test_words_added_at_an_edge_take_time_from_the_pause_and_a_language_from_their_script(document):
    document["segments"][1]["text"] = "Thank you 谢谢 very much indeed."
    second = imported(document).utterances[1]
    assert dict(zip(second.text.split(), second.tags, strict=True))["谢谢"] == "zh"
    assert 5.5 < second.end <= 7


def test_a_language_may_be_typed_by_name_and_the_top_level_text_may_be_emptied(document):
    document["segments"][1]["words"][0]["language"] = " Spanish"
    result = imported(document | {"text": ""})
    assert (texts(result), result.utterances[1].tags) == ([FIRST, SECOND, THIRD], ("es", "en"))


def test_a_correction_inside_chinese(talk):
    document = replace(
        talk, segments=(segment("我想book一个会意。"), segment("好的。", 5))
    ).to_dict()
    document["text"] = document["text"].replace("意", "议")
    first, second = imported(document).utterances
    assert (first.text.replace(" ", ""), second.extra) == ("我想book一个会议。", MARK)


@settings(max_examples=150, deadline=None)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=5), st.data())
def test_substitutions_in_the_top_level_text_reach_their_segments(lengths, data):
    old = [[f"{'abcde'[i] * 5}{j}" for j in range(n)] for i, n in enumerate(lengths)]
    new = [[word + data.draw(st.sampled_from(["", "x"])) for word in words] for words in old]
    copies = [Copies(" ".join(words), " ".join(words)) for words in old]
    expected = list(map(" ".join, new))
    assert [result.text for result in merge(copies, " ".join(expected))] == expected


def test_what_counts_as_corrected(talk):
    document = replace(talk, provenance=Provenance("turbo", {}, "1")).to_dict()
    document["segments"][0]["words"][0]["confidence"] = 1.0  # as a model's is rounded
    document["segments"][1]["words"][0]["confidence"] = 1  # as the page writes a typed word
    assert [row.extra for row in imported(document).utterances] == [MARK, (), MARK]
    assert not any(row.extra for row in imported(document, checked=True).utterances)
    document["provenance"]["options"] = {"task": "align"}
    assert not any(row.extra for row in imported(document).utterances)


def test_a_long_segment_is_cut_at_its_pause(talk):
    words = segment("one " * 50, 0).words + segment("two " * 60, 15.5).words
    document = replace(talk, duration=40, segments=(replace(talk.segments[0], words=words),))
    rows = imported(document.to_dict()).utterances
    assert [(set(row.text.split()), row.speaker) for row in rows] == [
        ({"one"}, "talk/Ana"),
        ({"two"}, "talk/Ana"),
    ]
    assert len(imported(document.to_dict(), cut=False).utterances) == 1


def test_a_long_segment_with_no_word_times_is_left_to_the_model(document, monkeypatch):
    document["segments"].append({"start": 10, "end": 50, "text": "one two three four"})
    document["duration"] = 50
    monkeypatch.setattr(
        "plait.pipeline.rough._recognised",
        lambda *_: segment("one two").words + segment("three four", 30).words,
    )
    write_wav(Path("talk.wav"), silence(50))
    rows = imported(document, model=Loudness()).utterances[3:]
    assert [(row.text, round(row.start)) for row in rows] == [("one two", 10), ("three four", 40)]


def test_a_released_transcript(tmp_path):
    source = ROOT / "tests/released/version-1/transcript.json"
    first = corpus.import_corpus(source, tmp_path).utterances[0]
    assert (first.text, first.tags) == ("Hola, proyectokuna.", ("es", "mixed"))


@pytest.mark.parametrize("link", ["../gone/talk.wav", "C:\\calls\\TALK.wav", "other.mp3", None])
def test_audio_is_found_beside_the_transcript(document, link):
    assert imported(document | {"audio": link}).utterances[0].path == Path("talk.wav")


def test_several_sources_keep_their_ids_apart_and_one_may_fail(cli, document):
    for folder in ("a", "b"):
        write_wav(Path(folder, "talk.wav"), silence(10))
        Path(folder, "talk.json").write_text(json.dumps(document))
    Path("bad.json").write_text('{"segments": ')
    outcome = cli("corpus", "import", "a", "b/talk.json", "bad.json", "-o", "m.tsv")
    assert (outcome.status, "bad.json: not a plait transcript" in outcome.err) == (1, True)
    assert [row.id for row in corpus.read_manifest("m.tsv")][2:4] == ["talk-0003", "talk-2-0001"]


def test_json_that_is_passed_over_for_plain_text_is_named(document, caplog):
    Path("talk.json").write_text(json.dumps(document))
    Path("talk.txt").write_text(FIRST)
    assert texts(corpus.import_corpus(".", "out")) == [FIRST]
    assert "not talk.json" in caplog.text


def pack(talk, method=zipfile.ZIP_STORED, **changes):
    files = {
        "talk/manifest.tsv": render_manifest(as_utterances(talk), Path()),
        "talk/talk.json": json.dumps(talk.to_dict()),
        "talk/talk.wav": Path("talk.wav").read_bytes(),
        "__MACOSX/talk/._talk.json": b"\0",
    }
    with zipfile.ZipFile("talk.zip", "w", method) as packed:
        for name, content in (files | changes).items():
            packed.writestr(name, content)


def test_a_zip_file_is_unpacked_beside_the_manifest_and_replaces_no_audio(talk, caplog):
    pack(talk)
    first = corpus.import_corpus("talk.zip", "out/a.tsv").utterances[0]
    assert (first.text, first.path.parent, caplog.text) == (FIRST, Path("out/audio"), "")
    original = Path("talk.wav").read_bytes()
    write_wav(Path("talk.wav"), silence(11))
    pack(talk, **{"talk/manifest.tsv": "id\ttext\n1\tcorrected here\n"})
    assert corpus.import_corpus("talk.zip", "out/b.tsv").utterances[0].path != first.path
    assert first.path.read_bytes() == original
    assert "manifest.tsv differs" in caplog.text


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"../escaped.wav": b""}, "leads out of it"),
        ({"C:\\escaped.wav": b""}, "leads out of it"),
        ({"talk/zeros": bytes(2_000_000)}, "times its size"),
        ({f"talk/{n}": b"" for n in range(1000)}, "1000 files"),
        ({"talk/talk.wav": b"not audio"}, "not audio"),
        ({"talk/talk.json": b"\xff"}, "not UTF-8"),
    ],
)
def test_a_bad_zip_file_is_refused_and_leaves_nothing(talk, monkeypatch, changes, cause):
    monkeypatch.setattr(archive, "MAX_TEXT_BYTES", 1_000_000)
    pack(talk, zipfile.ZIP_DEFLATED, **changes)
    with pytest.raises(FileError, match=f"talk.zip: .*{cause}"):
        corpus.import_corpus("talk.zip", "out/m.tsv")
    assert {path.name for path in Path().rglob("*.*")} == {"talk.wav", "talk.zip"}


def test_a_zip_file_links_to_no_audio_outside_it(talk):
    document = talk.to_dict() | {"audio": str(Path("talk.wav").absolute())}
    with zipfile.ZipFile("talk.zip", "w") as packed:
        packed.writestr("talk.json", json.dumps(document))
    with pytest.raises(FileError, match="no audio file"):
        corpus.import_corpus("talk.zip", "out")
    Path("talk.zip").write_bytes(Path("talk.zip").read_bytes()[:-30])
    with pytest.raises(FileError, match="not a whole ZIP"):
        corpus.import_corpus("talk.zip", "out")
