import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, write_wav

from plait import FileError, PlaitError, UsageError, switches
from plait.switching.detectors import Fixed, Viterbi, load_detector

FRAME_RATE = 50
SWITCH = 2.0  # seconds


class SwitchingOnce(Loudness):
    """Its language ID gives English for two seconds and then Spanish, with a few frames wrong."""

    language_rate = FRAME_RATE
    detector = Viterbi(cost=9)

    def __init__(self):
        self.capabilities = replace(Loudness.capabilities, languages=("en", "es"), language_id=self)

    def language_scores(self, samples):
        frames = np.arange(len(samples) * FRAME_RATE // RATE)
        is_spanish = (frames >= SWITCH * FRAME_RATE) ^ (frames % 20 == 10)
        return np.log(np.where(is_spanish[:, None], [0.1, 0.89, 0.01], [0.89, 0.1, 0.01]))


@pytest.fixture
def model(cli, monkeypatch):
    write_wav(Path("a.wav"), samples_of(EXAMPLE)[: 4 * RATE])
    rows = "".join(f"{name}\ta.wav\thi\t0-2:en 2-4:es\n" for name in "abc")
    Path("dev.tsv").write_text(f"id\tpath\ttext\tspans\n{rows}")
    monkeypatch.setattr("plait.switches.api.load_model", lambda name, **_: SwitchingOnce())
    return SwitchingOnce()


def test_detect_gives_what_the_command_prints(cli, model):
    result = switches.detect(Path("a.wav").read_bytes(), model=model)
    assert [span.language for span in result.spans] == ["en", "es"]
    assert result.to_dict() == json.loads(cli("switches", "detect", "a.wav", "-m=m", "--json").out)
    assert len(switches.detect("a.wav", model=model, detector=Fixed(threshold=0)).spans) > 2


def test_a_trained_detector_is_saved_and_evaluated(cli, model, capsys):
    stages = {}
    detector = switches.train("dev.tsv", model=model, output="d", on_progress=stages.__setitem__)
    assert (stages, capsys.readouterr()) == ({"dev.tsv": 1, "Training": 1}, ("", ""))
    assert load_detector(Path("d")) == detector
    assert detector.to_dict() == json.loads(Path("d").read_text())

    Fixed(threshold=0).save(Path("raw"))
    scores = switches.evaluate("dev.tsv", model=model, detectors=["raw", Path("d")])
    assert (scores.detectors["d"].f1, scores.differences["d"].value) == (1, -0.05)
    options = ["-m=m", "--detector=raw", "--detector=d", "--json"]
    assert scores.to_dict() == json.loads(cli("switches", "evaluate", "dev.tsv", *options).out)


@pytest.mark.parametrize(
    ("detectors", "names"),
    [(None, ["viterbi"]), (Fixed(), ["fixed"]), ([Fixed(), Fixed()], ["fixed", "fixed-2"])],
)
def test_loaded_detectors_are_named_by_kind(model, detectors, names):
    assert list(switches.evaluate("dev.tsv", model=model, detectors=detectors).detectors) == names


def test_train_replaces_nothing_unasked_and_never_an_input(model):
    Path("d").write_text("mine")
    with pytest.raises(FileError, match="exists"):
        switches.train("dev.tsv", model=model, output="d")
    for output in ("dev.tsv", "a.wav"):
        with pytest.raises(UsageError, match="would replace the input"):
            switches.train("dev.tsv", model=model, output=output, overwrite=True)
    assert Path("d").read_text() == "mine"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": "oracle"}, "should be one of fixed, "),
        ({"seed": "1"}, "seed: should be"),
        ({"output": 3}, "should be a path"),
        ({"model": None}, "model: should be"),
        ({"model": Loudness()}, "no language scores"),
    ],
)
def test_wrong_arguments_are_explained(model, keywords, message):
    with pytest.raises(PlaitError, match=message):
        switches.train("dev.tsv", **{"model": model} | keywords)
