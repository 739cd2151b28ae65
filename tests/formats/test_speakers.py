import csv
import subprocess
from dataclasses import replace
from pathlib import Path

import pysubs2
import pytest
import webvtt
from builders import program, segment, transcript

import plait
from plait.formats import Format

NAMES = ["Bo Li", "Bo_Li", '=<b>"A" & B</b>;']
TALK = transcript(
    replace(segment("one two three four"), speaker=NAMES[0]),
    replace(segment("five", start=0.5), speaker=NAMES[1]),
    replace(segment("six seven", start=4), speaker=NAMES[2]),
    audio=Path("my talk.wav"),
)


@pytest.mark.parametrize("kind", [kind for kind in Format if not kind.is_binary])
def test_a_name_reaches_every_format(kind):
    named = transcript(replace(segment("hello", channel=2), speaker="Amélie"))
    assert "Amélie" in plait.render(named, kind)


def test_vtt_has_voice_spans():
    captions = webvtt.from_string(plait.render(TALK, "vtt"))
    assert [(c.voice, c.text) for c in captions] == [(s.speaker, s.text) for s in TALK.segments]


def test_srt_names_each_change_of_speaker():
    turns = (replace(segment("hi", start=3 * i), speaker=name) for i, name in enumerate("AABA"))
    cues = pysubs2.SSAFile.from_string(plait.render(transcript(*turns), "srt"))
    assert [cue.plaintext for cue in cues] == ["[A] hi", "hi", "[B] hi", "[A] hi"]


def test_tsv_gains_a_column_only_with_speakers():
    rows = csv.DictReader(plait.render(TALK, "tsv").splitlines(), delimiter="\t")
    assert list(dict.fromkeys(row["speaker"] for row in rows)) == [*NAMES[:2], f"'{NAMES[2]}"]
    assert "speaker" not in plait.render(transcript(segment("a", channel=1)), "tsv")


def test_meeteval_reads_the_rttm(tmp_path):
    meeteval = pytest.importorskip("meeteval")
    turns = meeteval.io.load(plait.save(TALK, tmp_path / "a.rttm")).to_seglst()
    assert [(float(t["start_time"]), float(t["end_time"])) for t in turns] == [
        (spoken.start, spoken.end) for spoken in TALK.segments
    ]
    assert len({turn["speaker"] for turn in turns}) == 3
    assert {turn["session_id"] for turn in turns} == {"my_talk"}


def test_a_turn_in_the_rttm_runs_through_short_pauses():
    starts = zip((0, 1, 4, 5, 6), "AAABA", strict=True)
    talk = transcript(*(replace(segment("hi", start=at), speaker=name) for at, name in starts))
    lines = [line.split() for line in plait.render(talk, "rttm").splitlines()]
    assert [(float(line[3]), float(line[4]), line[7]) for line in lines] == [
        (0, 1.3, "A"),
        (4, 0.3, "A"),
        (5, 0.3, "B"),
        (6, 0.3, "A"),
    ]


@pytest.mark.parametrize("name", ["a.seglst", "a.seglst.json"])
def test_meeteval_reads_the_seglst(tmp_path, name):
    meeteval = pytest.importorskip("meeteval")
    turns = meeteval.io.load(plait.save(TALK, tmp_path / name), parse_float=float)
    assert [(t["speaker"], t["start_time"], t["end_time"], t["words"]) for t in turns] == [
        (s.speaker, s.start, s.end, s.text) for s in TALK.segments
    ]


def test_sclite_scores_a_ctm_with_speakers(tmp_path):
    plait.save(TALK, tmp_path / "a.ctm")
    (tmp_path / "a.stm").write_text("my_talk 1 a 0 9 one two five three four six seven\n")
    command = [program("sctk"), "sclite", "-r", "a.stm", "stm", "-h", "a.ctm", "ctm"]
    report = subprocess.check_output([*command, "-o", "rsum", "stdout"], cwd=tmp_path, text=True)
    [total] = [line.replace("|", " ").split() for line in report.splitlines() if "| Sum" in line]
    assert total[2:7] == ["7", "7", "0", "0", "0"]
