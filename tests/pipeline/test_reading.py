"""Reading transcripts back, from plait's files and other programs', with their corrections."""

import json
from dataclasses import replace
from pathlib import Path

import pympi
import pysubs2
import pytest
from builders import segment, silence, transcript, write_wav
from praatio import textgrid

import plait
from plait import FileError, Word, corpus
from plait.formats import readers
from plait.pipeline.realignment import corrected_words
from plait.pipeline.utterances import is_by_model
from plait.types.transcript import Provenance

FIRST, SECOND = "Quiero the read one.", "我想book一个meeting。"
FIXED = "Quiero the pequeño one."
TIERS = ["eaf", "TextGrid"]


@pytest.fixture
def talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = replace(segment(FIRST, 1, languages=("es", "en")), speaker="Ana", translation="I <3 it")
    second = replace(segment(SECOND, 2), speaker='Li "M" & co')
    return replace(transcript(first, second), translated_to="en")


def facts(loaded):
    return [
        (s.speaker, s.channel, s.translation, [replace(w, confidence=0) for w in s.words])
        for s in loaded.segments
    ]


def lines(loaded):
    return [(s.voice, s.text) for s in loaded.segments]


def edited(talk, kind, *changes, **settings):
    path = plait.save(talk, f"talk.{kind}")
    text = path.read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    path.write_text(text, "utf-8")
    return plait.load(path, **settings)


def loaded(name, text, **settings):
    Path(name).write_text(text, "utf-8")
    return plait.load(name, **settings)


def grid(**tiers):
    document = textgrid.Textgrid()
    for name, entries in tiers.items():
        document.addTier(textgrid.IntervalTier(name, entries, 0, 10))
    document.save("a.TextGrid", "short_textgrid", includeBlankSpaces=True)
    return "a.TextGrid"


@pytest.mark.parametrize("kind", TIERS)
def test_tiers_come_back_whole(talk, caplog, kind):
    thai = corrected_words([], "ผมชอบกินข้าว นะ", 5, 6, ["th"])
    others = (plait.Segment(tuple(thai), 2), segment("one two three", 7), segment("four", 7.1))
    talk = replace(talk, segments=(*talk.segments, *others))
    assert (facts(edited(talk, kind)), caplog.text) == (facts(talk), "")


@pytest.mark.parametrize("kind", TIERS)
def test_a_corrected_segment_tier_wins_and_the_other_reading_is_named(talk, caplog, kind):
    words = edited(talk, kind, (FIRST, FIXED)).segments[0].words
    assert words[2] == Word("pequeño", 1.6, 1.9, "es", 1)
    assert [word.confidence < 1 for word in words] == [True, True, False, True]
    assert "1.0 s (without 'read')" in caplog.text


@pytest.mark.parametrize(("kind", "form"), [("eaf", ">{}<"), ("TextGrid", '"{}"')])
def test_a_corrected_word_tier_is_never_lost_in_silence(talk, caplog, kind, form):
    def first(new, **settings):
        caplog.clear()
        changes = [(form.format("read"), form.format(new))]
        changes += [(talk.checksum, "")] * (kind == "eaf")  # as in another program's file
        return edited(talk, kind, *changes, **settings).segments[0]

    assert first("red").text == FIRST
    assert "(without 'red'); took the text, and --corrected-in words" in caplog.text
    assert first("read,").text == FIRST
    assert "'read,'" in caplog.text
    assert first("红", corrected_in="words").words[2] == Word("红", 1.6, 1.9, "zh", 1)
    assert not caplog.text
    # plait writes no word with a space, and no language without a word.
    assert first("big red").text == "Quiero the big red one."
    assert first("").text == "Quiero the one."


def test_the_checksum_shows_that_elans_word_tier_was_corrected(talk, caplog):
    words = edited(talk, "eaf", (">read<", ">red<")).words
    assert (words[2], caplog.text) == (Word("red", 1.6, 1.9, "en", 1), "")


def test_the_checksum_shows_that_a_phrase_was_replaced_in_both_texts_of_a_json(talk, caplog):
    talk = replace(talk, provenance=Provenance("turbo", {}, "1"))
    assert edited(talk, "json", *[(FIRST, FIXED)] * 2).segments[0].text == FIXED
    assert not caplog.text
    assert edited(talk, "json", ('"read"', '"pequeño"')).segments[0].text == FIXED


def test_the_checksum_shows_that_only_the_top_level_text_was_corrected(talk, caplog):
    talk = replace(talk, provenance=Provenance("turbo", {}, "1"))
    assert edited(talk, "json", (FIRST, FIXED)).segments[0].text == FIXED
    assert not caplog.text


