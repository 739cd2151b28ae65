"""Several manifests, long recordings, self-training and the model card, with a stand-in engine.

Each sentence is a tone. A stand-in model writes the words that go with the pitch that it hears.
"""

import json
import logging
import random
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from builders import RATE, silence, write_wav
from huggingface_hub import ModelCard

from plait.audio.speech import FRAME, Frame
from plait.corpus.manifest import read_manifest, write_manifest
from plait.corpus.utterance import MODEL_LABELLED
from plait.engines import Capabilities, Recognition
from plait.errors import ModelError, PlaitError
from plait.files import replacing_folder
from plait.scoring.counts import Counts
from plait.training import api
from plait.training.corpus import prepare
from plait.training.model_card import write_model_card
from plait.training.report import TrainingReport
from plait.training.self_training.selection import LabelFilter, PseudoLabel
from plait.training.workspace import Workspace
from plait.types.transcript import Word
from plait.types.utterance import Utterance

WORDS = "river garden window yellow music paper orange silver market doctor winter bridge".split()  # noqa: SIM905
SECONDS, PAUSE = 2.0, 2.0


def sentence(number):
    return " ".join(random.Random(number).sample(WORDS, 6))


def tone(number):
    times = np.arange(round(SECONDS * RATE)) / RATE
    return (0.5 * np.sin(2 * np.pi * (200 + 20 * number) * times)).astype(np.float32)


def clips(numbers, folder="audio", **fields):
    return [
        Utterance(f"c{n}", sentence(n), write_wav(Path(folder, f"{n}.wav"), tone(n)), **fields)
        for n in numbers
    ]


def recording(name, numbers):
    parts = [part for number in numbers for part in (tone(number), silence(PAUSE))]
    return write_wav(Path(name), np.concatenate(parts))


def manifest(name, rows):
    write_manifest(Path(name), rows)
    return name


def texts(some):
    return [getattr(clip, "utterance", clip).text for clip in some]


def loud_frames(blocks):
    samples = np.concatenate(list(blocks), axis=-1).ravel()
    for frame in samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME):
        yield Frame(frame, bool(np.abs(frame).max() > 0.01))


class ToneModel:
    """It mishears one sentence in `period`, and has little confidence in those."""

    capabilities = Capabilities("tones", ("en",), max_seconds=10.0)

    def __init__(self, period, on_sentences):
        self.period, self.on_sentences = period, on_sentences

    def recognize(self, batch):
        return [Recognition.of(self.words(speech), ("en",)) for speech, _ in batch]

    def words(self, speech):
        parts = (speech.between(*region).samples for region in speech.regions)
        numbers = [round((np.abs(np.fft.rfft(part, RATE)).argmax() - 200) / 20) for part in parts]
        self.on_sentences(numbers)
        for number, (start, end) in zip(numbers, speech.regions, strict=True):
            is_right, step = number % self.period, (end - start) / 6
            for n, text in enumerate(sentence(number if is_right else 999).split()):
                times = start + n * step, start + (n + 1) * step
                yield Word(text, *times, "en", 0.9 if is_right else 0.5)


class ToneReport(TrainingReport):
    comparison: dict


