"""The Whisper network on each runtime, against Transformers and CTranslate2."""

import shutil
from functools import partial
from itertools import islice

import ctranslate2
import huggingface_hub
import numpy as np
import pytest

pytest.importorskip("transformers")
pytest.importorskip("torch")

import torch
from builders import EXAMPLE, samples_of
from ctranslate2.converters import TransformersConverter
from safetensors.torch import load_file
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from plait.engines.whisper.backend import cpu, encoder
from plait.engines.whisper.backend.cuda import TorchRuntime
from plait.engines.whisper.backend.frames import WINDOW
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.names import converted_model
from plait.models.hub import CHECKPOINT_FILES

pytestmark = pytest.mark.model

ONNX = partial(cpu.OnnxRuntime, threads=1)
TORCH = partial(TorchRuntime, device="cpu", dtype=torch.float32)
TEXT = "Good morning everyone, and thank you for coming."


def load(runtime=ONNX, precision="int8"):
    return WhisperModel(converted_model("tiny", precision, lambda done: None), runtime)


def relative_error(values, expected):
    return np.linalg.norm(values - expected) / np.linalg.norm(expected)


def divergence(log_probabilities, expected):
    """Kullback and Leibler's, as the mean over tokens."""
    return (np.exp(expected) * (expected - log_probabilities)).sum(axis=1).mean()


@pytest.fixture(scope="module")
def model():
    return load()


@pytest.fixture(scope="module")
def exact():
    return load(TORCH, "float16")


@pytest.fixture(scope="module")
def checkpoint():
    return huggingface_hub.snapshot_download("openai/whisper-tiny", allow_patterns=CHECKPOINT_FILES)


SOUND_FRAMES = 166


@pytest.fixture(scope="module")
def recording():
    return samples_of(EXAMPLE)


@pytest.fixture(scope="module")
def speech(recording):
    sentence = recording[:52800]
    return sentence * (0.5 / np.abs(sentence).max())  # the level that the encoder brings it to


@pytest.fixture(scope="module")
def tokens(model):
    return [*model.vocabulary.prompt("en"), *model.vocabulary.encode(TEXT)]


@pytest.fixture(scope="module")
def features(speech):
    return WhisperFeatureExtractor()(
        speech, sampling_rate=16000, return_tensors="pt"
    ).input_features


@pytest.fixture(scope="module")
def oracle(checkpoint, features, tokens):
    network = WhisperForConditionalGeneration.from_pretrained(
        checkpoint, attn_implementation="eager"
    )
    with torch.no_grad():
        output = network(features, decoder_input_ids=torch.tensor([tokens]), output_attentions=True)
    heads = sorted(network.generation_config.alignment_heads)
    attention = [output.cross_attentions[layer][0, head] for layer, head in heads]
    return {
        "states": output.encoder_last_hidden_state[0].numpy(),
        "log_probabilities": output.logits[0].log_softmax(-1).numpy(),
        "attention": torch.stack(attention, 1).numpy()[..., :SOUND_FRAMES],
    }


@pytest.fixture
def full_window(monkeypatch):
    monkeypatch.setattr(encoder, "_TAIL", WINDOW)


def normalized(states, checkpoint):
    """The encoder's last normalization, which plait leaves to the decoder."""
    weights = load_file(f"{checkpoint}/model.safetensors")
    gain, bias = (weights[f"model.encoder.layer_norm.{part}"] for part in ("weight", "bias"))
    return torch.layer_norm(torch.tensor(states), gain.shape, gain, bias).numpy()


def test_in_floats_it_equals_transformers(exact, speech, tokens, oracle, checkpoint, full_window):
    encoding = exact.encode(speech)
    prediction = exact.decoder.force(encoding, tokens)
    assert relative_error(normalized(encoding.states, checkpoint), oracle["states"]) < 1e-4
    np.testing.assert_allclose(prediction.log_probabilities, oracle["log_probabilities"], atol=1e-3)
    assert relative_error(prediction.attention, oracle["attention"]) < 1e-4


@pytest.mark.parametrize("is_signed", [True, False])
def test_in_int8_it_errs_no_more_than_ctranslate2(
    speech, features, tokens, oracle, checkpoint, full_window, monkeypatch, is_signed
):
    is_signed &= cpu.signed_products_are_exact()
    monkeypatch.setattr(cpu, "signed_products_are_exact", lambda: is_signed)
    model, folder = load(), converted_model("tiny", "int8", lambda done: None)
    peer = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=1)
    theirs = np.array(
        peer.encode(ctranslate2.StorageView.from_array(features.contiguous().numpy()))
    )[0]
    encoding = model.encode(speech)
    ours = normalized(encoding.states, checkpoint)
    prediction = model.decoder.force(encoding, tokens)
    assert relative_error(ours, oracle["states"]) < 1.1 * relative_error(theirs, oracle["states"])
    assert divergence(prediction.log_probabilities, oracle["log_probabilities"]) < 0.01
    assert relative_error(prediction.attention, oracle["attention"]) < 0.2


