import math
import re
from concurrent.futures import ThreadPoolExecutor

import openai
import pysubs2
import pytest
from builders import EXAMPLE, Loudness, ffmpeg, samples_of, segment, silence, write_wav
from servers import Interpreting, serving

import plait
from plait.engines import Recognition
from plait.errors import TranslationError

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # the client, of its translations


def connect(url, key="none"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0)


@pytest.fixture(scope="module")
def client(tiny):
    with serving(tiny) as url:
        yield connect(url)


@pytest.fixture(scope="module")
def quick_client(url):
    return connect(url)


@pytest.fixture(scope="module")
def expected(tiny):
    return plait.transcribe(EXAMPLE, model=tiny, languages="es,en")


def transcribe(client, **fields):
    defaults = {"file": EXAMPLE, "model": "whisper-1", "languages": ["es", "en"]}
    return client.audio.transcriptions.create(**defaults | fields)


@pytest.mark.model
def test_json_and_text(client, expected):
    answer = transcribe(client)
    openai.types.audio.Transcription.model_validate(answer.to_dict())
    assert answer.text == transcribe(client, response_format="text").strip() == expected.text
    assert {language.code for language in answer.languages} == {"es", "en"}


@pytest.mark.model
def test_verbose_json_gives_each_word_its_language(client, expected, tiny):
    granularities = ["word", "segment"]
    answer = transcribe(
        client, response_format="verbose_json", timestamp_granularities=granularities
    )
    openai.types.audio.TranscriptionVerbose.model_validate(answer.to_dict())
    found = [(word.word, word.start, word.end, word.language) for word in answer.words]
    assert found == [(word.text, word.start, word.end, word.language) for word in expected.words]
    assert [s.text for s in answer.segments] == [s.text for s in expected.segments]
    assert answer.duration == expected.duration
    for part in answer.segments:
        assert tiny.model.vocabulary.text(part.tokens).strip() == part.text
        assert part.seek / 100 == pytest.approx(part.start, abs=0.01)


@pytest.mark.parametrize("stream", [False, True])
def test_logprobs_are_the_words_confidences_and_add_up_to_the_text(stream):
    words = segment("Hello there. 我想 book 一个。 好的", pace=0.1).words
    model = Loudness()
    model.recognize_one = lambda speech, hints: Recognition.of(words)
    with serving(model) as url:
        answer = transcribe(connect(url), include=["logprobs"], stream=stream, languages=["zh"])
        *deltas, answer = answer if stream else [answer]
    for text, event in [(answer.text, answer), *((delta.delta, delta) for delta in deltas)]:
        assert "".join(entry.token for entry in event.logprobs) == text
        assert bytes(int(byte) for e in event.logprobs for byte in e.bytes).decode() == text
    assert {round(math.exp(entry.logprob), 2) for entry in answer.logprobs} == {0.9}
    assert bool(deltas) == stream


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@pytest.mark.model
def test_subtitles(client, expected, kind):
    cues = pysubs2.SSAFile.from_string(transcribe(client, response_format=kind), kind)
    assert " ".join(cue.plaintext for cue in cues).split() == expected.text.split()


@pytest.mark.model
def test_stream(client, expected):
    *deltas, done = transcribe(client, stream=True)
    assert "".join(event.delta for event in deltas) == done.text == expected.text


@pytest.mark.model
def test_one_language_rules_out_no_other(client):
    answer = transcribe(client, language="es", languages=openai.omit)
    assert {language.code for language in answer.languages} == {"es", "en"}


@pytest.mark.model
def test_prompt_sways_the_spelling_however_long_it_is(client, expected):
    prompt = "blah " * 900 + "GOOD MORNING EVERYONE. THANK YOU ALL FOR COMING."
    capitals = [
        re.findall("[A-Z]{3}", t) for t in (transcribe(client, prompt=prompt).text, expected.text)
    ]
    assert len(capitals[0]) > len(capitals[1])


def test_hints_reach_the_recognizer():
    class Attentive(Loudness):
        def recognize_one(self, speech, hints):
            self.hints = hints
            return super().recognize_one(speech, hints)

    with serving(model := Attentive()) as url:
        transcribe(connect(url), languages=["Mandarin", "en"], keywords=["A B", "C"], prompt="Hi")
    found = model.hints
    assert (found.languages, found.keywords, found.prompt) == (("zh", "en"), ("A B", "C"), "Hi")


