"""One run through every stage on a few minutes of real speech, and what can be done with it."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import pcm_of, samples_of, silence
from rapidfuzz.distance import Levenshtein

import plait
from plait.batch.runs import results_of
from plait.cli import main
from plait.corpus.manifest import read_manifest, write_manifest
from plait.engines.ctc.alphabet import transcription
from plait.engines.hybrid import acoustic
from plait.engines.hybrid.folder import AcousticModelKind
from plait.engines.hybrid.kaldi import Kaldi, KaldiError

pytestmark = [pytest.mark.kaldi, pytest.mark.model]

OUTPUT = "my model | touch x"
# Whole words make for small graphs. So the clips that are decoded are among those trained on.
OPTIONS = ["-l", "qu,es", "--engine=hybrid", "--units=words", "--keep-stages", "--gaussians=600"]


def train(home, *options):
    given = ["t.tsv", "--dev=dev.tsv", "--pool=pool.tsv:0.5", *OPTIONS, "-o", OUTPUT, *options]
    with chdir(home), pytest.raises(SystemExit) as stop:
        main(["train", *given, "--overwrite"])
    return stop.value.code


def steps(home):
    return json.loads((home / f"{OUTPUT}.training/steps.json").read_bytes())["seconds"]


def letter_errors(clips, texts):
    reference = transcription(" ".join(clip.text for clip in clips))
    return Levenshtein.distance(reference, transcription(" ".join(texts))) / len(reference)


@pytest.fixture(scope="module")
def clips(kichwa):
    return read_manifest(kichwa / "train.tsv")[:6]


@pytest.fixture(scope="module")
def home(with_kaldi, kichwa, data, tmp_path_factory):
    """The first attempt fails in the third stage, and the second goes on from there."""
    home, rows = tmp_path_factory.mktemp("hybrid"), read_manifest(kichwa / "train.tsv")[:100]
    rows[0] = replace(
        rows[0], id="cat x |", path=Path(shutil.copy(rows[0].path, home / "a b|.opus"))
    )
    rows[-1] = replace(rows[-1], text=f"{rows[-1].text} 1984", tags=())
    rows[-2] = replace(rows[-2], id="too much", text="ñukanchik " * 12, tags=())
    write_manifest(home / "t.tsv", rows)
    write_manifest(home / "dev.tsv", read_manifest(kichwa / "dev.tsv")[:4])
    write_manifest(home / "pool.tsv", read_manifest(data / "en-read/test.tsv")[:6])
    run = Kaldi.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Kaldi,
            "run",
            lambda self, first, *rest, **options: run(
                self, first.replace("est-lda", "est-lda --wrong"), *rest, **options
            ),
        )
        assert train(home) == 1
    before = steps(home)
    assert train(home, "--phones=separate", "--epochs=4", "--batch-seconds=6") == 0
    assert steps(home)["tri"] == before["tri"]
    return home


@pytest.mark.parametrize("stage", ["mono", "tri", "lda", "sat", "mmi", "network"])
def test_each_stage_is_a_model_that_has_learned(home, clips, stage):
    model = plait.load_model(home / f"{OUTPUT}.training" / stage)
    found = [r.transcript for r in results_of(clips[:4], plait.Transcriber(model))]
    assert letter_errors(clips[:4], [own.text for own in found]) < 0.15
    assert found[3] == plait.transcribe(clips[3].path, model=model)  # as if not in a batch


def test_the_report(home):
    report = json.loads((home / OUTPUT / "report.json").read_bytes())
    assert (report["unpronounced"], "too much" in report["unaligned"]) == (["1984"], True)
    assert len(report["stages"]) == 6
    assert report["final"]["cer"] < 0.6
    assert not list(home.rglob("x"))


def test_evaluate_switches_and_merge(home, clips, cli):
    model = shutil.copytree(home / OUTPUT, "moved")
    write_manifest(Path("t.tsv"), clips)
    found = json.loads(cli("evaluate", "t.tsv", "-m", model, "--json").out)
    assert (found["engine"], found["mer"] < 0.3) == ("hybrid", True)
    constant = max(counts["tokens"] for counts in found["languages"].values()) / found["tokens"]
    assert found["language_accuracy"] > (constant + 1) / 2
    found = json.loads(cli("switches", "evaluate", "t.tsv", "-m", model, "--json").out)["viterbi"]
    assert found["frame_error"] < found["commonest_error"]
    merge = ["lexicon", "merge", "moved/lexicon.tsv", "--by=distance", "-m", model, "-o", "lex"]
    assert "a_es = a_qu" in cli(*merge).out


@pytest.mark.parametrize(("folder", "most"), [(f"{OUTPUT}.training/sat", 0.15), (OUTPUT, 0.4)])
def test_live_and_long_recordings(home, clips, folder, most):
    """The GMM is the same at each training, but the small network is not."""
    model = plait.load_model(home / folder)
    joined = np.concatenate([part for c in clips for part in (samples_of(c.path), silence(0.5))])
    stream = plait.live(model=model)
    stream.feed(pcm_of(joined))
    stream.finish()
    for transcript in (plait.transcribe(joined, model=model), stream.transcript):
        assert letter_errors(clips, [transcript.text]) < most
    assert plait.transcribe(silence(2), model=model).words == ()


def test_mllr_fits_the_speech_better(home, clips):
    decoder = plait.load_model(home / f"{OUTPUT}.training/sat").decoder
    sound, fits = {0: np.concatenate([samples_of(clip.path) for clip in clips])}, []
    for kind in (AcousticModelKind.FMLLR, AcousticModelKind.MLLR):
        model = acoustic.HybridAcousticModel(
            decoder.kaldi, decoder.card.model_copy(update={"kind": kind})
        )
        frames = model(sound, decoder.plan().graphs[0].name)
        fits.append(decoder.decode(frames, decoder.plan(), decoder.card.weights)[0][0].score)
    assert fits[1] > fits[0]


def test_a_damaged_folder(home, tmp_path):
    shutil.copytree(home / OUTPUT, tmp_path / "m")
    (tmp_path / "m/tree").write_text("x")
    with pytest.raises(KaldiError, match="m: decoding: Kaldi's tree-info failed"):
        plait.load_model(tmp_path / "m")


def test_another_network_trains_only_the_network_again(home):
    before = steps(home)
    options = ["--network=tdnn-blstm", "--width=64", "--epochs=2", "--batch-seconds=6"]
    assert train(home, *options) == 0
    assert {name for name, seconds in steps(home).items() if seconds != before[name]} == {
        "examples",
        "network",
        "network-tuning",
    }
    report = json.loads((home / OUTPUT / "report.json").read_bytes())
    assert report["stages"][-1]["cer"] < 0.6  # the best constant answer has 0.67


def test_merged_phones_share_their_states(with_kaldi, kichwa, cli):
    given = [kichwa / "untagged.tsv", "-l", "qu,es", "--engine=hybrid", "--last-stage=mono"]
    outcome = cli("train", *given, "--phones=ipa", "--units=words", "-o", "m")
    assert "Holding out" in outcome.err
    assert sorted(path.name for path in Path().iterdir()) == ["m"]
    groups, _ = plait.load_model("m").decoder.acoustic._state_languages
    assert [True, True] in groups.tolist()


def test_a_model_writes_the_marks_that_are_letters(with_kaldi, kichwa, cli):
    """As Aymara, which has no rules, so that the mark is a phone too."""
    rows = read_manifest(kichwa / "train.tsv")[:30]
    rows = [replace(row, text=row.text.replace("k", "'"), tags=(), languages=()) for row in rows]
    write_manifest(Path("t.tsv"), rows)
    options = ["-l", "ay", "--engine=hybrid", "--last-stage=mono", "--units=words"]
    assert cli("train", "t.tsv", *options, "--letters", "'", "-o", "m").status == 0
    model = plait.load_model("m")
    assert "'_ay" in model.decoder.card.phones
    words = [
        word.text for row in rows[:3] for word in plait.transcribe(row.path, model=model).words
    ]
    assert any(word.startswith("'") for word in words)
    write_manifest(Path("few.tsv"), [replace(r, text=r.text.replace(" '", " ")) for r in rows[:3]])
    default, named, other = (
        json.loads(cli("evaluate", "few.tsv", "-m", "m", "--json", *more).out)["errors"]
        for more in ([], ["--letters", "'"], ["--letters", ":"])
    )
    assert default == named > other
