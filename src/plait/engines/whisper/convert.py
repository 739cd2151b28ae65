"""Convert a Hugging Face Whisper checkpoint to CTranslate2's format, without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from plait.engines.whisper.added_tokens import (
    GENERATION_CONFIG,
    added_language_tokens,
    listed_languages,
)
from plait.engines.whisper.backend.network import usable_heads
from plait.errors import ModelError
from plait.models.cards import read_object
from plait.models.layout import is_peft_adapter, read_config
from plait.models.lora import Embeddings, MergedWeights
from plait.models.peft import find_base, read_adapter
from plait.models.weights import Weights, read_tokenizer

_EMBEDDINGS = Embeddings("model.decoder.embed_tokens", "proj_out")


def convert(
    checkpoint: Path, output: Path, precision: str, on_progress: Callable[[float], None]
) -> None:
    """Write a model, or an adapter merged into its base, into the empty folder `output`.

    `precision` is int8 or float16.
    """
    adapter = read_adapter(checkpoint) if is_peft_adapter(checkpoint) else None
    base = find_base(checkpoint, adapter, ["whisper"], "Whisper") if adapter else checkpoint
    config = read_config(base, ["whisper"], "a Whisper or wav2vec 2.0 checkpoint")
    if adapter:
        merged = MergedWeights(base, checkpoint, adapter, _EMBEDDINGS, on_progress)
        spec = _network(merged, config)
        merged.check_all_used()
    else:
        spec = _network(Weights(base, on_progress), config)
    size = len(spec.decoder.embeddings.weight)
    if len(spec.decoder.projection.weight) != size:
        raise ModelError("its embeddings and its output layer have different numbers of tokens")

    # What is saved beside an adapter comes before its base's.
    tokenizer = _load_tokenizer(checkpoint) or _load_tokenizer(base)
    if not tokenizer:
        raise ModelError(
            "it has no tokenizer; copy tokenizer.json from the model it was tuned from"
        )
    tokens = _token_names(tokenizer, size)
    spec.register_vocabulary(tokens)
    listed = listed_languages(base) | listed_languages(checkpoint)
    added = {token for _, token in added_language_tokens(tokenizer.get_vocab(), listed, size)}
    first, last = tokens.index("<|startoftranscript|>"), tokens.index("<|translate|>")
    spec.config.lang_ids = sorted({*range(first + 1, last), *added})

    generation = config | read_object(base / GENERATION_CONFIG)
    generation |= read_object(checkpoint / GENERATION_CONFIG)
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec.config.alignment_heads = usable_heads(generation.get("alignment_heads"), layers, heads)

    spec.validate()
    spec.optimize(quantization="int8_float32" if precision == "int8" else precision)
    spec.save(str(output))
    tokenizer.save(str(output / "tokenizer.json"))
    if added:
        (output / GENERATION_CONFIG).write_text(json.dumps({"lang_to_id": listed}), "utf-8")


def _network(weights: Weights, config: dict[str, Any]) -> Any:
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill_linear(spec.encoder.conv1, weights, "model.encoder.conv1")
    _fill_linear(spec.encoder.conv2, weights, "model.encoder.conv2")
    _fill_stack(spec.encoder, weights, "model.encoder")
    _fill_stack(spec.decoder, weights, "model.decoder")
    table, projection = (f"{layer}.weight" for layer in _EMBEDDINGS)
    spec.decoder.embeddings.weight = embeddings = weights[table]
    is_tied = projection not in weights
    spec.decoder.projection.weight = embeddings if is_tied else weights[projection]
    return spec


def _fill_stack(spec: Any, weights: Weights, name: str) -> None:
    spec.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(spec.layer_norm, weights, f"{name}.layer_norm")
    for index, layer in enumerate(spec.layer):
        prefix = f"{name}.layers.{index}"
        _fill_attention(layer.self_attention, weights, f"{prefix}.self_attn", "qkv")
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, weights, f"{prefix}.encoder_attn", "q", "kv")
        _fill_norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")
        _fill_linear(layer.ffn.linear_0, weights, f"{prefix}.fc1")
        _fill_linear(layer.ffn.linear_1, weights, f"{prefix}.fc2")


def _fill_attention(spec: Any, weights: Weights, name: str, *fused: str) -> None:
    """Each of `fused` names the projections (q, k, v) that CTranslate2 runs as one layer."""
    _fill_norm(spec.layer_norm, weights, f"{name}_layer_norm")
    for linear, group in zip(spec.linear, [*fused, ["out"]], strict=True):
        _fill_linear(linear, weights, *(f"{name}.{part}_proj" for part in group))


def _fill_linear(spec: Any, weights: Weights, *names: str) -> None:
    """Stack the named layers into one. Key projections have no bias, and get zeros."""
    matrices = [weights[f"{name}.weight"] for name in names]
    biases = [
        weights[bias] if (bias := f"{name}.bias") in weights else np.zeros(len(rows), rows.dtype)
        for name, rows in zip(names, matrices, strict=True)
    ]
    spec.weight, spec.bias = np.concatenate(matrices), np.concatenate(biases)


def _fill_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _token_names(tokenizer: Tokenizer, size: int) -> list[str]:
    ids: dict[str, int] = tokenizer.get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    if len(tokens) > size:
        raise ModelError(
            f"its tokenizer has {len(tokens)} tokens and its embeddings only {size}; "
            "save the two together, after resize_token_embeddings()"
        )
    # Older tokenizers stop short of the timestamp tokens, which come last, 20 ms apart.
    first = tokens.index("<|notimestamps|>") + 1
    return tokens + [f"<|{(token - first) * 0.02:.2f}|>" for token in range(len(tokens), size)]


def _load_tokenizer(checkpoint: Path) -> Tokenizer | None:
    if (checkpoint / "tokenizer.json").exists():
        return read_tokenizer(checkpoint / "tokenizer.json")
    vocabulary, merges = checkpoint / "vocab.json", checkpoint / "merges.txt"
    if not (vocabulary.exists() and merges.exists()):
        return None
    tokenizer = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges)))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    added = read_object(checkpoint / "added_tokens.json")
    # This file does not say which are special. Markers come in brackets, and words do not.
    names = sorted(added, key=added.__getitem__)
    tokenizer.add_tokens([AddedToken(name, special=name.startswith(("<", "["))) for name in names])
    return tokenizer
