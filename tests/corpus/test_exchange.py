import gzip
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pympi
import pytest
from builders import EXAMPLE, RATE, samples_of, silence, write_wav
from praatio import textgrid

from plait.corpus.audio_loader import AudioLoader
from plait.corpus.exchange.commands import parse_command
from plait.corpus.manifest import read_manifest, write_manifest
from plait.formats import save
from plait.types.spans import Span
from plait.types.transcript import Segment, Transcript, Word
from plait.types.utterance import Utterance


@pytest.fixture
def corpus(cli, tmp_path):
    speech = samples_of(EXAMPLE)
    call = write_wav(tmp_path / "my audio/call.wav", speech, speech[::-1])
    utterances = [
        Utterance("a", "=我想 book", call, "s1", ("zh", "en"), 0.5, 2.5, 1, ("zh", "en")),
        Utterance(
            "b",
            '"sí", said he',
            call,
            "s10",
            ("es",),
            3,
            4,
            2,
            spans=(Span(0, 1, "es"),),
            source="x",
        ),
        Utterance("c", "whole", write_wav(tmp_path / "c.wav", speech[:RATE]), "s2"),
    ]
    write_manifest(tmp_path / "m.tsv", utterances)
    assert read_manifest(tmp_path / "m.tsv") == utterances
    return utterances


def imported(cli, source, *options, status=0):
    outcome = cli("corpus", "import", source, "-o", "new/m.tsv", "--overwrite", *options)
    assert outcome.status == status, outcome.err
    rows = read_manifest(Path("new/m.tsv"), with_audio=True)
    return [replace(u, path=u.path.resolve()) for u in rows], outcome.err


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
        assert AudioLoader().samples(after) == pytest.approx(
            AudioLoader().samples(before), abs=1e-4
        )


def test_kaldi_files_are_sorted_by_id_and_by_speaker_alike(cli, corpus, tmp_path):
    write_manifest(
        tmp_path / "m.tsv",
        [replace(u, speaker=s) for u, s in zip(corpus, ["s10", "s1", "s 1"], strict=True)],
    )
    cli("corpus", "export", "m.tsv", "--format", "kaldi", "-o", "out")
    rows = [line.split() for line in Path("out/utt2spk").read_text().splitlines()]
    assert rows == sorted(rows) == sorted(rows, key=lambda row: row[1])


@pytest.mark.model
def test_lhotse_itself_reads_ours_and_we_read_its_cuts(cli, corpus, stock_converter):
    cli("corpus", "export", "m.tsv", "--format", "lhotse", "-o", "out")
    script = """if True:
        import lhotse
        recordings = lhotse.load_manifest("out/recordings.jsonl")
        supervisions = lhotse.load_manifest("out/supervisions.jsonl")
        lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
        cuts = lhotse.CutSet.from_manifests(recordings, supervisions)
        cuts.trim_to_supervisions(keep_overlapping=False).to_file("cuts.jsonl.gz")
        lhotse.load_manifest("cuts.jsonl.gz").to_file("cuts.json")
    """
    subprocess.run([stock_converter.with_name("python"), "-c", script], check=True)
    for name in ("cuts.jsonl.gz", "cuts.json"):
        assert sorted(imported(cli, name)[0], key=lambda u: u.id) == corpus


