"""`plait convert` and `plait align`, where they need the audio or other steps."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from builders import EXAMPLE, RATE, samples_of, segment, silence, transcript, write_wav

import plait

TEXT = "Good morning everyone, and thank you for coming."
CUE = f"1\n00:00:01,000 --> 00:00:05,000\n{TEXT}\n"


@pytest.fixture
def speech(cli):
    """The sentence starts two seconds into the second channel."""
    spoken = [*silence(2), *samples_of(EXAMPLE)[: round(3.2 * RATE)]]
    return write_wav(Path("talk.wav"), silence(5.2), spoken)


def test_a_plain_json_is_converted_without_heavy_imports(cli):
    plait.save(transcript(segment("Good morning"), audio=write_wav(Path("a.wav"), [0])), "a.json")
    command = [sys.executable, "-X", "importtime", "-m", "plait", "convert", "a.json"]
    log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    heavy = {"av", "ctranslate2", "onnxruntime", "rapidfuzz", "wordfreq", "plait.text.tagger"}
    assert ("pydantic" in imported, imported & heavy) == (True, set())


def test_new_words_are_aligned_when_there_is_audio(speech, tiny):
    Path("a.srt").write_text(CUE)
    settings = {"languages": "en", "audio": speech, "model": tiny}
    aligned = plait.convert("a.srt", **settings).transcript
    assert (aligned.text, aligned.duration) == (TEXT, 5.2)
    assert aligned.words[0].start == pytest.approx(2.05, abs=0.25)
    assert plait.convert("a.srt", align=False, **settings).transcript.words[0].start == 1


def test_a_missing_model_or_bad_audio_costs_only_the_times(cli):
    Path("a.srt").write_text(CUE)
    result = cli("convert", "a.srt", "-l", "en", "--audio", "a.srt")
    assert (result.status, result.out, "estimated" in result.err) == (1, f"{TEXT}\n", True)


def test_speakers_are_named_without_audio_and_subtitles_take_their_limits(cli):
    plait.save(transcript(segment("Good morning")), "none.json")
    plait.save(transcript(replace(segment("Good morning"), speaker="Speaker 1")), "a.json")
    result = cli("convert", "a.json", "--speaker-names", "Ana", "-f", "vtt", "--line-length", 8)
    assert "<v Ana>Good\nmorning" in result.out
    for options, cause in [("--speaker-names=Ana", "no speakers"), ("--speakers=2", "--audio")]:
        result = cli("convert", "none.json", options)
        assert (result.status, cause in result.err) == (2, True)


def test_speakers_are_found_in_the_recording(cli, speech):
    plait.save(transcript(segment("Good morning"), audio=speech), "a.json")
    result = plait.convert("a.json", speakers=1, speaker_names="Ana")
    assert (result.transcript.segments[0].speaker, result.is_complete) == ("Ana", True)


def test_each_row_of_a_manifest_is_aligned_and_one_may_fail(cli, speech, tiny):
    rows = [f"../a\ttalk.wav\t{TEXT}\tAna\t1.5\t2", "quiet\ttalk.wav\thello\tBo\t0\t1"]
    Path("m.tsv").write_text("\n".join(["id\tpath\ttext\tspeaker\tstart\tchannel", *rows]))
    good, bad = plait.align_many("m.tsv", languages="en", model=tiny, output_dir="out")
    assert (good.written, "no speech" in bad.error) == ((Path("out/..%2Fa.json"),), True)
    [spoken] = plait.load(good.written[0]).segments
    assert (spoken.text, spoken.speaker, spoken.channel) == (TEXT, "Ana", 2)
    assert spoken.start == pytest.approx(2.05, abs=0.25)
    assert [cli("align", name).status for name in ("m.tsv", "talk.wav")] == [2, 2]
    result = cli("align", "m.tsv", "-l", "en", "-m", "tiny")
    ids = [json.loads(line)["id"] for line in result.out.splitlines()]
    assert (result.status, ids) == (1, ["../a", "quiet"])


def test_scripts_are_switched_and_typed_latin_words_find_their_language(cli):
    plait.save(transcript(segment("मुझे कल office जाना है।", languages=("hi", "en"))), "a.json")
    assert cli("convert", "a.json", "-l", "hi-Latn", "-o", "b.json").status == 0
    assert cli("convert", "b.json").out == "Mujhe kal office jaana hai.\n"
    assert cli("convert", "b.json", "-l", "hi-Deva").out == cli("convert", "a.json").out
    document = json.loads(Path("b.json").read_bytes())
    document["segments"][0]["text"] = "Mujhe aaj meeting jaana hai."
    Path("b.json").write_text(json.dumps(document))
    words = plait.load("b.json").words
    assert [word.language for word in words] == ["hi", "hi", "en", "hi", "hi"]
    assert [word.native for word in words[:2]] == ["मुझे", None]