def test_words_whose_segment_was_emptied_are_kept_unless_told(talk, caplog):
    assert lines(edited(talk, "TextGrid", (FIRST, ""))) == lines(talk)
    assert "lie in no segment" in caplog.text
    assert edited(talk, "TextGrid", (FIRST, ""), corrected_in="segments").text == SECOND


def test_the_first_layout_of_elan_files_with_independent_tiers(talk):
    document = pympi.Eaf()
    tiers = {
        "segments@Channel 2": [(0, 900, "Hola there.")],
        "words@Channel 2": [(0, 400, "Hola"), (500, 900, "there.")],
        "languages@Channel 2": [(0, 400, "Spanish"), (500, 900, "en")],
    }
    for name, entries in tiers.items():
        document.add_tier(name)
        for entry in entries:
            document.add_annotation(name, *entry)
    document.to_file("a.eaf")
    words = [Word("Hola", 0, 0.4, "es", 0), Word("there.", 0.5, 0.9, "en", 0)]
    assert facts(plait.load("a.eaf")) == [(None, 2, None, words)]


def test_a_field_linguists_elan_file(talk, caplog):
    document = pympi.Eaf()
    document.add_linked_file(str(write_wav(Path("x.wav"), silence(9))), time_origin=1000)
    document.add_linguistic_type("same", "Symbolic_Association", False)
    document.add_tier("ref@A", part="Rosa")
    document.add_annotation("ref@A", 1000, 3000, "001")
    values = {"tx": "alli día", "ft": "good day", "lang": "qu+es", "nt": "unsure"}
    for name, value in values.items():
        language = "eng" if name == "ft" else None
        document.add_language("eng")
        document.add_tier(f"{name}@A", "same", "ref@A", part="Rosa", language=language)
        document.add_ref_annotation(f"{name}@A", "ref@A", 2000, value)
    document.to_file("a.eaf")
    result = plait.load("a.eaf")
    [spoken] = result.segments
    assert (spoken.speaker, spoken.text, spoken.translation) == ("Rosa", "alli día", "good day")
    assert (spoken.start, spoken.end, result.translated_to, result.audio.name) == (
        2,
        4,
        "en",
        "x.wav",
    )
    assert set(result.languages) <= {"qu", "es"}
    assert "did not read the tiers 'ref@A', 'nt@A'" in caplog.text


def test_praat_tiers_are_speakers_if_they_take_turns(talk):
    path = grid(Ana=[(0, 2, "hola amigo")], Bob=[(1.8, 4, "hello there")])
    result = plait.load(path, languages="es,en")
    assert lines(result) == [("Ana", "hola amigo"), ("Bob", "hello there")]
    assert ([w.language for w in result.words], result.duration) == (["es", "es", "en", "en"], 10)
    path = grid(Quechua=[(0, 2, "alli puncha")], English=[(0, 2, "good day")])
    with pytest.raises(FileError, match=r"a.TextGrid: say with --tier .*'Quechua', 'English'"):
        plait.load(path)
    assert plait.load(path, tier="quechua").text == "alli puncha"


def test_an_aligners_word_tiers_are_cut_into_sentences(talk, caplog):
    words = [(0, 0.3, "good"), (0.3, 0.6, "day"), (0.6, 2, "<eps>"), (2, 2.5, "yes")]
    result = plait.load(grid(**{"Ana - words": words, "Ana - phones": [(0, 0.1, "G")]}))
    assert lines(result) == [("Ana", "good day"), ("Ana", "yes")]
    assert "add them as in -l es,en" in caplog.text
    caplog.clear()
    path = grid(utterances=[(0, 1, "Good day!")], words=words[:2])
    assert (plait.load(path, languages="en").words[1].text, caplog.text) == ("day!", "")


def test_subtitles_do_not_pass_a_models_words_off_as_a_persons(talk):
    plait.save(loaded("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello there\n"), "a.json")
    read = plait.load("a.json")
    assert is_by_model(read.segments[0], read)


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_subtitles_come_back_with_their_speakers_and_text(talk, kind):
    texts = ["a <b> --> {\\an8} c &amp; <unk>", "Windows هو نظام تشغيل", "می\u200cروم"]
    others = [segment(text, 6 + 3 * n, channel=2) for n, text in enumerate(texts)]
    talk = transcript(*(replace(s, translation=None) for s in talk.segments), *others)
    assert lines(edited(talk, kind)) == lines(talk)


