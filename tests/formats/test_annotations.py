import csv
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pympi
import pytest
from builders import program, segment, silence, transcript, write_wav
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

import plait
from plait import Segment, Word

CALL = transcript(
    segment('我想book "A&B"', channel=1),
    segment("sure, <ok>", start=0.5, channel=2),
    audio=Path("my call.wav"),
)


def test_textgrid_opens_in_pympi(tmp_path):
    plait.save(CALL, tmp_path / "a.TextGrid")
    grid = pympi.TextGrid(str(tmp_path / "a.TextGrid"))
    intervals = [i for i in grid.get_tier("languages@Channel 1").get_intervals() if i[2]]
    assert intervals == [(w.start, w.end, w.language) for w in CALL.segments[0].words]
    assert grid.xmax == CALL.duration


def test_eaf_opens_in_pympi(tmp_path):
    plait.save(replace(CALL, audio=tmp_path / "my call.wav"), tmp_path / "out" / "a.eaf")
    document = pympi.Eaf(str(tmp_path / "out" / "a.eaf"))
    words = document.get_annotation_data_for_tier("words@Channel 2")
    assert words == [(500, 800, "sure,"), (800, 1100, "<ok>")]
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../my call.wav"
    assert tmp_path.name not in (tmp_path / "out" / "a.eaf").read_text("utf-8")


def word_intervals(edited, tmp_path):
    grid = pympi.TextGrid(str(plait.save(edited, tmp_path / "a.TextGrid")))
    tiers = [tier for tier in grid.get_tiers() if tier.name.startswith("words")]
    return sorted(interval for tier in tiers for interval in tier.get_intervals() if interval[2])


@pytest.mark.parametrize("index", [0, 2])
def test_a_mistyped_end_moves_no_other_word(tmp_path, index):
    first, second = segment("a b c"), segment("d e f", start=0.9)
    words = [replace(w, end=400) if i == index else w for i, w in enumerate(first.words)]
    expected = [(word.start, word.end, word.text) for word in first.words + second.words]
    assert word_intervals(transcript(Segment(tuple(words)), second), tmp_path) == expected


def test_overlapping_segments_keep_their_times(tmp_path):
    both = transcript(segment("a b c d"), segment("e f g", start=0.3), segment("h", start=2))
    assert word_intervals(both, tmp_path) == sorted((w.start, w.end, w.text) for w in both.words)


def test_a_word_out_of_order_is_named():
    with pytest.raises(plait.FileError, match=r"'b' starts at 0\.3 s, before 'c'"):
        plait.render(transcript(Segment(segment("a b c").words[::-1])), "eaf")


def test_sclite_scores_the_ctm(tmp_path):
    plait.save(CALL, tmp_path / "a.ctm")
    stm = "my_call 1 a 0 9 我 想 book a&b\nmy_call 2 b 0 9 sure <ok>\n"
    (tmp_path / "a.stm").write_text(stm.replace("a 0 9 ", "a 0 9 <x> "), encoding="utf-8")
    command = [program("sctk"), "sclite", "-r", "a.stm", "stm", "-h", "a.ctm", "ctm"]
    report = subprocess.check_output([*command, "-o", "rsum", "stdout"], cwd=tmp_path, text=True)
    [total] = [line.replace("|", " ").split() for line in report.splitlines() if "| Sum" in line]
    assert total[2:7] == ["6", "6", "0", "0", "0"]


def test_tsv_holds_no_formula():
    words = tuple(replace(segment("a").words[0], text=text) for text in ["=1+1", '"quoted', "ok"])
    table = plait.render(transcript(Segment(words)), "tsv").splitlines()
    assert [row["text"] for row in csv.DictReader(table, delimiter="\t")] == [
        "'=1+1",
        '"quoted',
        "ok",
    ]


@pytest.mark.parametrize("kind", ["json", "vtt", "tsv", "TextGrid", "elan", "html", "md"])
def test_empty_transcript_keeps_its_header(kind):
    assert plait.render(plait.Transcript(0, ()), kind).strip()


@st.composite
def edited_transcripts(draw):
    """Words that overlap, have no length or end far too late, as after editing by hand."""
    segments = []
    for _ in range(draw(st.integers(1, 5))):
        starts = sorted(draw(st.lists(st.integers(0, 8), min_size=1, max_size=4)))
        lengths = st.sampled_from([0, 0.0004, 0.5, 1, 30])
        words = tuple(Word('a "<b>"', s / 2, s / 2 + draw(lengths), "en", 1) for s in starts)
        speaker = draw(st.sampled_from([None, 'A "&" B', "李@明"]))
        segments.append(Segment(words, None, speaker, draw(st.sampled_from([None, "so"]))))
    return transcript(*segments)


@given(edited_transcripts())
def test_elan_tiers_keep_the_constraints_of_their_types(tmp_path_factory, edited):
    document = pympi.Eaf(str(plait.save(edited, tmp_path_factory.getbasetemp() / "tiers.eaf")))
    constraints = {"words": "Included_In", "segments": None}
    parents = {"words": "segments", "languages": "words", "translation": "segments"}
    word_count = 0
    for name, (aligned, referring, tier, _) in document.tiers.items():
        kind = tier["LINGUISTIC_TYPE_REF"]
        constraint = document.linguistic_types[kind].get("CONSTRAINTS")
        assert constraint == constraints.get(kind, "Symbolic_Association")
        assert tier.get("PARTICIPANT", "") == name.partition("@")[2]
        if kind != "segments":
            assert constraint in document.constraints
            assert tier["PARENT_REF"] == name.replace(kind, parents[kind], 1)
        if constraint == "Symbolic_Association":
            targets = [target for target, *_ in referring.values()]
            assert not aligned
            assert len(set(targets)) == len(targets)
            assert set(targets) <= document.tiers[tier["PARENT_REF"]][0].keys()
            continue
        intervals = document.get_annotation_data_for_tier(name)
        assert all(start < end for start, end, _ in intervals)
        assert all(before[1] <= after[0] for before, after in pairwise(intervals))
        if kind == "words":
            word_count += len(intervals)
            outer = document.get_annotation_data_for_tier(tier["PARENT_REF"])
            assert all(any(a <= s and e <= b for a, b, _ in outer) for s, e, _ in intervals)
    assert word_count == len(edited.words)


@given(edited_transcripts())
def test_a_textgrid_is_as_praatio_writes_it(tmp_path_factory, edited):
    path = plait.save(edited, tmp_path_factory.getbasetemp() / "ours.TextGrid")
    theirs = path.with_stem("theirs")
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    grid.save(str(theirs), "long_textgrid", includeBlankSpaces=True)
    assert path.read_text("utf-8") == theirs.read_text("utf-8")


@pytest.mark.parametrize("name", ["talk.eaf", "talk.TextGrid"])
def test_corpus_import_reads_the_tiers(tmp_path, name):
    audio = write_wav(tmp_path / "talk.wav", silence(6))
    first, second = segment("hola my friend", languages=("es", "en")), segment("see you", start=3)
    talk = transcript(replace(first, speaker="Ana"), replace(second, speaker="Bo Li"), audio=audio)
    imported = plait.corpus.import_corpus(
        plait.save(talk, tmp_path / name),
        tmp_path / "all.tsv",
        tier=["segments*"],
        language_tier=["languages*"],
    )
    assert [(u.speaker, u.text, u.tags) for u in imported.utterances] == [
        ("Ana", "hola my friend", ("es", "en", "en")),
        ("Bo Li", "see you", ("en", "en")),
    ]
