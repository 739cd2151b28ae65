"""Convert a checkpoint of the T5 family to CTranslate2's format, without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec

from plait.models.layout import read_config
from plait.models.weights import Weights, read_tokenizer

TASKS = "tasks.json"  # the names of the tasks that the checkpoint says it was trained on
_SUPPORTED = (
    "one of the T5 family (T5, Flan-T5, mT5, MADLAD-400); NLLB is taken as a folder from "
    "`ct2-transformers-converter --copy_files tokenizer.json`"
)
_ORIGINAL_TASKS = {"translation_en_to_de", "translation_en_to_fr", "translation_en_to_ro"}
_ACTIVATIONS = {
    "relu": Activation.RELU,
    "gated-relu": Activation.RELU,
    "gated-gelu": Activation.GELUTanh,
    "gated-silu": Activation.SWISH,
}


def convert(
    checkpoint: Path, output: Path, precision: str, on_progress: Callable[[float], None]
) -> None:
    config = read_config(checkpoint, ("t5", "mt5"), _SUPPORTED)
    weights = Weights(checkpoint, on_progress)
    tokenizer = read_tokenizer(checkpoint / "tokenizer.json")
    feed_forward = config.get("feed_forward_proj", "relu")
    spec = TransformerSpec.from_config(
        (config["num_layers"], config.get("num_decoder_layers") or config["num_layers"]),
        config["num_heads"],
        pre_norm=True,
        activation=_ACTIVATIONS[feed_forward],
        ffn_glu=feed_forward.startswith("gated"),
        relative_attention_bias=True,
        rms_norm=True,
    )
    reach = np.int32(config.get("relative_attention_max_distance", 128))
    _fill_stack(spec.encoder, "encoder", weights, reach)
    _fill_stack(spec.decoder, "decoder", weights, reach)
    shared = "shared.weight" if "shared.weight" in weights else "decoder.embed_tokens.weight"
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = table = weights[shared]
    # Transformers 5 always writes `tie_word_embeddings: true`, even beside a separate output layer.
    is_tied = config.get("tie_word_embeddings", True)
    has_head = "lm_head.weight" in weights or not is_tied
    spec.decoder.projection.weight = weights["lm_head.weight"] if has_head else table
    if config["model_type"] == "t5" and config.get("scale_decoder_outputs", is_tied):
        spec.decoder.scale_outputs = np.float32(config["d_model"] ** -0.5)

    # The table is padded to a round size.
    tokens = [tokenizer.id_to_token(index) or f"<unused{index}>" for index in range(len(table))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.eos_token = tokens[config.get("eos_token_id", 1)]
    spec.config.decoder_start_token = tokens[config.get("decoder_start_token_id", 0)]
    spec.config.bos_token = spec.config.decoder_start_token
    spec.config.layer_norm_epsilon = config.get("layer_norm_epsilon", 1e-6)

    spec.validate()
    spec.optimize(quantization="int8_float32" if precision == "int8" else precision)
    spec.save(str(output))
    tokenizer.save(str(output / "tokenizer.json"))
    tasks = dict.fromkeys(config.get("task_specific_params") or ())
    if feed_forward != "relu" and tasks.keys() >= _ORIGINAL_TASKS:
        tasks = {}  # Flan-T5 has a copy of the original T5's list, though it is another model
    (output / TASKS).write_text(json.dumps(tasks), encoding="utf-8")


def _fill_stack(spec: Any, name: str, weights: Weights, reach: np.int32) -> None:
    spec.scale_embeddings = False
    spec.layer_norm.gamma = weights[f"{name}.final_layer_norm.weight"]
    # The first block holds the position bias for all of them.
    bias = weights[f"{name}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    for index, layer in enumerate(spec.layer):
        parts = (f"{name}.block.{index}.layer.{number}" for number in range(3))
        _fill_attention(layer.self_attention, next(parts), "SelfAttention", ["qkv", "o"], weights)
        layer.self_attention.relative_attention_bias = bias
        layer.self_attention.relative_attention_max_distance = reach
        if hasattr(layer, "attention"):
            fused = ["q", "kv", "o"]
            _fill_attention(layer.attention, next(parts), "EncDecAttention", fused, weights)
        _fill_feed_forward(layer.ffn, next(parts), weights)


def _fill_attention(spec: Any, name: str, kind: str, fused: list[str], weights: Weights) -> None:
    spec.queries_scale = np.float32(1)
    spec.layer_norm.gamma = weights[f"{name}.layer_norm.weight"]
    for linear, group in zip(spec.linear, fused, strict=True):
        linear.weight = np.concatenate([weights[f"{name}.{kind}.{part}.weight"] for part in group])


def _fill_feed_forward(spec: Any, name: str, weights: Weights) -> None:
    spec.layer_norm.gamma = weights[f"{name}.layer_norm.weight"]
    is_gated = hasattr(spec, "linear_0_noact")
    inputs = {"linear_0": "wi_0", "linear_0_noact": "wi_1"} if is_gated else {"linear_0": "wi"}
    for ours, theirs in (inputs | {"linear_1": "wo"}).items():
        getattr(spec, ours).weight = weights[f"{name}.DenseReluDense.{theirs}.weight"]