class Engine:
    """It prepares its data as the real ones do, and notes what each run was given."""

    def __init__(self):
        self.runs, self.heard, self.periods = [], [], {"round-1": 4, "round-2": 50}
        self.origin, self.stop_at, self.clock = {"base": "base"}, None, 0.0

    def train(self, settings, on_progress, started) -> ToneReport | None:
        tables = [read_manifest(path) for path in settings.manifests]
        workspace = Workspace(settings.output, "checkpoint")
        with workspace.claimed(settings, tables):
            corpus = prepare(settings, tables, workspace, lambda *_: True, on_progress)
            workspace.checkpoint.touch()
            self.reach(settings.output.name)
            self.runs.append((settings, corpus))
            self.clock += 60 * (settings.max_minutes or 0)
            scores = {"before": {"en": Counts(40, 30)}, "after": {"en": Counts(40, 4)}}
            report = ToneReport(
                minutes=(time.monotonic() - started) / 60,
                left_out=corpus.left_out,
                comparison={"utterances": 5, **scores},
            )
            with replacing_folder(settings.output) as folder:
                fields = {
                    "version": 1,
                    "engine": "ctc",
                    "languages": ["en"],
                    "run": settings.output.name,
                }
                (folder / "plait-model.json").write_text(json.dumps(fields | self.origin))
                report.save(folder)
                write_model_card(folder, report, corpus)
            workspace.checkpoint.unlink()
        return report

    def load(self, name, **_):
        return ToneModel(self.periods.get(Path(name).name, 1000), self.hear)

    def hear(self, numbers):
        for number in numbers:
            self.reach(number)
        self.heard += numbers
        self.clock += len(numbers)

    def reach(self, place):
        if place == self.stop_at:
            self.stop_at = None
            raise KeyboardInterrupt

    @property
    def corpus(self):
        return self.runs[-1][1]


@pytest.fixture
def engine(tmp_path, monkeypatch, caplog):
    engine, monotonic = Engine(), time.monotonic
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "plait")
    for name, value in {
        "time.monotonic": lambda: monotonic() + engine.clock,
        "plait.training.api.require_extra": lambda *_: None,
        "plait.training.api.chosen": lambda settings, _: settings,
        "plait.training.api.engine_run": lambda _: engine.train,
        "plait.training.self_training.teacher.load_model": engine.load,
        "plait.training.cutting.load_model": engine.load,
        "plait.pipeline.longform.detect_speech": loud_frames,
        "plait.pipeline.rough.detect_speech": loud_frames,
    }.items():
        monkeypatch.setattr(name, value)
    return engine


train = partial(api.train, languages="en", output="m")


@pytest.fixture
def self_train(engine):
    """Of the unlabelled sentences, 40 to 43 are clips, and 50 to 59 are one recording."""
    clips(range(40, 44), "new")
    recording("new/talk.wav", range(50, 60))
    labelled, dev = manifest("t.tsv", clips(range(1, 6))), manifest("dev.tsv", clips(range(11, 19)))
    return partial(train, labelled, dev=dev, unlabelled="new")


CONFIDENT = sorted(sentence(n) for n in (*range(40, 44), *range(50, 60)) if n % 4)


def test_a_later_manifest_corrects_an_earlier_one(engine, cli):
    first = clips(range(4))
    corrected = replace(first[1], text="as corrected", path=Path(shutil.copy(first[1].path, "x")))
    guessed = replace(first[2], text="as guessed", extra=(("Labels", "Model-Labelled"),))
    other = replace(clips([7])[0], id="c0")
    given = manifest("a/t.tsv", first), manifest("b/t.tsv", [corrected, guessed, other])
    outcome = cli("train", *given, "--dev", manifest("d.tsv", clips([9])), "-l", "en", "-o", "m")
    assert {clip.utterance.id: clip.utterance.text for clip in engine.corpus.main} == {
        **{f"c{n}": sentence(n) for n in (0, 2, 3)},
        "c1": "as corrected",
        "c0 (2)": sentence(7),
    }
    assert "t.tsv: left out 1 with audio that has a later or corrected" in outcome.err
    left_out = json.loads(Path("m/report.json").read_bytes())["left_out"]
    assert {key.split(":")[0]: ids for key, ids in left_out.items()} == {
        "a/t.tsv": ["c1"],
        "b/t.tsv": ["c2"],
    }


def test_a_correction_may_be_cut_differently(engine):
    path = recording("talk.wav", range(3))
    first = [Utterance(f"s{n}", sentence(n), path, start=4 * n, end=4 * n + 2) for n in range(3)]
    joined = Utterance("s0", "both together", path, start=0.1, end=6.2)
    given = manifest("a.tsv", first), manifest("b.tsv", [joined])
    train(manifest=map(Path, given), dev=manifest("dev.tsv", clips([9])))
    assert texts(engine.corpus.main) == [sentence(2), "both together"]


