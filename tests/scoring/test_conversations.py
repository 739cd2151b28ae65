"""Scoring, evaluating and describing whole recordings, from each kind of file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import RATE, Loudness, segment, transcript, write_wav

import plait
from plait.batch.result import Result
from plait.evaluation import api as evaluation
from plait.pipeline.speakers import with_speakers

# Ana's second turn is given to the second speaker: 2 of 8 seconds, and 2 of 11 tokens twice over.
TURNS = [
    (0, 4, "Ana", "我想 book 一个 meeting"),
    (5, 7, "Ben", "sounds good 啊"),
    (8, 10, "Ana", "好的"),
]
HEARD = ["Speaker 1", "Speaker 2", "Speaker 2"]
DER, CPMER = 2 / 8, 4 / 11


def spoken(speakers, audio="my talk.wav"):
    def timed(start, end, _, text):
        return segment(text, start, (end - start) / len(segment(text).words))

    segments = (replace(timed(*t), speaker=name) for t, name in zip(TURNS, speakers, strict=True))
    return transcript(*segments, audio=Path(audio))


def write(name, speakers):
    turns = [
        (start, end, s, text) for (start, end, _, text), s in zip(TURNS, speakers, strict=True)
    ]
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".rttm":
        lines = [f"SPEAKER my_talk 1 {a} {b - a} <NA> <NA> {s} <NA> <NA>" for a, b, s, _ in turns]
    elif path.suffix == ".tsv":
        rows = (f"{path.stem}{a}\tmy talk.wav\t{a}\t{b}\t{s}\t{text}" for a, b, s, text in turns)
        lines = ["id\tpath\tstart\tend\tspeaker\ttext", *reversed(list(rows))]
    elif "seglst" in name:
        keys = "start_time", "end_time", "speaker", "words"
        segments = [dict(zip(keys, map(str, t), strict=True), session_id="my talk") for t in turns]
        lines = [json.dumps(segments)]
    else:
        return plait.save(spoken(speakers), path)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def reference(name):
    return write(name, [turn[2] for turn in TURNS])


SUFFIXES = [".rttm", ".tsv", ".seglst.json", ".json"]


@pytest.mark.parametrize("theirs", SUFFIXES)
@pytest.mark.parametrize("ours", SUFFIXES)
def test_every_kind_of_file_gives_the_same_score(cli, ours, theirs):
    result = cli("score", reference(f"r{ours}"), write(f"h{theirs}", HEARD), "--collar=0", "--json")
    scores, has_words = json.loads(result.out), ".rttm" not in (ours, theirs)
    assert (result.status, result.err) == (0, "")
    assert scores["der"] == scores["diarization"]["confusion"] == pytest.approx(DER)
    assert (scores["cpmer"], scores["mer"]) == ((CPMER, 0) if has_words else (None, None))
    [recording] = scores["diarization"]["recordings"].values()
    assert recording["mapping"] == {"Ana": "Speaker 1", "Ben": "Speaker 2"}


def test_the_report_names_the_measures_and_keeps_names_as_text(cli):
    sides = reference("<i>[b].json"), write("h.json", HEARD)
    lines = [line.split() for line in cli("score", *sides, "--html=r.html").out.splitlines()]
    assert ["DER", "23.1%", "of", "6.5", "s;", "collar", "±0.25", "s"] in lines
    assert ["<i>[b]", "2", "2", "23.1%", "0.0%", "0.0%", "23.1%", "36.4%"] in lines
    assert "<td>&lt;i&gt;[b]<td>2<td>2<td>23.1%" in Path("r.html").read_text("utf-8")


def test_a_folder_is_read_from_its_richest_files(cli, caplog):
    write("out/my talk.json", HEARD)
    reference("out/my talk.rttm")
    reference("out/my talk.seglst.json")
    plait.save(spoken(HEARD, "extra.wav"), "out/extra.json")
    Path("out/scores.json").write_text('{"mer": 0.1}')
    with reference("r.tsv").open("a", encoding="utf-8") as file:
        file.write("\nx\tlost.wav\t0\t8\tCy\thello")
    report = plait.score("r.tsv", "out", collar=0)
    assert (report.der, report.cpmer, report.missing) == (pytest.approx(10 / 16), 5 / 12, ("lost",))
    assert caplog.messages == [
        f"{Path('out/scores.json')}: is no transcript; left out",
        "out lacks lost; counted as deleted",
        "r.tsv lacks extra; not scored",
    ]


def test_recordings_of_one_name_are_told_apart_by_their_audio(cli):
    Path("r.tsv").write_text("id\tpath\ttext\n1\ta/clip.wav\tone\n2\tb/clip.wav\ttwo\n")
    Path("out").mkdir()
    for name, folder, text in (("clip", "b", "two"), ("clip-2", "a", "one")):
        plait.save(transcript(segment(text), audio=Path(folder, "clip.wav")), f"out/{name}.json")
    assert plait.score("r.tsv", "out").mer == 0


def test_transcripts_of_a_manifests_rows_are_paired_with_the_rows(cli):
    Path("out").mkdir()
    for start, _, _, text in TURNS:
        plait.save(transcript(segment(text), audio=Path("my talk.wav")), f"out/r{start}.json")
    report = plait.score(reference("r.tsv"), "out")
    assert (report.mer, report.utterances, report.speakers) == (0, 3, None)


def test_tables_that_share_ids_are_paired_by_them_unless_asked(cli):
    sides = reference("r.tsv"), write("h/r.tsv", HEARD)
    assert "der" not in plait.score(*sides).to_dict()
    assert plait.score(*sides, speakers=True).cpmer == CPMER


def test_two_systems_are_compared_by_der_and_cpmer(cli):
    sides = reference("r.tsv"), reference("new.json")
    differences = plait.score(*sides, against=write("old.json", HEARD), collar=0).differences
    assert (differences["der"].value, differences["cpmer"].value) == pytest.approx((-DER, -CPMER))


def test_cpmer_follows_the_scoring_settings(cli):
    for name, words in (("r.json", "I have 15"), ("h.json", "i have fifteen.")):
        Path(name).write_text(json.dumps([{"session_id": 1, "speaker": 0, "words": words}]))
    reports = (plait.score("r.json", "h.json", languages="en", normalize=n) for n in (False, True))
    assert [(report.cpmer, report.der) for report in reports] == [(1 / 3, None), (0, None)]


def test_rttm_as_other_tools_write_it(cli):
    lines = [
        ";; a comment",
        "SPKR-INFO a/My_Talk.wav 1 <NA> <NA> <NA> unknown Ana <NA> <NA>",
        "SPEAKER\ta/My_Talk.wav\t1\t0,0\t4,0\t<NA>\t<NA>\tSpeaker 1\t<NA>\t<NA>",
        "",
        "\ufeffspeaker a/My_Talk.wav 1 5 2 <NA> <NA> 2",
        "SPEAKER a/My_Talk.wav 1 8 2 <NA> <NA> Speaker 1 0.9 <NA>",
        "SPEAKER other 1 8 2 <NA> <NA> 1 <NA>",
    ]
    Path("h.txt").write_text("\r\n".join(lines), encoding="utf-16")
    assert plait.score(reference("r.tsv"), "h.txt", collar=0).der == 0


def test_silence_misses_all_speech(cli):
    Path("h.rttm").touch()
    for silent in ("h.rttm", plait.save(transcript(), "h.json")):
        assert plait.score(reference("r.rttm"), silent).to_dict()["diarization"]["missed"] == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("h.rttm", "SPEAKER a 1 0 -2 <NA> <NA> x", "line 1: '-2' is not a time"),
        ("h.rttm", "\nSPEAKER a 1 0 2", "line 2: should be `SPEAKER recording"),
        ("h.rttm", "SPEAKER a 1 0 2 <NA> <NA> <NA> <NA> <NA>", "line 1: names no speaker"),
        ("h.json", '[{"session_id": "a"}]', "not SegLST (segment 1: words: Field required)"),
        ("h.json", '[{"session_id": "a", "words": "", "start_time": 2, "end_time": 1}]', "ends"),
        ("h.json", '[{"session_id": "a", "wo', "not SegLST (Invalid JSON"),
        ("h.json", "", "not a plait transcript"),
        ("h.json", '{"text": "hello"}', "not a plait transcript"),
        ("h.json", '[{"session_id": "my talk", "words": "hello"}]', "has nothing to compare"),
    ],
)
def test_bad_files_get_one_line(cli, name, content, message):
    Path(name).write_text(content)
    result = cli("score", reference("r.rttm"), name)
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith(f"plait: {name}: ")
    assert message in " ".join(result.err.split())


def test_too_many_speakers_are_refused(cli):
    Path("h.rttm").write_text("".join(f"SPEAKER my_talk 1 0 1 - - s{n}\n" for n in range(201)))
    with pytest.raises(plait.PlaitError, match="my_talk: has 201 speakers"):
        plait.score(reference("r.rttm"), "h.rttm")


@pytest.fixture
def transcribed(cli, monkeypatch):
    """Lists what `evaluate` asks to have transcribed, and answers with `HEARD`."""
    asked = []

    def results_of(recordings, transcriber):
        for recording in recordings:
            if recording.id == "stop" and not Path("go").exists():
                raise KeyboardInterrupt
            asked.append(recording)
            yield Result(recording.id, spoken(HEARD))

    for name in ("my talk.wav", "stop.wav"):
        write_wav(Path(name), np.zeros(RATE))
    monkeypatch.setattr(evaluation, "results_of", results_of)
    return asked


def evaluate(manifest, **settings):
    return plait.evaluate(manifest, model=Loudness(), speakers="auto", collar=0, **settings)


def test_evaluate_hears_each_recording_whole_and_saves_what_scores_the_same(transcribed):
    result = evaluate(reference("r.tsv"), output="h.tsv")
    assert [(row.path.name, row.is_stretch) for row in transcribed] == [("my talk.wav", False)]
    # The second speaker's turn runs through a pause of a second, as it does in plait's RTTM.
    assert (result.der, result.cpmer, result.mer) == (pytest.approx(DER + 1 / 8), CPMER, 0)
    assert result.der == plait.score("r.tsv", plait.save(spoken(HEARD), "h.rttm"), collar=0).der
    rescored = plait.score("r.tsv", "h.tsv", collar=0).to_dict()
    assert rescored | {"engine": "loudness"} == result.to_dict()


@pytest.mark.parametrize(("rttm", "settings"), [("r.rttm", {}), ("x/y.rttm", {"rttm": "x"})])
def test_evaluate_takes_turns_from_rttm_and_leaves_out_what_has_no_text(
    transcribed, rttm, settings
):
    Path("r.tsv").write_text("id\tpath\ttext\n1\tmy talk.wav\t\n2\tstop.wav\tsounds good\n")
    with reference(rttm).open("a") as file:
        file.write("\nSPEAKER 2 1 0 4 <NA> <NA> Cy")
    result = evaluate("r.tsv", **settings)
    assert (result.der, result.cpmer, result.total.errors) == (pytest.approx(8 / 12), None, 9)


def test_evaluate_resumes_with_the_speakers(transcribed):
    with reference("r.tsv").open("a", encoding="utf-8") as file:
        file.write("\nx\tstop.wav\t0\t4\tCy\thello")
    with pytest.raises(KeyboardInterrupt):
        evaluate("r.tsv")
    Path("go").touch()
    result = evaluate("r.tsv", resume=True)
    assert [row.id for row in transcribed] == ["my talk", "stop"]
    assert result == evaluate("r.tsv")


def test_evaluate_says_when_speakers_cannot_be_scored(transcribed, monkeypatch, caplog):
    Path("r.tsv").write_text("path\nmy talk.wav\n")
    with pytest.raises(plait.FileError, match="has no speakers to score"):
        evaluate("r.tsv")
    with pytest.raises(plait.UsageError, match="--rttm needs --speakers"):
        plait.evaluate("r.tsv", model=Loudness(), rttm="r.rttm")
    assert not transcribed
    Path("r.tsv").write_text("path\ttext\nmy talk.wav\thello\n")
    assert (evaluate("r.tsv").der, "has no speakers to score" in caplog.text) == (None, True)

    failed = Result("", with_speakers(spoken([None] * 3), None))
    monkeypatch.setattr(evaluation, "results_of", lambda *_: [failed])
    with pytest.raises(plait.ModelError, match=r"my talk\.wav: cannot tell the speakers apart"):
        evaluate(reference("r.tsv"))


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_statistics_give_each_speakers_languages_and_switches(transcribed, cli, suffix):
    path = reference(f"r{suffix}")
    speakers = json.loads(cli("corpus", "stats", path, "-l", "zh,en", "--json").out)["by_speaker"]
    assert list(speakers) == ["Ana", "Ben"]
    assert speakers["Ana"] == {
        "utterances": 2,
        "hours": pytest.approx(6 / 3600),
        "tokens": 8,
        "languages": {"zh": {"tokens": 6, "share": 0.75}, "en": {"tokens": 2, "share": 0.25}},
        "switches": 3,
        "switches_between_utterances": 1,
        "switches_per_100_tokens": 50,
        "switches_per_minute": pytest.approx(40),
    }
    lines = [" ".join(line.split()) for line in cli("corpus", "stats", path).out.splitlines()]
    assert "Ben 3 en 67%, zh 33% 1 33.3 30.0" in lines


def test_statistics_keep_the_speakers_of_several_transcripts_apart(cli):
    write("out/a.json", HEARD)
    write("out/b.json", HEARD)
    names = sorted(plait.corpus.stats("out").by_speaker)
    assert names == ["a/Speaker 1", "a/Speaker 2", "b/Speaker 1", "b/Speaker 2"]
