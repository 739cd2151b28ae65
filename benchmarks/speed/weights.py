"""Write plait's weights in the files that the peers read, so that all run the same models."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import snapshot_download
from inputs import made_once

from plait.audio.features import mel_filters
from plait.diarization import embedding, segmentation
from plait.engines.whisper.names import SHORT_NAMES, converted_model
from plait.engines.whisper.vocabulary import Vocabulary
from plait.models.weights import Weights

_MAGIC = 0x67676D6C
_FLOAT32, _FLOAT16, _Q8_0, _BLOCK = 0, 1, 8, 32  # ggml's types, and the weights that share a scale
_MOSTLY_Q8_0 = 2007  # the version of the quantisation in thousands, and the file's type
_SIZES = (
    *("vocab_size", "max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers"),
    "num_mel_bins",
)
# From Transformers' names to OpenAI's, in this order.
_RENAMED = {
    "model.": "",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "layers": "blocks",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "final_layer_norm": "mlp_ln",
    "layer_norm": "ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def for_faster_whisper(model):
    return converted_model(model, "int8", lambda fraction: None)


@made_once(".bin")
def for_whisper_cpp(path, model):
    """A ggml file with 8-bit weights, as plait and faster-whisper have."""
    folder = Path(snapshot_download(SHORT_NAMES[model], allow_patterns=["*.json", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    vocabulary = Vocabulary(folder / "tokenizer.json", config["vocab_size"])
    filters, weights = mel_filters(config["num_mel_bins"]), Weights(folder, lambda fraction: None)
    with path.open("wb") as file:
        file.write(_integers(_MAGIC, *(config[key] for key in _SIZES), _MOSTLY_Q8_0))
        file.write(_integers(*filters.shape) + filters.tobytes() + _integers(vocabulary.end))
        for piece in vocabulary.pieces[: vocabulary.end]:
            file.write(_integers(len(piece)) + piece)
        for name in weights:
            file.write(_tensor(name, weights[name]))


def _integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


def _tensor(name, values):
    for old, new in _RENAMED.items():
        name = name.replace(old, new)
    if "conv" in name and values.ndim == 1:
        values, kind, data = values[:, None], _FLOAT32, values.astype("<f4")
    elif values.ndim == 1 or "positional" in name:
        kind, data = _FLOAT32, values.astype("<f4")
    elif values.ndim == 3:
        kind, data = _FLOAT16, values.astype("<f2")
    else:
        blocks = values.astype(np.float32).reshape(-1, _BLOCK)
        scales = np.abs(blocks).max(axis=1, keepdims=True) / 127
        steps = np.rint(blocks / np.maximum(scales, 1e-30)).astype(np.int8)
        kind, data = _Q8_0, np.hstack([scales.astype("<f2").view(np.int8), steps])
    header = _integers(values.ndim, len(name), kind, *reversed(values.shape))
    return header + name.encode() + data.tobytes()


@made_once(".onnx")
def sherpa_segmentation(path):
    frames = {"window_size": 160_000, "receptive_field_size": 991, "receptive_field_shift": 270}
    classes = {"num_speakers": 3, "powerset_max_classes": 2, "num_classes": 7}
    _with_metadata(segmentation.MODEL.fetch(), path, **frames, **classes)


@made_once(".onnx")
def sherpa_embedding(path):
    source = os.environ.get("PLAIT_SPEAKER_MODEL") or embedding.MODEL.fetch()
    features = {"normalize_samples": 1, "feature_normalize_type": "global-mean"}
    _with_metadata(source, path, framework="3d-speaker", output_dim=192, language="any", **features)


def _with_metadata(source, path, **metadata):
    model = onnx.load(source)
    properties = {key: str(value) for key, value in metadata.items()} | {"sample_rate": "16000"}
    onnx.helper.set_model_props(model, properties)
    path.write_bytes(model.SerializeToString())
