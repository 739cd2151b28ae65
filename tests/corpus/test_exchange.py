import gzip
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pympi
import pytest
from builders import EXAMPLE, RATE, samples_of, silence, write_wav
from praatio import textgrid

from plait.corpus.manifest import Utterance, read_manifest, write_manifest
from plait.corpus.sounds import Sounds
from plait.switching import Span


@pytest.fixture
def corpus(cli, tmp_path):
    speech = samples_of(EXAMPLE)
    call = write_wav(tmp_path / "my audio/call.wav", speech, speech[::-1])
    utterances = [
        Utterance("a", "=我想 book", call, "s1", ("zh", "en"), 0.5, 2.5, 1, ("zh", "en")),
        Utterance("b", '"sí", said he', call, "s10", ("es",), 3, 4, 2, spans=(Span(0, 1, "es"),)),
        Utterance("c", "whole", write_wav(tmp_path / "c.wav", speech[:RATE]), "s2"),
    ]
    write_manifest(tmp_path / "m.tsv", utterances)
    assert read_manifest(tmp_path / "m.tsv") == utterances
    return utterances


def imported(cli, source, *options):
    outcome = cli("corpus", "import", source, "-o", "new/m.tsv", "--overwrite", *options)
    assert outcome.status == 0, outcome.err
    found = read_manifest(Path("new/m.tsv"), with_audio=True)
    return [replace(u, path=u.path.resolve()) for u in found], outcome.err


def refused(cli, source, *options):
    outcome = cli("corpus", "import", source, "-o", "new/m.tsv", *options)
    assert outcome.status == 1
    assert not Path("new/m.tsv").exists()
    return outcome.err


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            write_wav(Path(name), silence(20))
        else:
            Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("layout", ["lhotse", "nemo"])
def test_json_layouts_keep_everything(cli, corpus, layout):
    assert cli("corpus", "export", "m.tsv", "--format", layout, "-o", "out").status == 0
    assert imported(cli, "out")[0] == corpus


def test_kaldi_keeps_text_and_sound(cli, corpus):
    cli("corpus", "export", "m.tsv", "--format", "kaldi", "-o", "out")
    for before, after in zip(corpus, imported(cli, "out")[0], strict=True):
        assert replace(after, path=None, end=None) == replace(
            before, path=None, end=None, channel=None, spans=()
        )
        assert Sounds().samples(after) == pytest.approx(Sounds().samples(before), abs=1e-4)


def test_kaldi_files_are_sorted_by_id_and_by_speaker_alike(cli, corpus, tmp_path):
    write_manifest(
        tmp_path / "m.tsv",
        [replace(u, speaker=s) for u, s in zip(corpus, ["s10", "s1", "s 1"], strict=True)],
    )
    cli("corpus", "export", "m.tsv", "--format", "kaldi", "-o", "out")
    rows = [line.split() for line in Path("out/utt2spk").read_text().splitlines()]
    assert rows == sorted(rows) == sorted(rows, key=lambda row: row[1])


def test_lhotse_itself_reads_ours_and_we_read_its_cuts(cli, corpus, stock_converter):
    cli("corpus", "export", "m.tsv", "--format", "lhotse", "-o", "out")
    script = """if True:
        import lhotse
        recordings = lhotse.load_manifest("out/recordings.jsonl")
        said = lhotse.load_manifest("out/supervisions.jsonl")
        lhotse.validate_recordings_and_supervisions(recordings, said, read_data=True)
        cuts = lhotse.CutSet.from_manifests(recordings, said)
        cuts.trim_to_supervisions(keep_overlapping=False).to_file("cuts.jsonl.gz")
    """
    subprocess.run([stock_converter.with_name("python"), "-c", script], check=True)
    assert sorted(imported(cli, "cuts.jsonl.gz")[0], key=lambda u: u.id) == corpus


def test_commands_are_refused_and_all_problems_are_reported_together(cli):
    write(
        {
            "a.wav": None,
            "data/train/wav.scp": "r1 touch ran |\nr2 absent.wav\nr3 a.wav\nr3 a.wav\n",
            "data/train/text": "r1 one\nr2 two\nr3 three\nr4 four\n",
        }
    )
    assert refused(cli, "data/train").replace("plait: data/train/", "").splitlines() == [
        "wav.scp: line 1: this is a command, and plait runs none; give the audio file's path",
        "wav.scp: line 2: no audio file at 'absent.wav'",
        "wav.scp: line 4: the id 'r3' is also on line 3",
        "text: line 4: 'r4' is not in wav.scp",
    ]
    source = {"type": "command", "channels": [0], "source": "touch ran"}
    said = {"id": "u", "recording_id": "r", "start": 0, "duration": 1, "text": "a"}
    cut = {
        "start": 0,
        "recording": {"id": "r", "sources": [source], "duration": 1},
        "supervisions": [said],
    }
    Path("cuts.jsonl.gz").write_bytes(gzip.compress(json.dumps(cut).encode()))
    assert "line 1: the audio of 'r' is a command" in refused(cli, "cuts.jsonl.gz")
    assert not Path("ran").exists()


