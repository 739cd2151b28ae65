import shutil
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import ctranslate2
import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, segment, transcript
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

import plait
from plait.audio.decode import AudioFile
from plait.engines.whisper.names import translates
from plait.models.cache import converted
from plait.pipeline.translate import translations
from plait.translation.model import KIND

pytestmark = pytest.mark.model

T5, FLAN = "google-t5/t5-small", "google/flan-t5-small"


@pytest.fixture(scope="module")
def spoken(small):
    return plait.transcribe(EXAMPLE, model=small, languages="en,es")


def test_whisper_puts_spanish_into_english_and_leaves_english_alone(spoken, small):
    result = plait.translate(spoken, "en", model=small)
    for found in result.segments:
        assert bool(found.gloss) == any(word.language == "es" for word in found.words)
    assert "project" in result.translation


def test_a_model_that_was_not_trained_to_translate_is_not_asked_to(spoken, monkeypatch):
    assert not translates("turbo")
    monkeypatch.setenv("PLAIT_LISTENER", "tiny")
    assert any(s.gloss for s in plait.translate(spoken, "en", model=Loudness()).segments)


def test_without_the_sound_there_is_a_notice(spoken, tiny):
    result = plait.translate(replace(spoken, audio=None), "en", model=tiny)
    assert result.words == spoken.words
    assert "sound" in result.notices[0].message


def test_each_segment_is_given_its_own_sound():
    class Echo:
        target = "de"

        def translate(self, segment, samples):
            first = round((segment.start - 0.1) * RATE)
            assert (samples == sound[first : first + len(samples)]).all()
            return f"{len(samples) / RATE:.1f}"

    sound = samples_of(EXAMPLE)
    starts = [7.5, 0.2, 0.4, 3.1]
    said = transcript(*(segment("a b c d", start=start) for start in starts))
    results = translations(said, AudioFile.open(EXAMPLE), Echo())
    assert [found.translation for _, found in results] == ["1.4"] * 4


def test_t5_small_translates_english():
    result = plait.translate(transcript(segment("The house is wonderful.")), "de", translator=T5)
    assert result.translation == "Das Haus ist wunderbar."


def test_other_languages_reach_t5_through_english(spoken, small):
    result = plait.translate(spoken, "de", translator=T5, model=small)
    assert "Fragen" in result.translation
    assert "Projekt" in result.translation


def test_a_language_that_the_model_lacks_is_refused():
    with pytest.raises(plait.LanguageError, match="only to German, French, Romanian"):
        plait.translate(transcript(), "vi", translator=T5)


def test_a_translator_that_cannot_be_loaded_does_not_cost_the_transcript(cli):
    outcome = cli("transcribe", EXAMPLE, "-m", "tiny", "-t", "de", "--translator", "./absent")
    assert (outcome.status, "morning" in outcome.out) == (1, True)
    assert "absent: no such model" in outcome.err


@pytest.mark.parametrize("name", [T5, FLAN])
def test_conversion_scores_as_the_stock_converter_does(name, stock_converter, tmp_path):
    subprocess.run(
        [stock_converter, "--model", name, "--output_dir", tmp_path / "stock"], check=True
    )
    ours = converted(name, KIND, "float32", lambda fraction: None)
    source, target = ["▁translate", ":", "▁the", "▁house", "</s>"], ["▁das", "▁Haus"]
    scores = [
        ctranslate2.Translator(str(folder)).score_batch([source], [target])[0].log_probs
        for folder in (ours, tmp_path / "stock")
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize("name", [T5, FLAN, "mt5"])
def test_a_checkpoint_saved_by_transformers_scores_as_in_transformers(name, tmp_path):
    torch, transformers = map(pytest.importorskip, ["torch", "transformers"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    if name == "mt5":  # its output layer is shared here, and yet not scaled
        torch.manual_seed(0)
        config = transformers.MT5Config(vocab_size=32128, d_model=16, d_ff=16, num_layers=1)
        model = transformers.MT5ForConditionalGeneration(config).eval()
    else:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = "translate English to German: The house is wonderful.", "Das Haus ist wunderbar."
    source, target = (tokenizer(text, return_tensors="pt").input_ids for text in texts)
    expected = model(source, labels=target).logits[0].log_softmax(1).gather(1, target.T)

    ours = converted(str(tmp_path), KIND, "float32", lambda fraction: None)
    source, target = (tokenizer.convert_ids_to_tokens(ids[0]) for ids in (source, target))
    [scored] = ctranslate2.Translator(str(ours)).score_batch([source], [target[:-1]])
    assert scored.log_probs == pytest.approx(expected.ravel().tolist(), abs=1e-2)


@pytest.fixture
def networks(monkeypatch):
    """Stand-ins that keep what they are asked, and answer with the last word of it."""
    made = []

    class Recorder:
        def __init__(self, *arguments, **options):
            made.append(self)

        def translate_batch(self, sources, prefixes, **options):
            self.source, self.prefix = sources[0], prefixes[0] if prefixes else []
            return [SimpleNamespace(hypotheses=[[*self.prefix, self.source[-2]]])]

    monkeypatch.setattr(ctranslate2, "Translator", Recorder)
    return made


def test_flan_is_asked_for_any_language(networks, caplog):
    said = transcript(segment("la casa", languages=("es",)))
    assert plait.translate(said, "ms", translator=FLAN).segments[0].translation
    assert "".join(networks[0].source).startswith("▁translate▁Spanish▁to▁Malay:")
    assert not caplog.text


def test_a_fine_tuned_t5_is_tried_beyond_the_list_that_it_inherited(networks, tmp_path, caplog):
    tuned = shutil.copytree(converted(T5, KIND, "int8", lambda fraction: None), tmp_path / "tuned")
    assert plait.translate(transcript(segment("house")), "ms", translator=tuned).translation
    assert "lists only German, French, Romanian" in caplog.text


@pytest.mark.parametrize(
    ("codes", "target", "asked"),
    [
        ("eng_Latn quy_Latn zho_Hans zho_Hant", "Kichwa", ["eng_Latn", "quy_Latn"]),
        ("eng_Latn quy_Latn zho_Hans zho_Hant", "zh-TW", ["eng_Latn", "zho_Hant"]),
        ("<2en> <2zh> <2zh_Hant> <2translate>", "zh-TW", ["<2zh_Hant>"]),
        ("<2en> <2fr> <2fr_CA>", "fr-CA", ["<2fr_CA>"]),
    ],
)
def test_nllb_and_madlad_are_given_their_own_codes(codes, target, asked, networks, tmp_path):
    tokenizer = Tokenizer(
        WordLevel({token: n for n, token in enumerate(["house", *codes.split()])})
    )
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "model.bin").touch()
    said = transcript(segment("house"))
    assert plait.translate(said, target, translator=tmp_path).translation == "house"
    assert [t for t in networks[0].source + networks[0].prefix if t in codes.split()] == asked
    with pytest.raises(plait.LanguageError, match=r"does not translate to Serbian \(Latin\)"):
        plait.translate(said, "sr-Latn", translator=tmp_path)
