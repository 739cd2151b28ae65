"""Speakers in OpenAI's API. A stand-in finds them; tests of the real stage are elsewhere."""

import threading
from dataclasses import replace

import openai
import pytest
from builders import EXAMPLE, Loudness
from openai.types.audio import TranscriptionDiarized, TranscriptionStreamEvent
from pydantic import TypeAdapter
from servers import eventually, serving

from plait.errors import ModelError
from plait.pipeline.stages import STAGES


def alternating(transcript, audio):
    segments = enumerate(transcript.segments)
    labelled = (replace(segment, speaker=f"Speaker {1 + i % 2}") for i, segment in segments)
    return replace(transcript, segments=tuple(labelled))


@pytest.fixture
def use_stage(monkeypatch):
    """Gives the list of the numbers of speakers that the stage is asked for."""

    def use(stage):
        asked = []

        def make(transcriber):
            if count := transcriber.options.speakers:
                asked.append(count)
            return stage if count else None

        monkeypatch.setattr("plait.diarization.diarizer.load_diarizer", lambda threads: None)
        monkeypatch.setitem(STAGES, "speakers", make)
        return asked

    return use


def transcribe(url, **fields):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)
    usual = {"model": "gpt-4o-transcribe-diarize", "response_format": "diarized_json"}
    return client.audio.transcriptions.create(file=EXAMPLE, **usual | fields)


def test_speakers_get_letters_and_the_stream_has_the_same_segments(url, use_stage):
    asked = use_stage(alternating)
    answer = transcribe(url, chunking_strategy="auto")
    TranscriptionDiarized.model_validate(answer.to_dict())
    assert [segment.speaker for segment in answer.segments[:3]] == ["A", "B", "A"]
    assert " ".join(segment.text for segment in answer.segments) == answer.text

    strategy = {"type": "server_vad", "silence_duration_ms": 300}
    *events, done = transcribe(url, stream=True, chunking_strategy=strategy)
    for event in [*events, done]:
        TypeAdapter(TranscriptionStreamEvent).validate_python(event.to_dict())
    deltas, segments = events[::2], events[1::2]
    assert [s.to_dict() for s in segments] == [s.to_dict() for s in answer.segments]
    assert [delta.segment_id for delta in deltas] == [segment.id for segment in segments]
    assert "".join(delta.delta for delta in deltas) == done.text == answer.text
    assert asked == ["auto", "auto"]


def test_the_number_of_speakers_and_their_names_can_be_given(url, use_stage):
    asked = use_stage(alternating)
    answer = transcribe(url, extra_body={"speakers": 2, "speaker_names": ["A"]})
    assert ([segment.speaker for segment in answer.segments[:2]], asked) == (["A", "B"], ["2"])
    given = {"speakers": "auto", "speaker_names": ["Asha", "Wei"]}
    answer = transcribe(url, response_format="verbose_json", extra_body=given)
    assert [segment.speaker for segment in answer.segments[:2]] == ["Asha", "Wei"]


def test_a_server_that_always_finds_speakers_still_streams(use_stage):
    asked = use_stage(alternating)
    with serving(Loudness(), settings={"speakers": 3}) as url:
        assert list(transcribe(url, response_format="json", stream=True))[-1].text
        assert transcribe(url).segments[1].speaker == "B"
    assert asked == ["3"]


def test_a_missing_speaker_model_does_not_cost_the_transcript(url, monkeypatch):
    def fail(threads):
        raise ModelError("cannot download it")

    monkeypatch.setattr("plait.diarization.diarizer.load_diarizer", fail)
    answer = transcribe(url)
    assert {segment.speaker for segment in answer.segments} == {"unknown"}
    assert "cannot download it" in answer.notices[-1]["message"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"known_speaker_names": ["agent"]}, "cannot know a speaker from a sample"),
        ({"known_speaker_references": ["A" * 400_000]}, "known_speaker_references are not"),
        ({"include": ["logprobs"]}, "include needs"),
        ({"extra_body": {"speakers": 5000}}, "from 1 to 50"),
        ({"extra_body": {"speaker_names": ["x" * 201]}}, "200"),
        ({"response_format": "json", "stream": True, "extra_body": {"speakers": 2}}, "stream"),
    ],
)
def test_refusals(url, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        transcribe(url, **fields)


def test_the_stage_holds_a_turn_and_gives_way_as_it_reads(use_stage, monkeypatch):
    model, calls, has_begun = Loudness(), [], threading.Event()

    def stage(transcript, audio):
        calls.append(model.calls)
        has_begun.set()
        threading.Event().wait(0.7)  # in which the other upload comes, and has to wait
        calls.append(model.calls)
        eventually(lambda: list(audio.blocks()) and model.calls > calls[0])
        return alternating(transcript, audio)

    use_stage(stage)
    monkeypatch.setattr("plait.server.turns._SLICE", 0)
    with serving(model) as url:
        other = threading.Thread(
            target=lambda: has_begun.wait(60) and transcribe(url, response_format="json")
        )
        other.start()
        assert transcribe(url).segments[0].speaker == "A"
        other.join()
    assert calls[0] == calls[1]