def test_common_voice(cli):
    header = "client_id\tpath\tsentence_id\tsentence\tup_votes\tlocale\tsegment\n"
    write(
        {
            "cv/clips/x_1.mp3": None,
            "cv/validated.tsv": f'{header}ab\tx_1.mp3\t9\t"你好\t2\tzh-CN\t\n',
        }
    )
    clip = Path("cv/clips/x_1.mp3").resolve()
    assert imported(cli, "cv")[0] == [Utterance("x_1", '"你好', clip, "ab", ("zh",))]


def test_table_with_its_own_column_names(cli):
    write(
        {
            "a/1.wav": None,
            "b/1.wav": None,
            "t.csv": "File name;Text;Frase\na/1.wav;no;sí\nb\\1.wav;no;ya\na/1.wav;;\n",
        }
    )
    found, said = imported(cli, "t.csv", "--column", "text=Frase", "-l", "Spanish")
    assert [(u.id, u.text, u.languages) for u in found] == [
        ("1", "sí", ("es",)),
        ("b-1", "ya", ("es",)),
    ]
    assert "1 with no transcript" in said


def test_folder(cli):
    write(
        {
            "c/ana/1.WAV": None,
            "c/ana/1.txt": "\ufeffhola\r\nthere",
            "c/ana/._1.wav": "junk",
            "c/bo/1.wav": None,
            "c/bo/1.lab": "hi",
            "c/bo/2.wav": None,
        }
    )
    found, said = imported(cli, "c")
    assert [(u.id, u.text, u.speaker) for u in found] == [
        ("ana-1", "hola there", "ana"),
        ("bo-1", "hi", "bo"),
    ]
    assert "left out 1 with no transcript" in said


TURNS = {
    "Ana": [(0, 2, "hola"), (3, 6, "y yo"), (9, 10, "pues xxx"), (11, 13, "sí")],
    "Bo": [(1.95, 3, "hello"), (5, 7, "me too"), (11.5, 12, "[laughs]"), (14, 15, "(inaudible)")],
}
KEPT = [("hola", "Ana", 0, 2), ("hello", "Bo", 1.95, 3), ("sí", "Ana", 11, 13)]


def check_turns(cli, source, *options):
    found, said = imported(cli, source, *options)
    assert [(u.text, u.speaker, u.start, u.end) for u in found] == KEPT
    assert all(part in said for part in ("2 overlapping", "2 unintelligible", "1 without words"))


def test_elan_with_text_on_dependent_tiers(cli):
    write({"media/the talk.wav": None})
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/gone/the%20talk.wav", "./media/the%20talk.wav")
    document.add_linguistic_type("same", "Symbolic_Association", timealignable=False)
    for speaker, turns in TURNS.items():
        document.add_tier(f"ref@{speaker}", part=speaker)
        for kind in ("tx", "ft"):
            document.add_tier(f"{kind}@{speaker}", "same", f"ref@{speaker}", part=speaker)
        for start, end, text in turns:
            document.add_annotation(f"ref@{speaker}", round(start * 1000), round(end * 1000), "001")
            for kind, value in (("tx", text), ("ft", "a translation")):
                document.add_ref_annotation(
                    f"{kind}@{speaker}", f"ref@{speaker}", end * 1000 - 1, value
                )
    document.to_file("talk.eaf")
    assert "say with --tier" in refused(cli, "talk.eaf")
    assert "'tx@Ana'" in refused(cli, "talk.eaf", "--tier", "words")
    check_turns(cli, "talk.eaf", "--tier", "TX@*")


@pytest.mark.parametrize(
    ("form", "encoding"), [("long_textgrid", "utf-16"), ("short_textgrid", "utf-8-sig")]
)
def test_praat(cli, form, encoding):
    write({"field/talk.wav": None})
    grid = textgrid.Textgrid()
    for name, turns in [*TURNS.items(), ("notes", [(0, 9, "windy")])]:
        grid.addTier(textgrid.IntervalTier(name, turns, 0, 20))
    grid.save(str(path := Path("field/talk.TextGrid")), form, includeBlankSpaces=True)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    check_turns(cli, "field", "--tier", "Ana,Bo")


@pytest.mark.parametrize("name", ["a.eaf", "a.TextGrid", "a.jsonl", "a.csv"])
def test_junk_is_named(cli, name):
    write({name: "junk\n", "a.wav": None})
    assert refused(cli, name).startswith(f"plait: {name}: ")
