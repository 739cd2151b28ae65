from itertools import combinations
from pathlib import Path

import pytest
from builders import silence, write_wav
from hypothesis import given
from hypothesis import strategies as st

from plait.corpus.manifest import read_manifest
from plait.corpus.splitting import split
from plait.types.utterance import Utterance

SHARES = {"train": 0.8, "dev": 0.1, "test": 0.1}


@given(st.lists(st.integers(1, 30), min_size=6, max_size=20), st.integers(0, 9))
def test_speakers_are_kept_apart_and_nothing_is_lost(sizes, seed):
    utterances = [
        Utterance(f"{s}-{n}", "a", speaker=str(s))
        for s, size in enumerate(sizes)
        for n in range(size)
    ]
    parts = split(utterances, SHARES, seed).parts.values()
    assert all(parts)
    assert sorted(u.id for part in parts for u in part) == sorted(u.id for u in utterances)
    for one, other in combinations(parts, 2):
        assert not {u.speaker for u in one} & {u.speaker for u in other}
    assert [set(part) for part in split(utterances[::-1], SHARES, seed).parts.values()] == [
        set(part) for part in parts
    ]


def test_with_few_speakers_recordings_are_kept_apart(cli, tmp_path):
    for n in range(10):
        write_wav(tmp_path / f"{n}.wav", silence(1))
    rows = "".join(f"u{n}\t{n % 10}.wav\tword\ts{n % 3}\n" for n in range(50))
    Path("m.tsv").write_text(f"id\tpath\ttext\tspeaker\n{rows}")
    assert "No recording is in two parts" in cli("corpus", "split", "m.tsv", "-o", "out").err
    parts = [read_manifest(tmp_path / f"out/{name}.tsv", with_audio=True) for name in SHARES]
    assert [(len(part), len({u.path for u in part})) for part in parts] == [(40, 8), (5, 1), (5, 1)]
    assert cli("corpus", "split", "m.tsv", "-o", "out").status == 1


def test_too_few_to_keep_apart():
    with pytest.raises(Exception, match="cannot make 3 parts"):
        split([Utterance(str(n), "a", Path("one.wav")) for n in range(9)], SHARES, 0)


def test_spellings_of_one_speaker_or_recording_stay_together(tmp_path):
    names = ["Raúl", "Rau\u0301l", "RAÚL", "Ana", "ana", "Bo"]
    paths = ["é.wav", "e\u0301.wav", "x/../é.wav", "b.wav", "B.WAV", "c.wav"]
    utterances = [
        Utterance(str(n), "a", tmp_path / path, name)
        for n, (name, path) in enumerate(zip(names, paths, strict=True))
    ]
    for by in ("speaker", "recording"):
        parts = split(utterances, dict.fromkeys(SHARES, 1 / 3), 0, by).parts.values()
        assert sorted("".join(u.id for u in part) for part in parts) == ["012", "34", "5"]


def test_an_earlier_split_leaves_no_part_behind(cli):
    Path("m.tsv").write_text("id\ttext\n" + "".join(f"u{n}\tword\n" for n in range(20)))
    cli("corpus", "split", "m.tsv", "-o", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    again = "corpus", "split", "m.tsv", "-o", "out", "--test", "0"
    assert cli(*again).status == 1
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    assert cli(*again, "--overwrite").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["dev.tsv", "train.tsv"]

    Path("out/test.tsv").write_text("id\ttext\nother\ta set of its own\n")
    assert "test.tsv: kept" in cli(*again, "--overwrite").err
    assert read_manifest(Path("out/test.tsv"))[0].id == "other"


def test_the_input_is_never_removed_as_stale(cli):
    Path("test.tsv").write_text("id\ttext\n" + "".join(f"u{n}\tword\n" for n in range(20)))
    assert cli("corpus", "split", "test.tsv", "-o", ".", "--test", "0", "--overwrite").status == 2
    assert len(read_manifest(Path("test.tsv"))) == 20