def test_commands_are_never_run_and_all_problems_are_listed(cli):
    write(
        {
            "a.wav": None,
            "data/train/wav.scp": "r1 touch ran |\nr2 absent.wav\nr3 a.wav\nr3 a.wav\nr5 a.wav",
            "data/train/text": "r1 one\nr2 two\nr3 three\nr4 four\nr5 five\n",
        }
    )
    utterances, messages = imported(cli, "data/train", status=1)
    assert [u.id for u in utterances] == ["r5"]
    assert messages.replace("plait: data/train/", "").splitlines()[1:5] == [
        "wav.scp: line 1: this command starts 'touch', and plait runs none; "
        "give the audio file's path",
        "wav.scp: line 2: no audio file at 'absent.wav'",
        "wav.scp: line 4: the id 'r3' is also on line 3",
        "text: line 4: 'r4' is not in wav.scp",
    ]
    Path("new/m.tsv").unlink()
    source = {"type": "command", "channels": [0], "source": "touch ran"}
    supervision = {"id": "u", "recording_id": "r", "start": 0, "duration": 1, "text": "a"}
    cut = {
        "start": 0,
        "recording": {"id": "r", "sources": [source], "duration": 1},
        "supervisions": [supervision],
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
    rows, messages = imported(cli, "t.csv", "--column", "text=Frase", "-l", "Spanish")
    assert [(u.id, u.text, u.languages) for u in rows] == [
        ("1", "sí", ("es",)),
        ("b-1", "ya", ("es",)),
    ]
    assert "1 with no transcript" in messages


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
    rows, messages = imported(cli, "c")
    assert [(u.id, u.text, u.speaker) for u in rows] == [
        ("ana-1", "hola there", "ana"),
        ("bo-1", "hi", "bo"),
    ]
    assert "left out 1 with no transcript" in messages


TURNS = {
    "Ana": [(0, 2, "hola"), (3, 6, "y yo"), (9, 10, "pues xxx"), (11, 13, "sí")],
    "Bo": [(1.95, 3, "hello"), (5, 7, "me too"), (11.5, 12, "[laughs]"), (14, 15, "(inaudible)")],
}
KEPT = [("hola", "Ana", 0, 2), ("hello", "Bo", 1.95, 3), ("sí", "Ana", 11, 13)]


def check_turns(cli, source, *options):
    rows, messages = imported(cli, source, *options)
    assert [(u.text, u.speaker, u.start, u.end) for u in rows] == KEPT
    assert all(
        part in messages for part in ("2 overlapping", "2 unintelligible", "1 without words")
    )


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


@pytest.mark.parametrize("layout", ["kaldi", "lhotse", "nemo"])
def test_other_columns_survive_export_and_import(cli, layout):
    write({"a.wav": None, "m.tsv": "id\tpath\ttext\tConsent given\na\ta.wav\thola\tnot yet\n"})
    assert cli("corpus", "export", "m.tsv", "-f", layout, "-o", "out").status == 0
    assert imported(cli, "out")[0][0].extra == (("Consent given", "not yet"),)


def test_an_earlier_export_leaves_nothing_behind(cli, corpus):
    write({"b.tsv": "id\tpath\ttext\nz\tc.wav\tlast\n", "out/wav/mine.wav": None})
    export = "corpus", "export", "-f", "kaldi", "-o"
    cli(*export, "out", "m.tsv")
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    write({"long.tsv": "id\tpath\ttext\tend\nz\tmy audio/call.wav\tlast\t900\n"})
    assert cli(*export, "out", "b.tsv").status == 1
    assert "call.wav: ends at" in cli(*export, "out", "long.tsv", "--overwrite").err
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before
    assert cli(*export, "out", "b.tsv", "--overwrite").status == 0
    cli(*export, "fresh", "b.tsv")
    names = [{path.name for path in Path(folder).rglob("*")} for folder in ("out", "fresh")]
    assert names[0] == names[1] | {"mine.wav"}


@pytest.mark.parametrize(
    ("command", "file", "channel"),
    [
        ("flac -c -d -s a.flac |", "a.flac", None),
        ("flac -cds 'my a.flac'|", "my a.flac", None),
        ("/opt/sph2pipe -f wav -p -c 2 a.sph |", "a.sph", 2),
        ("sox a.mp3 -t wav -r 16000 -b 16 -c 1 - |", "a.mp3", None),
        ("sox -t wav a.wav -t wav - remix 2 rate 16k |", "a.wav", 2),
        ("sph2pipe -f wav -c 1 a.sph | sox -t wav - -r 16000 -t wav - |", "a.sph", 1),
        ("ffmpeg -v 8 -i a.mp4 -map_channel 0.0.1 -ar 16000 -f wav - |", "a.mp4", 2),
    ],
)
def test_decoding_commands_give_their_file_and_channel(command, file, channel):
    assert parse_command(command) == (file, channel)


@pytest.mark.parametrize(
    "command",
    [
        "sox a.wav -t wav - speed 0.9 |",
        "sox a.wav -t wav - trim 1 2 |",
        "sox a.wav -t wav - remix 1 2 |",
        "sox --vol 0.5 a.wav -t wav - |",
        "sox -r 8000 a.wav -t wav - |",
        "sox a.wav b.wav -t wav - |",
        "sph2pipe -f wav -t 1:2 a.sph |",
        "flac -c -d -s a.flac | sox -t wav - -t wav - speed 1.1 |",
        "flac -c -d --skip=100 a.flac |",
        "ffmpeg -ss 3 -i a.mp4 -f wav - |",
        "cat a.wav; touch ran |",
        "cat $DATA/a.wav |",
        "| cat a.wav",
        "|",
    ],
)
def test_commands_that_do_more_than_decode_are_refused(command):
    with pytest.raises(ValueError, match="plait runs none"):
        parse_command(command)


def test_kaldi_with_commands(cli):
    scp = "a sph2pipe -f wav -p -c 2 a.sph |\nb sox a.sph -t wav - speed 0.9 |\n"
    write({"a.sph": None, "d/wav.scp": scp, "d/text": "a one\nb two\n"})
    [utterance], messages = imported(cli, "d", status=1)
    assert (utterance.id, utterance.path.name, utterance.channel) == ("a", "a.sph", 2)
    assert "wav.scp: line 2: this command changes the sound with 'speed 0.9'" in messages


def test_nemo_with_a_language_for_each_phrase(cli):
    text = [{"str": "quiero el", "lang": "es"}, {"str": "red one", "lang": "en"}]
    lines = [json.dumps({"audio_filepath": name, "text": text}) for name in ("a.wav", "no.wav")]
    write({"a.wav": None, "n.json": "\n".join([*lines, lines[0][:30]])})
    [utterance], messages = imported(cli, "n.json", status=1)
    assert (utterance.text, utterance.languages) == ("quiero el red one", ("es", "en"))
    assert utterance.tags == ("es", "es", "en", "en")
    assert "line 2: no audio file" in messages
    assert "line 3: not JSON" in messages


def test_lhotse_cuts_as_one_array(cli):
    sources = [{"type": "file", "channels": [0], "source": "a.wav"}]
    shared = {"recording_id": "r", "start": 1, "duration": 2, "text": "a"}
    supervisions = [
        shared | {"id": language, "language": language}
        for language in ("English-Spanish", "Nonesuch", "Singaporean English")
    ]
    recording = {"id": "r", "sources": sources, "duration": 20}
    cut = {"start": 3, "recording": recording, "supervisions": supervisions}
    write({"a.wav": None, "d/cuts.json": json.dumps([cut], indent=2)})
    utterances, messages = imported(cli, "d", status=1)
    assert [(u.languages, u.start, u.end) for u in utterances] == [
        (("en", "es"), 4, 6),
        (("en",), 4, 6),
    ]
    assert "item 1: unknown language 'nonesuch'" in messages
    assert len(imported(cli, "d", "-l", "en")[0]) == 3


def test_common_voice_spontaneous_speech(cli):
    table = (
        "client_id\taudio_id\taudio_file\tprompt\ttranscription\tlanguage\tsplit\n"
        "ab\t1\ts-1.mp3\tWhy?\t我的电话\tHeng Hua\ttrain\n"
        "ab\t2\ts-2.mp3\tWhy?\t\tHeng Hua\t\n"
    )
    write({"ss/audios/s-1.mp3": None, "ss/audios/s-2.mp3": None, "ss/ss-corpus-cpx.tsv": table})
    [utterance], messages = imported(cli, "ss")
    clip = Path("ss/audios/s-1.mp3").resolve()
    assert utterance == Utterance("s-1", "我的电话", clip, "ab", ("cpx",))
    assert dict(utterance.extra)["split"] == "train"
    assert "1 with no transcript (ss/ss-corpus-cpx.tsv: line 3)" in messages


def test_bad_rows_and_files_are_listed_and_the_rest_written(cli):
    write({"c/a.wav": None, "c/a.txt": "hola", "c/b.txt": "ya", "c/README.txt": "About"})
    write({"t.csv": "path,text\nc/a.wav,one, two\nc/b.wav,x\nc/a.wav,hola\n"})
    for source, causes in [
        ("c", ["b.txt: found no audio"]),
        ("t.csv", ["2: 3 cells", "3: no audio"]),
    ]:
        utterances, messages = imported(cli, source, status=1)
        assert [u.text for u in utterances] == ["hola"]
        assert all(cause in messages for cause in causes)


def write_eaf(name, tiers, participant=None):
    document = pympi.Eaf()
    for tier, intervals in tiers.items():
        document.add_tier(tier, part=participant)
        for start, end, text in intervals:
            document.add_annotation(tier, round(start * 1000), round(end * 1000), text)
    Path(name).parent.mkdir(exist_ok=True)
    document.to_file(name)


def test_every_file_without_audio_is_listed(cli):
    for number in range(25):
        write_eaf(f"f/{number}.eaf", {"A": [(0, 1, "hola")]})
    write({"f/3.wav": None})
    utterances, messages = imported(cli, "f", status=1)
    assert [u.id for u in utterances] == ["3-0001"]
    assert messages.count("found no audio") == 24


@pytest.mark.parametrize(
    ("tier", "participant", "options", "speakers"),
    [
        ("A", None, [], ["1/A", "2/A"]),
        ("default", None, [], ["1/default", "2/default"]),
        ("Kichwa", None, [], ["1/Kichwa", "2/Kichwa"]),
        ("tx@S1", None, [], ["1/S1", "2/S1"]),
        ("tx@Ana", None, [], ["Ana", "Ana"]),
        ("A", "Ana", [], ["Ana", "Ana"]),
        ("Ana", None, ["--shared-tiers"], ["Ana", "Ana"]),
    ],
)
def test_a_tier_name_is_not_assumed_to_be_one_speaker(cli, tier, participant, options, speakers):
    for number in (1, 2):
        write_eaf(f"f/{number}.eaf", {tier: [(0, 1, "hola")]}, participant)
        write({f"f/{number}.wav": None})
    assert [u.speaker for u in imported(cli, "f", *options)[0]] == speakers


def test_language_tier(cli):
    speech = [
        (0, 2, "ñuka wasi"),
        (3, 6, "ñuka casa grande"),
        (7, 8, "shuk carro"),
        (9, 10, "ya"),
        (11, 12, "ari no ya"),
    ]
    labels = [
        (0, 2, "Kichwa"),
        (3, 4, "qu"),
        (4, 5, "es"),
        (5, 6, "es"),
        (7, 8, "Kichwa-Spanish"),
        (11, 12, "qu es es"),
    ]
    write_eaf("a.eaf", {"speech": speech, "lang": labels})
    write({"a.wav": None})
    utterances, _ = imported(cli, "a.eaf", "--language-tier", "lang")
    assert [(u.languages, u.tags) for u in utterances] == [
        (("qu",), ("qu", "qu")),
        (("qu", "es"), ("qu", "es", "es")),
        (("qu", "es"), ()),
        ((), ()),
        (("qu", "es"), ("qu", "es", "es")),
    ]
    assert utterances[1].spans == (Span(0, 1, "qu"), Span(1, 3, "es"))


def test_language_tier_that_subdivides_the_speech(cli):
    write({"a.wav": None})
    document = pympi.Eaf()
    document.add_linguistic_type("words", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("lang", "words", "default")
    document.add_annotation("default", 0, 2000, "shuk carro")
    document.add_ref_annotation("lang", "default", 1000, "qu")
    document.add_ref_annotation("lang", "default", 1000, "es", prev=f"a{document.maxaid}")
    document.to_file("a.eaf")
    [utterance], _ = imported(cli, "a.eaf", "--language-tier", "lang")
    assert (utterance.tags, utterance.spans) == (("qu", "es"), ())


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_is_read_to_its_end_or_refused(cli, form):
    write({"a.wav": None})
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("Ana", [(0, 1, 'item [1] = "a"!'), (1, 2, "last")], 0, 2))
    grid.save("a.TextGrid", form, includeBlankSpaces=True)
    text = Path("a.TextGrid").read_text().rstrip()
    write({"a.TextGrid": text[:-3]})
    assert "cut short" in refused(cli, "a.TextGrid")
    write({"a.TextGrid": text})
    assert [u.text for u in imported(cli, "a.TextGrid")[0]] == ['item [1] = "a"!', "last"]


@pytest.mark.parametrize("partial", [False, True])
def test_a_partial_transcript_is_said_to_be(cli, partial):
    write({"talk.wav": None})
    words = Word("hola", 1, 2, "es", 1), Word("you", 2, 3, "en", 1)
    save(Transcript(20, (Segment(words),), partial=partial, audio=Path("talk.wav")), "talk.json")
    [utterance], messages = imported(cli, next(Path().glob("*.json")), status=int(partial))
    assert (utterance.text, utterance.tags) == ("hola you", ("es", "en"))
    assert ("is marked partial" in messages) == ("partial" in dict(utterance.extra)) == partial