def test_the_runtimes_agree(model, speech, tokens):
    expected, prediction = (m.decoder.force(m.encode(speech), tokens) for m in (load(TORCH), model))
    assert divergence(prediction.log_probabilities, expected.log_probabilities) < 0.02
    assert relative_error(prediction.attention, expected.attention) < 0.2


def test_float16_is_close_to_float32(exact, speech, tokens):
    half = load(partial(TorchRuntime, device="cpu"), "float16")
    expected, prediction = (m.decoder.force(m.encode(speech), tokens) for m in (exact, half))
    assert divergence(prediction.log_probabilities, expected.log_probabilities) < 1e-3
    assert relative_error(prediction.attention, expected.attention) < 0.02


def test_sampled_padding_is_close_to_a_full_window(exact, speech, tokens, oracle, monkeypatch):
    def error():
        encoding = exact.encode(speech)
        assert len(encoding.states) < WINDOW / 5
        text = exact.decoder.force(encoding, tokens).log_probabilities[3:]
        return divergence(text, oracle["log_probabilities"][3:])

    def without_padding(frames, unusual):
        return np.arange(frames), np.ones(frames, np.float32)

    assert error() < 0.05
    monkeypatch.setattr(encoder, "sampled_window", without_padding)
    assert error() > 0.15


def steps(batch, lengths, width):
    """Random hypotheses that branch and die out. A sequence's own do not depend on the batch."""
    randoms = {index: np.random.default_rng(length) for index, length in enumerate(lengths)}
    beams = {index: [()] for index in randoms}
    for step in range(max(lengths)):
        beams = {index: beam for index, beam in beams.items() if step < lengths[index]}
        for index, prediction in batch.step(beams).items():
            yield index, beams[index], prediction
            random = randoms[index]
            parents = random.integers(len(beams[index]), size=random.integers(1, width + 1))
            following = random.choice(5000, len(parents), replace=False)
            beams[index] = [(*beams[index][p], t) for p, t in zip(parents, following, strict=True)]


@pytest.mark.parametrize("name", ["exact", "model"])
def test_stepping_equals_teacher_forcing(name, request, speech, tokens):
    model = request.getfixturevalue(name)
    encoding, prompt = model.encode(speech), tuple(tokens[:6])
    batch = model.decoder.start([encoding], [prompt], 5)
    errors = []
    for _, beam, stepped in islice(steps(batch, [31], 5), 0, None, 6):  # the cache grows meanwhile
        for row, hypothesis in enumerate(beam):
            forced = model.decoder.force(encoding, [*prompt, *hypothesis])
            errors += [
                relative_error(
                    np.exp(stepped.log_probabilities[row]), np.exp(forced.log_probabilities[-1])
                ),
                relative_error(stepped.attention[row], forced.attention[-1]),
            ]
    # In int8, sums in another order now and then round an activation to the next level.
    assert np.mean(errors) < (1e-4 if name == "exact" else 0.05)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("width", [1, 5])
def test_a_batch_is_identical_to_each_sequence_alone(recording, threads, width):
    model = load(partial(cpu.OnnxRuntime, threads=threads))
    encodings = [model.encode(recording[:length]) for length in (9000, 200000, 60000, 110000)]
    texts = ["", "hello", "one two three " * 50, "buenos días " * 15]
    prompts = [model.vocabulary.prompt("en", text) for text in texts]
    lengths = [24, 5, 14, 20]
    together = list(steps(model.decoder.start(encodings, prompts, width), lengths, width))
    for index, length in enumerate(lengths):
        alone = steps(
            model.decoder.start([encodings[index]], [prompts[index]], width), [length], width
        )
        batched = [prediction for owner, _, prediction in together if owner == index]
        for (_, _, expected), prediction in zip(alone, batched, strict=True):
            assert np.array_equal(prediction.log_probabilities, expected.log_probabilities)
            assert np.array_equal(prediction.attention, expected.attention)


@pytest.mark.parametrize(
    "quantization",
    ["int8", "int8_float16", "int8_bfloat16", "int16", "float16", "bfloat16", "float32", "3.x"],
)
def test_what_ctranslate2_converts_opens(quantization, checkpoint, exact, speech, tokens, tmp_path):
    class Converter(TransformersConverter):
        def _load(self):
            spec = super()._load()
            if quantization == "3.x":  # int8 left the convolutions in floats
                del spec.encoder.conv1.weight_scale, spec.encoder.conv2.weight_scale
            return spec

    Converter(checkpoint).convert(
        str(tmp_path), quantization=quantization.replace("3.x", "int8"), force=True
    )
    shutil.copy(f"{checkpoint}/tokenizer.json", tmp_path)
    models = exact, WhisperModel(tmp_path, ONNX), WhisperModel(tmp_path, TORCH)
    expected, *results = (
        m.decoder.force(m.encode(speech), tokens).log_probabilities for m in models
    )
    assert max(divergence(result, expected) for result in results) < 0.05