def test_a_run_with_its_manifests_in_another_order_is_another_run(engine):
    given = [manifest("a.tsv", clips(range(3))), manifest("b.tsv", clips(range(3, 5)))]
    engine.stop_at = "m"
    with pytest.raises(KeyboardInterrupt):
        train(given)
    with pytest.raises(PlaitError, match="other data or settings"):
        train(given[::-1])


@pytest.mark.parametrize("count", [1, 3])
def test_model_labelled_rows_are_not_held_out(engine, count):
    train(manifest("t.tsv", clips(range(count)) + clips(range(5, 25), extra=MODEL_LABELLED)))
    assert [clip.is_model_labelled for clip in engine.corpus.dev] == [False]
    assert len(engine.corpus.main) == count + 19


def test_cached_frames_outlive_a_failure(engine, monkeypatch):
    def fail(_):
        Path("m.training/checkpoint").unlink()
        Path("m.training/frames").mkdir()
        raise PlaitError("the disk is full")

    monkeypatch.setattr(engine, "reach", fail)
    with pytest.raises(PlaitError, match="full"):
        train(manifest("t.tsv", clips(range(3))))
    assert Path("m.training/frames").is_dir()


def long_rows(count):
    groups = [range(10 * n + 1, 10 * n + 9) for n in range(count)]
    return [
        Utterance(f"r{n}", " ".join(map(sentence, group)), recording(f"{n}.wav", group))
        for n, group in enumerate(groups)
    ]


def test_long_recordings_are_cut_once_and_held_out_whole(engine):
    rows, engine.stop_at = long_rows(4), 23
    with pytest.raises(KeyboardInterrupt):
        train(manifest("t.tsv", rows))
    engine.heard.clear()
    assert train("t.tsv").left_out == {}
    assert min(engine.heard) == 21
    for row in rows:
        sides = [
            " ".join(clip.utterance.text for clip in side if clip.utterance.source == row.id)
            for side in (engine.corpus.main, engine.corpus.dev)
        ]
        assert sorted(sides) == ["", row.text]
    assert not Path("m.training").exists()


def test_without_a_model_to_cut_with_the_other_clips_are_trained_on(engine, monkeypatch, caplog):
    def offline(*_, **__):
        raise ModelError("base: cannot be downloaded")

    monkeypatch.setattr("plait.training.cutting.load_model", offline)
    gone = Utterance("gone", "river", Path("gone.wav").absolute())
    report = train(Path(manifest("t.tsv", [*long_rows(1), gone, *clips(range(3))])).absolute())
    assert "cannot be cut: base: cannot be downloaded" in caplog.text
    [(fault, ids), (_, [cause])] = report.left_out.items()
    assert (fault.startswith("t.tsv: over 26 seconds"), ids) == (True, ["r0"])
    assert cause.startswith("gone (gone.wav: ")


def test_self_training_learns_from_the_confident_labels(engine, self_train):
    report = self_train(max_minutes=20)
    (first, before), (second, after) = engine.runs
    [(pooled, _)] = after.pools
    assert (before.pools, sorted(texts(pooled))) == ([], CONFIDENT)
    assert texts(before.dev) == texts(after.dev)
    assert second.base == str(first.output)

    labels = read_manifest("m.labels.tsv", with_audio=True)
    assert sorted(texts(labels)) == CONFIDENT
    assert all(MODEL_LABELLED[0] in row.extra for row in labels)
    [row] = [row for row in labels if row.text == sentence(53)]
    assert (row.start, row.end) == pytest.approx((12, 14), abs=0.5)

    assert json.loads(Path("m/plait-model.json").read_bytes())["run"] == "round-2"
    assert report.to_dict() == json.loads(Path("m/report.json").read_bytes())
    assert 19.5 < engine.clock / 60 <= report.minutes <= 20
    assert "| Pooled with it | 11 | 0.4 | unknown | 11 | 0.4 |" in Path("m/README.md").read_text()
    assert sorted(path.name for path in Path().glob("m*")) == ["m", "m.labels.tsv"]


