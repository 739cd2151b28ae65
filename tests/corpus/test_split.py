from itertools import combinations
from pathlib import Path

import pytest
from builders import silence, write_wav
from hypothesis import given
from hypothesis import strategies as st

from plait.corpus.manifest import Utterance, read_manifest
from plait.corpus.split import split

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
