import inspect
import json
from pathlib import Path

import numpy as np
import pytest
from builders import RATE, write_wav

from plait import FileError, PlaitError, UsageError, corpus
from plait.corpus import Utterance


@pytest.fixture
def manifest(cli):
    """Ten speakers with a clip each, in the folder that `cli` runs in."""
    rows = [
        Utterance(
            f"u{n}",
            "quiero the red one",
            write_wav(Path(f"clips/{n}.wav"), np.sin(np.arange(RATE // 4) / (n + 2)) / 4),
            speaker=f"s{n}",
            languages=("es", "en"),
        )
        for n in range(10)
    ]
    corpus.write_manifest("all.tsv", rows)
    return "all.tsv"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_a_manifest_is_read_back_as_it_was_written(manifest):
    rows = corpus.read_manifest(manifest, with_audio=True)
    assert corpus.write_manifest("copy.tsv", iter(rows)).to_dict()["utterances"] == 10
    assert corpus.read_manifest("copy.tsv") == rows
    with pytest.raises(FileError, match="exists"):
        corpus.write_manifest("copy.tsv", rows[:1])
    loose = Utterance("a", "hola", "clips/0.wav", languages="Spanish")
    corpus.write_manifest("copy.tsv", [loose], overwrite=True)
    assert corpus.read_manifest("copy.tsv") == [Utterance("a", "hola", rows[0].path, None, ("es",))]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([Utterance("a", "x"), Utterance("a", "y")], "repeated"),
        ([Utterance("a", "x y", tags=("es",))], "1 tags for 2 words"),
        ([{"id": "a", "text": "x"}], "should be Utterances"),
    ],
)
def test_a_manifest_that_could_not_be_read_is_not_written(tmp_path, rows, cause):
    with pytest.raises(UsageError, match=cause):
        corpus.write_manifest(tmp_path / "m.tsv", rows)
    assert not any(tmp_path.iterdir())


def test_stats_are_the_commands_json(cli, manifest):
    statistics = corpus.stats(manifest, languages="es,en")
    assert (statistics.switches, statistics.languages["en"].tokens) == (10, 30)
    printed = cli("corpus", "stats", manifest, "-l", "es,en", "--json").out
    assert statistics.to_dict() == json.loads(printed)


@pytest.mark.parametrize(
    ("command", "settings", "options"),
    [
        ("split", {"test": 0.2, "seed": 3}, "--test 0.2 --seed 3"),
        ("export", {"format": "lhotse"}, "-f lhotse"),
        (
            "augment",
            {"snr": (5, 20), "speed": 1.1, "copies": 2},
            "--snr 5:20 --speed 1.1 --copies 2",
        ),
    ],
)
def test_functions_write_what_commands_do(cli, capsys, manifest, command, settings, options):
    function = getattr(corpus, command)
    assert json.dumps(function(manifest, "called", **settings).to_dict())
    assert capsys.readouterr() == ("", "")
    assert cli("corpus", command, manifest, "-o", "run", *options.split()).status == 0
    assert contents("called") == contents("run") != {}
    with pytest.raises(FileError, match="exists"):
        function(manifest, "called", **settings)
    assert settings.keys() <= inspect.signature(function).parameters.keys()


def test_import_lists_what_it_leaves_out_and_logs_problems(manifest, caplog):
    Path("t.csv").write_text(
        "file,Frase\nclips/0.wav,hola\nclips/1.wav,\ngone.wav,adiós\n", "utf-8"
    )
    result = corpus.import_corpus("t.csv", "out", column={"text": "Frase"}, languages="es")
    assert [(u.text, u.languages) for u in corpus.read_manifest(result.path)] == [("hola", ("es",))]
    assert result.to_dict() == {
        "path": str(Path("out/manifest.tsv")),
        "utterances": 1,
        "problems": ["t.csv: line 4: no audio file at 'gone.wav'"],
        "skipped": {"with no transcript": ["t.csv: line 3"]},
    }
    assert "gone.wav" in caplog.text


def test_an_input_that_is_opened_on_the_way_is_protected(manifest):
    corpus.export(manifest, "kaldi", format="kaldi")
    with pytest.raises(UsageError, match="would replace the input"):
        corpus.import_corpus("kaldi", "kaldi/wav.scp", overwrite=True)


@pytest.mark.parametrize("layout", ["kaldi", "lhotse", "nemo"])
def test_export_reports_progress(manifest, layout):
    calls = []
    corpus.export(manifest, "out", format=layout, on_progress=lambda *call: calls.append(call))
    assert calls == [("Exporting", n / 10) for n in range(1, 11)]


def test_an_interruption_says_that_nothing_was_written(manifest, caplog):
    def interrupt(stage, fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corpus.augment(manifest, "out", snr=10, on_progress=interrupt)
    assert "out: interrupted, so nothing was written" in caplog.text
    assert not contents("out")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: corpus.split(3, "out"), "manifest"),
        (lambda: corpus.split("all.tsv", "out", dev=-0.5), "dev"),
        (lambda: corpus.split("all.tsv", "out", devv=0.5), "devv"),
        (lambda: corpus.export("all.tsv", "out"), "format"),
        (lambda: corpus.export("all.tsv", "out", format="elan"), "format"),
        (lambda: corpus.stats("all.tsv", languages=[1]), "languages"),
        (lambda: corpus.augment("all.tsv", "out", snr=(1, 2, 3)), "snr"),
        (lambda: corpus.augment("all.tsv", "out", snr=5, copies=0), "copies"),
        (lambda: corpus.splice("all.tsv", "all.tsv", "out", count=1, model=3), "model"),
        (lambda: corpus.import_corpus("clips", "out", tier=3), "tier"),
    ],
)
def test_a_wrong_argument_is_named(manifest, call, named):
    with pytest.raises(PlaitError, match=named):
        call()
    assert not Path("out").exists()
