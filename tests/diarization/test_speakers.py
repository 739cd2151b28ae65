"""The stage, on planted timelines and on real voices. The recognizer is a stand-in."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, Loudness, samples_of, segment, silence, transcript, write_wav
from hubs import hub_stand_in

import plait
from plait import NoticeKind
from plait.corpus.manifest import read_manifest
from plait.diarization import embedding, segmentation
from plait.diarization.diarizer import MODEL_VARIABLE
from plait.diarization.timeline import Timeline
from plait.pipeline.speakers import attributed


@pytest.fixture(autouse=True)
def recognizer(monkeypatch):
    loudness = Loudness()
    monkeypatch.setattr("plait.pipeline.transcriber.cached_model", lambda *_: loudness)
    return loudness


@pytest.fixture(scope="module")
def voices(data, speaker_models):
    """Clips of two speakers."""
    rows = read_manifest(data / "en-timit/test.tsv")
    return [[samples_of(row.path) for row in rows[first : first + 3]] for first in (0, 16)]


def joined(*clips):
    return np.concatenate([part for clip in clips for part in (clip, silence(1))])


def timeline(*turns):
    starts, ends, speakers = np.array(turns).T
    return Timeline(starts, ends, np.eye(3)[speakers.astype(int)])


def lines(result):
    return [(spoken.voice, spoken.text) for spoken in result.segments]


def order(result):
    """The speakers' numbers, once for each turn."""
    numbers = [spoken.speaker[-1] for spoken in result.segments]
    return "".join(n for n, before in zip(numbers, ["", *numbers], strict=False) if n != before)


def kinds(result):
    return [notice.kind for notice in result.notices if "speakers" in notice.kind]


def test_a_segment_breaks_where_the_speaker_changes_and_a_short_reply_keeps_its_speaker():
    talk = transcript(segment("so we met, yes, and then we left"))
    result = attributed(talk, {None: timeline((0, 0.9, 2), (0.9, 1.2, 0), (1.2, 2.4, 2))})
    assert lines(result) == [
        ("Speaker 1", "so we met,"),
        ("Speaker 2", "yes,"),
        ("Speaker 1", "and then we left"),
    ]
    assert result.words == talk.words


def test_rough_word_times_do_not_move_a_word_to_the_next_speaker():
    talk = transcript(segment("how are you?"), segment("very well.", start=0.9))
    result = attributed(talk, {None: timeline((0, 0.7, 0), (0.7, 1.5, 1))})
    assert lines(result) == [("Speaker 1", "how are you?"), ("Speaker 2", "very well.")]


def test_a_word_outside_all_speech_goes_to_the_nearest_speaker():
    talk = transcript(segment("one"), segment("two", start=40), segment("three", start=90))
    assert order(attributed(talk, {None: timeline((1, 2, 0), (50, 51, 1))})) == "12"


def test_a_translated_segment_stays_whole():
    talk = transcript(replace(segment("uno dos tres cuatro"), translation="one to four"))
    [whole] = attributed(talk, {None: timeline((0, 0.5, 0), (0.5, 1.2, 1))}).segments
    assert whole == replace(talk.segments[0], speaker="Speaker 1")


def test_names_go_by_first_speech_or_by_label():
    labels = ["Speaker 2", "Speaker 1", "Speaker 3"]
    talk = transcript(*(replace(segment("a", start=i), speaker=s) for i, s in enumerate(labels)))

    def named(names):
        return [spoken.speaker for spoken in plait.name_speakers(talk, names).segments]

    assert named("Asha, 李明") == named(["Asha", "李明"]) == ["Asha", "李明", "Speaker 3"]
    assert named({"Speaker 3": "Speaker 1"}) == ["Speaker 2", "Speaker 1", "Speaker 1"]
    with pytest.raises(plait.UsageError, match="some text"):
        named({"Speaker 1": " "})


def test_channels_are_named_by_their_numbers(cli):
    speech = samples_of(EXAMPLE)[:48000]
    write_wav(Path("call.wav"), np.r_[speech * 0, speech], np.r_[speech, speech * 0])
    result = cli("transcribe", "call.wav", "--channels=separate", "--speaker-names=Agent,Caller")
    assert list(dict.fromkeys(line.split(":")[0] for line in result.out.splitlines())) == [
        "Caller",
        "Agent",
    ]


def test_names_alone_and_live_audio_are_refused(cli):
    result = cli("transcribe", EXAMPLE, "--speaker-names=Asha")
    assert (result.status, result.out) == (2, "")
    assert "--speaker-names needs --speakers" in result.err
    assert cli("live", "--speakers=auto").status == 2
    with pytest.raises(plait.UsageError, match="live audio"):
        plait.Transcriber(speakers=2).live()