def test_a_worse_second_round_is_not_kept(engine, self_train, caplog):
    engine.periods["round-2"] = 2
    self_train()
    assert json.loads(Path("m/plait-model.json").read_bytes())["run"] == "round-1"
    assert "the first round's is kept" in caplog.text


def test_labels_that_are_mostly_wrong_are_not_used(engine, self_train, caplog):
    engine.periods["round-1"] = 1
    self_train()
    assert (len(engine.runs), Path("m.labels.tsv").exists()) == (1, False)
    assert "no labels are used" in caplog.text
    assert max(engine.heard) < 40


def test_a_model_that_is_worse_than_its_trained_base_says_so(engine, self_train, caplog):
    train("t.tsv", output="big")
    self_train(base="big")
    assert "worse than big" not in caplog.text
    engine.periods["round-2"] = 2
    self_train(base="big", overwrite=True)
    assert "worse than big" in caplog.text


def test_labelling_ends_when_its_time_is_up(engine, self_train, caplog):
    clips(range(60, 80), "new")
    assert self_train(max_minutes=1.5).minutes <= 1.5
    assert "there was time to label" in caplog.text
    assert engine.corpus.pools


@pytest.mark.parametrize("option", ["teacher", "base"])
def test_another_model_takes_the_place_of_the_first_round(engine, self_train, option):
    train("t.tsv", output="big")
    self_train(**{option: Path("big")})
    [_, (settings, corpus)] = engine.runs
    assert len(corpus.pools[0][0]) == 14
    assert settings.base == {"base": "big"}.get(option)
    with pytest.raises(PlaitError, match=f"big: holds the --{option} model"):
        self_train(**{option: "big"}, output="big", overwrite=True)


def test_development_speech_is_never_labelled(engine):
    """Not as the same file, a renamed copy, or a part of a longer recording."""
    talk = recording("talk.wav", range(50, 58))
    stretch = Utterance("s", "other words", talk, start=4, end=6)
    dev = manifest("dev.tsv", [*clips(range(11, 15), "new"), stretch])
    shutil.copy("new/11.wav", "new/copy.wav")
    shutil.copy(talk, "new/renamed.wav")
    recording("new/programme.wav", [12, *range(60, 66)])
    train(manifest("t.tsv", clips([1, 2], "new")), dev=dev, unlabelled="new", teacher="big")
    expected = sorted(map(sentence, [50, *range(52, 58), *range(60, 66)]))
    assert sorted(texts(read_manifest("m.labels.tsv"))) == expected


def test_both_rounds_hold_out_the_same_clips(engine):
    unlabelled = Path("new.csv")
    unlabelled.write_text("path\n" + "".join(f"{row.path}\n" for row in clips(range(20))))
    train(manifest("t.tsv", clips(range(14))), unlabelled=[unlabelled])
    (_, first), (_, second) = engine.runs
    assert texts(first.dev) == texts(second.dev)
    assert second.pools
    assert not set(texts(second.dev)) & set(texts(second.training))


