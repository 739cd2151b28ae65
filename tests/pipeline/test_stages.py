"""A stage is added by one entry in the table, and may cut the segments again."""

from dataclasses import replace

import pytest
from builders import EXAMPLE, Loudness

import plait
from plait.pipeline.stages import STAGES


def a_speaker_for_each_word(transcript, audio):
    words = enumerate(transcript.words)
    return replace(transcript, segments=tuple(plait.Segment((w,), None, f"S{n}") for n, w in words))


@pytest.fixture(autouse=True)
def stage(monkeypatch):
    """It is asked for by --verbatim, which stands in for an option of its own."""
    monkeypatch.setattr("plait.pipeline.transcriber.cached_model", lambda *_: Loudness())
    monkeypatch.setitem(
        STAGES, "verbatim", lambda t: a_speaker_for_each_word if t.options.verbatim else None
    )


def test_the_command_prints_the_segments_of_the_stage_and_not_those_that_were_streamed(cli):
    words = plait.transcribe(EXAMPLE).words
    assert len(words) > 1
    expected = [f"S{n}: {word.text}" for n, word in enumerate(words)]
    assert cli("transcribe", EXAMPLE, "--verbatim").out.splitlines() == expected
    assert "S0" not in cli("transcribe", EXAMPLE).out
