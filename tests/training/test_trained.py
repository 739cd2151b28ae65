"""One small model is trained on real speech, and then used as any other."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from builders import error_rate, pcm_of, samples_of, silence, without_pytorch, write_wav

import plait
from plait.cli import main
from plait.corpus.manifest import read_manifest, write_manifest

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra")]


@pytest.fixture(scope="module")
def folder(train_extra, kichwa, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "model"
    given = [kichwa / "train.tsv", "--dev", kichwa / "dev.tsv", "-l", "qu,es", "--base", "tiny"]
    # Small, plain batches, so that it is well past CTC's early plateau within the minute.
    quick = ["--epochs=5", "--batch-seconds=5", "--augment=none"]
    with pytest.raises(SystemExit, match="0"):
        main(["train", *map(str, given), *quick, f"--output={output}"])
    return Path(shutil.move(output, output.with_name("moved")))


@pytest.fixture(scope="module")
def model(folder):
    return plait.load_model(folder)


@pytest.fixture(scope="module")
def clips(kichwa):
    return read_manifest(kichwa / "dev.tsv")


def test_it_learns_and_reports(folder):
    report = json.loads((folder / "report.json").read_bytes())
    assert report["curve"][-1]["loss"] < report["curve"][0]["loss"] / 2
    assert report["decoding"]["cer"] < 0.35
    assert report["decoding"]["mer"] < report["decoding"]["greedy_mer"]
    assert (
        report["comparison"]["before"]["qu"]["tokens"]
        == report["comparison"]["after"]["qu"]["tokens"]
    )
    assert [path.name for path in folder.parent.iterdir()] == ["moved"]


def test_it_runs_without_pytorch(folder, kichwa):
    result = json.loads(without_pytorch("evaluate", kichwa / "dev.tsv", "-m", folder, "--json"))
    assert (result["engine"], result["cer"] < 0.35) == ("ctc", True)


def test_it_labels_languages_far_better_than_a_constant_answer(cli, folder, kichwa):
    """On clips that it was trained on, as the held-out ones have only three Spanish words."""
    switching = [row for row in read_manifest(kichwa / "train.tsv") if "es" in row.tags]
    write_manifest(Path("t.tsv"), switching[:20])
    score = json.loads(cli("evaluate", "t.tsv", "-m", folder, "--json").out)
    constant = max(counts["tokens"] for counts in score["languages"].values()) / score["tokens"]
    assert constant < 0.6 < 0.88 < score["language_accuracy"]


def test_a_long_recording_and_live_audio_lose_no_words(model, clips):
    sounds = [samples_of(clip.path) for clip in clips]
    alone = [plait.transcribe(sound, model=model).text for sound in sounds]
    joined = np.concatenate([part for sound in sounds * 2 for part in (sound, silence(0.3))])
    whole, stream = plait.transcribe(joined, model=model), plait.live(model=model)
    for start in range(0, len(joined), 8000):
        stream.feed(pcm_of(joined[start : start + 8000]))
    stream.finish()
    for transcript in (whole, stream.transcript):
        assert len(transcript.text) == pytest.approx(2 * len(" ".join(alone)), rel=0.1)
        assert all(
            a.start < a.end <= b.start
            for a, b in zip(transcript.words, transcript.words[1:], strict=False)
        )
    assert {word.language for word in whole.words} <= {"qu", "es", "mixed"}


def test_it_aligns(model, clips):
    first, second = (samples_of(clip.path) for clip in clips[:2])
    sound, text = np.concatenate([first, silence(1), second]), f"{clips[0].text} 15 {clips[1].text}"
    words = plait.align(sound, text, languages="qu,es", model=model).words
    count = len(clips[0].text.split())
    assert [word.text for word in words] == text.split()
    assert words[count - 1].end < len(first) / 16000 + 0.5 < words[count + 1].start


@pytest.mark.parametrize("kind", ["ngram", "dual", "class"])
def test_another_language_model_takes_the_place_of_its_own(cli, folder, kichwa, kind):
    """This one has read the answers."""
    assert cli("lm", "train", kichwa / "dev.tsv", "--kind", kind, "-o", "m.lm").status == 0
    given = ["evaluate", kichwa / "dev.tsv", "-m", folder, "--json"]
    built_in, other = (
        json.loads(cli(*given, *more).out)["errors"] for more in ([], ["--lm", "m.lm"])
    )
    assert other < built_in


def test_switches(cli, folder, kichwa, clips):
    given = [kichwa / "dev.tsv", "-m", folder]
    assert cli("switches", "train", *given, "--kind", "sarsa", "-o", "d.json").status == 0
    given += ["--detector", folder / "switches.json", "--detector", "d.json"]
    result = json.loads(cli("switches", "evaluate", *given, "--json").out)
    default, learned = result.values()
    change = learned["frame_error"] - default["frame_error"]
    assert learned["difference"]["value"] == pytest.approx(change)
    assert "d.json changes" in cli("switches", "evaluate", *given).out
    assert result["d.json"]["frame_error"] < result["d.json"]["commonest_error"]
    sound = samples_of(clips[0].path)
    write_wav(Path("a.wav"), np.concatenate([silence(2), sound, silence(3), sound]))
    spans = json.loads(cli("switches", "detect", "a.wav", "-m", folder, "--json").out)["spans"]
    spoken = sum(span["end"] - span["start"] for span in spans)
    assert spans[0]["start"] > 1.7
    assert len(sound) / 16000 < spoken < 2 * len(sound) / 16000 + 1
    assert "no language scores" in cli("switches", "detect", "a.wav", "-m", "tiny").err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.onnx", "x", "model.onnx: cannot load"),
        ("model.lm", "x", "not a language model"),
        ("plait-model.json", '{"version": 3, "engine": "ctc"}', "newer plait"),
        ("plait-model.json", '{"version": 1, "engine": "ctc"}', "base: Field required"),
    ],
)
def test_a_damaged_folder(folder, tmp_path, name, content, message):
    shutil.copytree(folder, tmp_path / "m")
    (tmp_path / "m" / name).write_text(content)
    with pytest.raises(plait.PlaitError, match=message):
        plait.load_model(tmp_path / "m")


def test_it_refuses_other_languages(model):
    with pytest.raises(plait.LanguageError, match="is for qu, es, not English"):
        plait.transcribe(silence(1), model=model, languages="qu,en")


def test_a_published_wav2vec2_model(data):
    clips = read_manifest(data / "en-books/test.tsv")[:2]
    transcripts = [
        plait.transcribe(clip.path, model="facebook/wav2vec2-base-960h") for clip in clips
    ]
    assert (
        error_rate(
            " ".join(c.text for c in clips), " ".join(transcript.text for transcript in transcripts)
        )
        < 0.1
    )
    assert transcripts[0].languages == ("en",)