@pytest.mark.parametrize("place", ["round-1", 42, 55, "round-2"])
def test_self_training_resumes_without_doing_anything_twice(engine, self_train, place):
    engine.stop_at = place
    with pytest.raises(KeyboardInterrupt):
        self_train(max_minutes=20)
    assert not Path("m").exists()
    Path("m.training/.plait-0.tmp").mkdir()  # as a kill leaves while a round's folder is written
    report = self_train(max_minutes=20)
    assert [settings.output.name for settings, _ in engine.runs] == ["round-1", "round-2"]
    assert sorted(n for n in engine.heard if n >= 40) == [*range(40, 44), *range(50, 60)]
    assert sorted(texts(read_manifest("m.labels.tsv"))) == CONFIDENT
    assert engine.clock / 60 <= report.minutes <= 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"unlabelled": "gone.wav"}, "gone.wav: No such file"),
        ({"unlabelled": "notes.pdf"}, "notes.pdf: "),
        ({"unlabelled": "empty"}, "empty: holds no audio"),
        ({"unlabelled": "audio"}, "has transcripts in the manifests"),
        ({"unlabelled": (), "teacher": "small"}, "--teacher needs audio"),
        ({"engine": "hybrid", "keep_stages": True}, "--keep-stages does not work"),
        ({"output": "old"}, "old.labels.tsv: exists, and may hold corrections"),
        ({"output": "old", "pool": "old.labels.tsv", "overwrite": True}, "would replace the input"),
    ],
)
def test_mistakes_in_self_training_show_at_once(engine, self_train, settings, message):
    Path("notes.pdf").write_text("not audio")
    Path("empty").mkdir()
    shutil.copy("t.tsv", "old.labels.tsv")
    before = set(Path().iterdir())
    with pytest.raises(PlaitError, match=message):
        self_train(**settings)
    assert (engine.runs, set(Path().iterdir())) == ([], before)


def test_self_training_refuses_several_processes(self_train, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(PlaitError, match="one process only"):
        self_train()


def test_the_threshold_follows_the_development_errors():
    def threshold(wrong):
        labels = [
            PseudoLabel("" if n in wrong else sentence(1), 0, 2, n / 10, False) for n in range(10)
        ]
        return LabelFilter.calibrated(labels, [sentence(1)] * 10).threshold

    assert threshold(wrong=[]) == 0
    assert threshold(wrong=[0, 1]) == 0.1
    assert threshold(wrong=[8, 9]) == 0.2  # the confidence tells nothing


def test_the_guards_hold_however_confident_a_model_is():
    good = PseudoLabel(sentence(1), 0, 2, 1.0, False)
    limits = LabelFilter.calibrated([good], [good.text])
    assert limits.accepts(good)
    assert limits.accepts(good._replace(text="no no no, it was 1000000000 in the garden"))
    for text in ("", "...", "river", "thank you " * 4, "好的" * 8, f"{sentence(1)} {sentence(2)}"):
        assert not limits.accepts(good._replace(text=text))
    assert not limits.accepts(good._replace(has_notice=True))


def test_the_model_card(engine):
    engine.origin = {"base_model": {"name": "turbo", "revision": "41f01f3", "checksum": "0"}}
    rows = clips(range(6), speaker="Ana") + clips(range(6, 9), speaker="B", extra=MODEL_LABELLED)
    given = Path(manifest("t.tsv", rows)).absolute()
    train(given, dev=manifest("dev.tsv", clips(range(10, 13))), languages="en,no")
    card = ModelCard.load("m/README.md")
    assert card.data.language == ["en", "no"]
    assert card.data.base_model == "openai/whisper-large-v3-turbo"
    for fact in ("41f01f3", "| Training | 9 | 0.3 | 2 | 3 | 0.1 |", "| All | 40 | 75.0% | 10.0% |"):
        assert fact in card.text
    assert "holds words of the training text" in card.text
    assert not any(secret in card.content for secret in (*WORDS, "Ana", str(given.parent)))


@pytest.mark.parametrize("folder", ["/home/ana/", "C:\\Users\\ana\\"])
def test_the_card_names_a_local_base_as_text_and_without_its_path(engine, folder):
    engine.origin = {"base_model": {"name": f"{folder}<b>[my](x)\n# *own*", "revision": ""}}
    train(manifest("t.tsv", clips(range(3))))
    card = ModelCard.load("m/README.md")
    assert card.data.base_model is None
    assert "- Base model: \\<b\\>\\[my\\](x) # \\*own\\*\n\n" in card.text