def test_another_programs_subtitles(talk):
    subtitles = pysubs2.SSAFile()
    for n, text in enumerate([r"Ana: {\i1}Hola{\i0},\Nmy friend", r"Li: 我想\N开会", "好"]):
        subtitles.append(pysubs2.SSAEvent(2000 * n, 2000 * n + 1500, text=text))
    subtitles.save("a.SRT", format_="srt")
    result = plait.load("a.SRT", languages="es,en,zh")
    assert lines(result) == [("Ana", "Hola, my friend"), ("Li", "我想开会"), ("Li", "好")]
    assert [(s.start, s.end) for s in result.segments] == [(0, 1.5), (2, 3.5), (4, 5.5)]
    assert [word.language for word in result.words[:4]] == ["es", "en", "en", "zh"]


@pytest.mark.parametrize("text", ["[Music] Hello", "[DOOR SLAMS] Hello", "Note: hello", "10: 30"])
def test_what_is_no_speaker_stays_in_the_text(talk, text):
    assert lines(loaded("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n")) == [(None, text)]


def test_voices_and_languages_in_a_cue(talk):
    cue = "<v.loud Ana><lang hi>kal</lang> <c.x>office</c></v>\n<v Bo><00:01.500>ok &amp; so"
    text = f"WEBVTT\n\nNOTE hi\n \nid\n00:01.000 --> 00:03.000 line:0\n{cue}\n"
    result = loaded("a.txt", text, languages="en")
    assert lines(result) == [("Ana", "kal office"), ("Bo", "ok & so")]
    assert [word.language for word in result.words[:2]] == ["hi", "en"]
    assert result.segments[0].end == result.segments[1].start


def test_a_segments_text_is_corrected_in_json_and_stays_a_persons(talk, caplog):
    talk = replace(talk, provenance=Provenance("turbo", {}, "1"))
    talk = replace(talk, audio=write_wav(Path("talk.wav"), silence(6)))
    result = edited(talk, "json", (f'"{FIRST}"', f'"{FIXED}"'))
    old = talk.words
    assert result.words == (*old[:2], Word("pequeño", 1.6, 1.9, "es", 1), *old[3:])
    assert (result.segments[0].translation, caplog.text) == ("I <3 it", "")
    rows = corpus.import_corpus(plait.save(result, "again.json"), "out").utterances
    assert [bool(row.extra) for row in rows] == [False, True]


def test_two_corrected_copies_are_not_undone_by_the_top_level_text(talk, caplog):
    result = edited(talk, "json", (f'"{FIRST}"', f'"{FIXED}"'), ('"read"', '"pequeño"'))
    assert (result.segments[0].text, "(without 'read')" in caplog.text) == (FIXED, True)
    assert edited(talk, "json", (FIRST, FIXED), corrected_in="text").segments[0].text == FIXED


def test_conflicting_corrections_name_the_one_that_is_left_out(talk, caplog):
    result = edited(talk, "json", (f'"{FIRST}"', f'"{FIXED}"'), ('"read"', '"red"'))
    assert (result.words[2].text, result.words[2].confidence) == ("red", 1)
    assert "(without 'pequeño')" in caplog.text


def test_segments_are_added_and_emptied_in_json(talk):
    document = talk.to_dict()
    document["segments"][1]["text"] = ""
    document["segments"].append({"start": 9, "end": 9.8, "text": "Muchas gracias."})
    result = loaded("a.json", json.dumps(document))
    assert (result.text, result.duration) == (f"{FIRST} Muchas gracias.", 9.8)
    assert result.words[-1] == Word("gracias.", 9.373, 9.8, "es", 1)


def test_a_partial_file_stays_partial(talk):
    assert plait.load(plait.save(replace(talk, partial=True), "a.srt")).partial


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "document type declaration"),
        ("a.eaf", "<ANNOTATION_DOCUMENT><TIER>", "not an ELAN file"),
        ("a.xml", "<tt/>", "not an ELAN file"),
        ("a.TextGrid", 'File type = "ooTextFile"\n"TextGrid" 0 1 1', "cut short"),
        ("a.srt", "1\n00:00:02,000 --> 00:00:01,000\nx\n", "ends before it starts"),
        ("a.srt", "00:00:01,000 --> 00:00:02,000\nx\n\n00:00:03,000 -> 00:00:04,000\ny", "times"),
        ("a.srt", "hello", "SRT"),
        ("a.srt", "", "is empty"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nx\0\n", "NUL"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nx\n\nlost\n", "line 6"),
        ("a.txt", "hello", "plait align"),
        ("a.json", "x" * 1001, "1,000 characters"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(cli, monkeypatch, name, text, cause):
    monkeypatch.setattr(readers, "MAX_CHARACTERS", 1000)
    Path(name).write_text(text)
    result = cli("convert", name)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert result.err.startswith(f"plait: {name}: ")
    assert cause in result.err
