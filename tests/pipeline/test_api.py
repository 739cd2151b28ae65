"""The Python API: one set of options and one transcriber behind every function."""

import asyncio
import inspect
import io
import json
import pydoc
from dataclasses import fields, replace
from pathlib import Path

import httpx
import pytest
import typer
from builders import EXAMPLE, RATE, Loudness, samples_of, segment, transcript, write_wav
from servers import Gated, Interpreting, serving

import plait
from plait.cli.app import application
from plait.options import FOR_FILES, SPEAKERS, TRANSLATION


@pytest.fixture
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = samples_of(EXAMPLE)[: 3 * RATE]
    return [write_wav(Path(f"{name}.wav"), samples * gain) for name, gain in (("a", 1), ("b", 0.5))]


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("transcribe", ()),
        ("evaluate", TRANSLATION),
        ("live", (*FOR_FILES, *SPEAKERS)),
        ("serve", (*FOR_FILES, "translate_to")),
    ],
)
def test_each_option_is_in_the_command_and_in_the_help_of_its_function(name, left_out):
    options = {field.name for field in fields(plait.Options)} - set(left_out)
    command = typer.main.get_command(application(name)).commands[name]
    assert options <= {parameter.name for parameter in command.params}
    function = getattr(plait, name)
    assert options <= inspect.signature(function).parameters.keys()
    assert all(f"{option}: " in pydoc.render_doc(function) for option in options)


@pytest.mark.parametrize(
    "settings",
    [
        {"languages": 5},
        {"languages": ["en", 5]},
        {"keywords": b"abc"},
        {"prompt": ["a"]},
        {"verbatim": "perhaps"},
        {"chinese": 1},
        {"channels": "both"},
        {"track": 0},
        {"threads": -1},
        {"lm": 3},
        {"model": 5},
        {"language": "en"},
    ],
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(plait.UsageError, match=next(iter(settings))):
        plait.transcribe(EXAMPLE, **{"model": Loudness()} | settings)


def test_an_option_that_the_engine_cannot_honour_is_refused(clips):
    model = Gated()
    model.capabilities = replace(model.capabilities, options=frozenset())
    with pytest.raises(plait.UsageError, match="loudness engine cannot use --prompt"):
        plait.transcribe(clips[0], model=model, prompt="Hello.")
    with serving(model) as url:  # but OpenAI's clients send a prompt as a matter of course
        route, files = f"{url}/v1/audio/transcriptions", {"file": clips[0].read_bytes()}
        assert httpx.post(route, files=files, data={"prompt": "Hello."}).json()["text"]


def test_a_request_overrides_the_servers_options_for_itself_alone(clips):
    with serving(model := Gated(), settings={"languages": "es,en", "verbatim": True}) as url:
        route, files = f"{url}/v1/audio/transcriptions", {"file": clips[0].read_bytes()}
        httpx.post(route, files=files, data={"languages": "zh", "lm": "/a"}).raise_for_status()
        assert (model.hints.languages, model.hints.verbatim) == (("zh",), True)
        httpx.post(route, files=files).raise_for_status()
        assert (model.hints.languages, model.hints.rescorer) == (("es", "en"), None)


def test_translation_is_a_stage_of_every_interface(clips):
    whole = plait.transcribe(clips[0], model=Interpreting(), translate_to="en")
    [many] = plait.transcribe_many(clips[:1], model=Interpreting(), translate_to="en")
    assert whole.translation
    assert many.transcript == whole
    with serving(Interpreting()) as url:
        route, files = f"{url}/v1/audio/transcriptions", {"file": clips[0].read_bytes()}
        answer = httpx.post(route, files=files, data={"translate_to": "en"}).json()
    assert answer["translation"] == whole.translation


def test_a_transcript_records_how_it_was_made_but_not_where(clips, tmp_path):
    (lm := tmp_path / "tiny.arpa").write_text(
        "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t<s>\n-0.3\t</s>\n-0.3\ta\n\n\\end\\\n"
    )
    made = plait.transcribe(clips[0], model=Loudness(), languages="English", lm=lm, threads=1)
    provenance = plait.load(plait.save(made, "a.json")).provenance
    assert provenance.model == "loudness"
    assert provenance.options == {"languages": ["en"], "lm": "tiny.arpa"}


def test_many_recordings_give_a_result_each_in_order(clips):
    recordings = [clips[0], "absent.wav", io.BytesIO(clips[1].read_bytes()), samples_of(clips[0])]
    first, absent, second, array = plait.transcribe_many(iter(recordings), model=Loudness())
    texts = [plait.transcribe(clip, model=Loudness()).text for clip in clips]
    assert [first.text, second.text, array.text] == [*texts, texts[0]]
    assert (first.transcript.audio, second.transcript.audio) == (clips[0], None)
    assert absent.to_dict() == {"error": absent.error}
    with pytest.raises(plait.AudioError, match="absent"):
        _ = absent.text
    with pytest.raises(plait.UsageError, match="list"):
        plait.transcribe_many("a.wav", model=Loudness())


def test_many_recordings_are_written_and_resumed(clips):
    def run(**settings):
        return list(plait.transcribe_many(["."], model=Loudness(), output_dir="out", **settings))

    assert [result.written for result in run()] == [(Path("out/a.txt"),), (Path("out/b.txt"),)]
    assert all("exists" in result.error for result in run())
    Path("out/b.txt").unlink()
    assert [bool(result.transcript) for result in run(resume=True)] == [False, True]


def test_segments_and_updates_can_be_awaited(clips):
    async def collect(run):
        return [item async for item in run]

    expected = plait.transcribe(clips[0], model=Loudness()).segments
    assert tuple(asyncio.run(collect(plait.stream(clips[0], model=Loudness())))) == expected

    async def listen(live):
        updates = asyncio.create_task(collect(live))
        await asyncio.sleep(0)
        live.feed(samples_of(clips[0]))
        live.close()
        return [word for update in await updates for s in update.final for word in s.words]

    live = plait.live(model=Loudness())
    assert asyncio.run(listen(live)) == list(live.transcript.words) != []


def test_evaluate_gives_what_the_command_prints(clips, cli, monkeypatch):
    text = plait.transcribe(clips[0], model=Loudness()).text
    Path("test.tsv").write_text(f"id\tpath\ttext\na\ta.wav\t{text}\nb\tb.wav\tsomething else\n")
    stages = []
    result = plait.evaluate(
        "test.tsv", model=Loudness(), languages="en", on_progress=lambda *step: stages.append(step)
    )
    assert 0 < result.mer == result.to_dict()["mer"]
    assert (result.hypotheses["a"].text, stages[-1]) == (text, ("test.tsv", 1))
    monkeypatch.setattr("plait.pipeline.transcriber.cached_model", lambda *arguments: Loudness())
    assert json.loads(cli("evaluate", "test.tsv", "-l", "en", "--json").out) == result.to_dict()


def test_convert_writes_files_and_replaces_none(clips):
    plait.save(saved := transcript(segment("我想 book 一个 meeting")), "a.json")
    result = plait.convert("a.json", formats=["srt", "txt"], output_dir="out")
    assert [path.read_text("utf-8") for path in result.written] == [
        plait.render(saved, kind) for kind in ("srt", "txt")
    ]
    with pytest.raises(plait.PlaitError, match="exists"):
        plait.convert("a.json", output="out/a.srt")
