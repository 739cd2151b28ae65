from pathlib import Path

import numpy as np
import pytest
from builders import RATE, samples_of, silence, write_wav

import plait
from plait.corpus.manifest import read_manifest

TONE = (0.2 * np.sin(2 * np.pi * 400 * np.arange(2 * RATE) / RATE)).astype(np.float32)


def augmented(samples=TONE, seed=0, **ranges):
    return plait.Augmentation(**ranges)(samples, np.random.default_rng(seed))


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.mark.parametrize("noises", [(), [np.concatenate([silence(30), TONE[:99]])]])
def test_noise_has_the_ratio_that_was_asked_for(noises):
    noise = augmented(TONE / 20, snr=(12, 12), noises=noises) - TONE / 20
    assert 10 * np.log10(np.mean((TONE / 20) ** 2) / np.mean(noise**2)) == pytest.approx(
        12, abs=0.01
    )


@pytest.mark.parametrize("semitones", [-12, -2, 3.5, 12])
def test_pitch_changes_and_length_does_not(semitones):
    shifted = augmented(pitch=(semitones, semitones))
    assert len(shifted) == len(TONE)
    assert pitch(shifted) == pytest.approx(400 * 2 ** (semitones / 12), rel=0.01)
    assert np.abs(shifted[-RATE // 10 : -RATE // 20]).max() > 0.1


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_speed_changes_both(factor):
    changed = augmented(speed=(factor, factor))
    assert len(changed) == round(len(TONE) / factor)
    assert pitch(changed) == pytest.approx(400 * factor, rel=0.01)


def test_loud_results_are_not_clipped_and_silence_stays_finite():
    assert np.sum(np.abs(augmented(5 * TONE, snr=(0, 0))) >= 1) == 1
    assert not augmented(silence(1), snr=(0, 0), pitch=(1, 2)).any()


def test_command_keeps_spans_true_and_repeats_itself(cli, tmp_path):
    write_wav(tmp_path / "a.wav", TONE)
    Path("m.tsv").write_text("id\tpath\ttext\tspans\n../a\ta.wav\tsí ok\t0-1:es 1-2:en\n")
    options = ["--speed", "0.8", "--snr", "5:20", "--pitch", "-2:2", "--copies", 2]
    runs = []
    for folder in ("one", "two"):
        assert cli("corpus", "augment", "m.tsv", "-o", folder, *options).status == 0
        runs.append(read_manifest(tmp_path / folder / "manifest.tsv", with_audio=True))
    sounds = [[u.path.read_bytes() for u in run] for run in runs]
    assert sounds[0] == sounds[1] != sounds[0][::-1]
    assert [span.end for span in runs[0][0].spans] == [1.25, 2.5]
    assert len(samples_of(runs[0][0].path)) == 2.5 * RATE
    assert (
        cli("corpus", "augment", "one/manifest.tsv", "-o", "one", "--overwrite", *options).status
        == 2
    )
    assert cli("corpus", "augment", "m.tsv", "-o", "x", "--speed", "110").status == 2