def test_silence_and_a_count_of_one_need_no_model(monkeypatch):
    monkeypatch.setenv(MODEL_VARIABLE, "nowhere.onnx")
    quiet = plait.transcribe(silence(3), speakers=2)
    assert (quiet.segments, quiet.notices) == ((), ())
    alone = plait.transcribe(EXAMPLE, speakers=1)
    assert (order(alone), kinds(alone)) == ("1", [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not an ONNX file"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (Path(__file__).parents[1] / "released/version-1/ctc-mel/model.onnx", "filter banks"),
    ],
)
def test_a_broken_model_gives_one_line_and_the_transcript(cli, monkeypatch, content, cause):
    monkeypatch.setenv(MODEL_VARIABLE, "voices.onnx")
    if content is not None:
        content = content.read_bytes() if isinstance(content, Path) else content
        Path("voices.onnx").write_bytes(content)
    result = cli("transcribe", EXAMPLE, "--speakers=auto", "--speaker-names=Asha")
    assert (result.status, result.out) == (1, cli("transcribe", EXAMPLE).out)
    assert " ".join(result.err.split()).count(cause) == result.err.count("voices.onnx") == 1


def test_a_transcript_without_its_recording_gets_a_notice(caplog):
    talk = transcript(segment("hello"))
    result = plait.diarize(talk)
    assert (result.segments, kinds(result)) == (talk.segments, [NoticeKind.SPEAKERS_FAILED])
    assert "the recording is needed" in caplog.text


@pytest.mark.model
def test_two_voices_are_told_apart_before_translation(voices, google):
    (a1, a2, _), (b1, b2, _) = voices
    run = plait.stream(joined(a1, b1, a2, b2), speakers="auto", translate_to="de")
    assert not any(spoken.speaker for spoken in run)
    assert order(result := run.finish()) == "1212"
    assert all(spoken.translation for spoken in result.segments)


@pytest.mark.model
def test_one_voice_stays_one_and_a_count_that_is_too_high_gets_a_notice(voices):
    samples = joined(*voices[0])
    result = plait.transcribe(samples, speakers=3)
    assert (order(result), kinds(result)) == ("1", [NoticeKind.FEWER_SPEAKERS])
    again = plait.diarize(result, audio=samples)
    assert (order(again), kinds(again)) == ("1", [])


@pytest.mark.model
def test_a_change_of_language_is_no_change_of_speaker(data, speaker_models):
    clips = read_manifest(data / "ne-en/test.tsv")[:12]
    assert {clip.text.isascii() for clip in clips} == {True, False}
    samples = joined(*(samples_of(clip.path) for clip in clips[4:]))
    assert order(plait.transcribe(samples, speakers="auto")) == "1"


@pytest.mark.model
def test_resuming_adds_the_speakers_without_recognising_again(cli, voices, recognizer):
    write_wav(Path("talk.wav"), joined(voices[0][0], voices[1][0]))
    command = ["transcribe", "talk.wav", "--speakers=2", "-o", "talk.json", "--resume"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(MODEL_VARIABLE, "nowhere.onnx")
        assert cli(*command).status == 1
    calls = recognizer.calls
    assert cli(*command).status == 0
    assert (order(result := plait.load("talk.json")), kinds(result)) == ("12", [])
    assert recognizer.calls == calls
    assert "already done" in cli(*command).err


@pytest.mark.model
def test_the_default_models_are_downloaded_once_and_need_no_pytorch(voices, tmp_path):
    local = os.environ.get(MODEL_VARIABLE) or embedding.MODEL.fetch()
    files = {embedding.MODEL: Path(local), segmentation.MODEL: segmentation.MODEL.fetch()}
    audio = write_wav(tmp_path / "talk.wav", joined(voices[0][0], voices[1][0]))
    saved = plait.save(plait.transcribe(audio), tmp_path / "talk.json")
    with hub_stand_in(tmp_path) as hub:
        for model, path in files.items():
            hub.repositories[model.repository] = {model.name: path.read_bytes(), "other.onnx": b""}
            assert model.fetch().read_bytes() == path.read_bytes()
        assert hub.downloads == {f"{model.repository}/{model.name}" for model in files}
        environment = os.environ | {MODEL_VARIABLE: "", "HF_HUB_OFFLINE": "1"}
    program = (
        "import sys; sys.modules['torch'] = None; import plait; "
        "print(plait.render(plait.diarize(plait.load(sys.argv[1])), 'json'))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, saved], env=environment)
    assert {s["speaker"] for s in json.loads(output)["segments"]} == {"Speaker 1", "Speaker 2"}