@pytest.mark.model
def test_translations(small):
    with serving(small) as url:
        answer = connect(url).audio.translations.create(
            file=EXAMPLE, model="whisper-1", response_format="verbose_json"
        )
    openai.types.audio.TranslationVerbose.model_validate(answer.to_dict())
    assert answer.language == "english"
    assert answer.text.isascii()
    assert "project" in answer.text


def test_translation_without_a_model_for_it_loads_none():
    with serving(Loudness()) as url, pytest.raises(openai.BadRequestError, match="no model"):
        connect(url).audio.translations.create(file=EXAMPLE, model="whisper-1")


@pytest.mark.parametrize("answer", [TranslationError("too long"), ""])
@pytest.mark.parametrize("kind", ["json", "srt"])
def test_a_segment_that_is_not_translated_fails_the_request(answer, kind):
    with serving(Interpreting("One.", answer)) as url, pytest.raises(openai.APIError) as caught:
        connect(url).audio.translations.create(
            file=EXAMPLE, model="whisper-1", response_format=kind
        )
    assert (caught.value.status_code, caught.value.code) == (500, "translation_failed")


def test_models(quick_client):
    assert [model.id for model in quick_client.models.list()] == ["served", "whisper-1"]
    assert quick_client.models.retrieve("whisper-1").owned_by == "plait"


@pytest.mark.parametrize("name", ["small", "openai/whisper-base", "../.."])
def test_no_other_model_is_opened(quick_client, name):
    with pytest.raises(openai.NotFoundError) as caught:
        transcribe(quick_client, model=name)
    assert (caught.value.code, caught.value.param) == ("model_not_found", "model")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"file": ("dir/notes.mp3", b"not audio")}, "^notes.mp3: cannot be read as audio"),
        ({"file": ("empty.wav", b"")}, "empty.wav: the file is empty"),
        ({"languages": ["Elvish!"]}, "unknown language 'elvish!'"),
        ({"language": "zu"}, "does not know isiZulu"),
        ({"response_format": "docx"}, "response_format: .*'verbose_json'"),
        ({"include": ["logprobs"], "response_format": "srt"}, "include needs the response_format"),
        ({"include": ["words"]}, "include: .*'logprobs'"),
        ({"timestamp_granularities": ["word"]}, "needs the response_format verbose_json"),
        ({"keywords": [",".join(map(str, range(10_001)))]}, "too many keywords"),
    ],
)
@pytest.mark.model
def test_bad_request(client, fields, cause):
    with pytest.raises(openai.BadRequestError) as caught:
        transcribe(client, **fields)
    assert caught.value.type == "invalid_request_error"
    assert re.search(cause, caught.value.body["message"])


def test_damaged_audio_is_not_passed_off_as_whole(tmp_path):
    whole = write_wav(tmp_path / "a.wav", samples_of(EXAMPLE)).read_bytes()
    half = ("a.wav", whole[: len(whole) // 2])
    with serving(Interpreting()) as url:
        client = connect(url)
        with pytest.raises(openai.BadRequestError, match="cut short"):
            transcribe(client, file=half)
        with pytest.raises(openai.BadRequestError, match="cut short"):
            client.audio.translations.create(file=half, model="whisper-1", extra_body={"stream": 1})
        *_, done = transcribe(client, file=half, stream=True)
    assert done.partial
    assert "cut short" in done.notices[0]["message"]
    assert done.notices[0]["kind"] == "damaged_audio"


def test_another_audio_track_gets_a_notice_and_can_be_chosen(quick_client, tmp_path):
    inputs = ["-i", write_wav(tmp_path / "a.wav", silence(1)), "-t", 2, "-i", EXAMPLE]
    file = ffmpeg(*inputs, "-map", 0, "-map", 1, "-c:a", "flac", tmp_path / "dubbed.mka")
    default = transcribe(quick_client, file=file)
    second = transcribe(quick_client, file=file, extra_body={"track": 2})
    assert (default.text, "track" in default.notices[0]["message"]) == ("", True)
    assert second.text
    assert "notices" not in second.to_dict()


def test_several_at_once_each_get_their_own_answer(tmp_path):
    speech = samples_of(EXAMPLE)[:24000]
    files = [write_wav(tmp_path / f"{n}.wav", speech * n / 6) for n in range(1, 7)]
    with serving(Loudness()) as url, ThreadPoolExecutor(6) as pool:
        client = connect(url)
        texts = list(pool.map(lambda file: transcribe(client, file=file).text, files))
    assert texts == [plait.transcribe(file, model=Loudness()).text for file in files]
    assert len(set(texts)) == 6
