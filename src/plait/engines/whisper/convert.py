"""Convert a Hugging Face Whisper checkpoint to CTranslate2's format, without PyTorch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from plait.engines.whisper.backend.network import usable_heads
from plait.errors import ModelError
from plait.models.cards import read_object
from plait.models.layout import read_config
from plait.models.weights import Weights, read_tokenizer


class _Weights(Weights):
    """Whisper's layers, by Hugging Face's names."""

    def fill_linear(self, spec: Any, *names: str) -> None:
        """Stack the named layers into one. Key projections have no bias, and get zeros."""
        weights = [self[f"{name}.weight"] for name in names]
        biases = [
            self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), weight.dtype)
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def fill_norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def fill_attention(self, spec: Any, name: str, *fused: str) -> None:
        """Each of `fused` names the projections (q, k, v) that CTranslate2 runs as one layer."""
        self.fill_norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, [*fused, ["out"]], strict=True):
            self.fill_linear(linear, *(f"{name}.{part}_proj" for part in group))

    def fill_stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self[f"{name}.embed_positions.weight"]
        self.fill_norm(spec.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{index}"
            self.fill_attention(layer.self_attention, f"{prefix}.self_attn", "qkv")
            if hasattr(layer, "attention"):
                self.fill_attention(layer.attention, f"{prefix}.encoder_attn", "q", "kv")
            self.fill_norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self.fill_linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self.fill_linear(layer.ffn.linear_1, f"{prefix}.fc2")


def convert(
    checkpoint: Path, output: Path, precision: str, on_progress: Callable[[float], None]
) -> None:
    """Write the model in `checkpoint` into the empty folder `output`, as int8 or float16."""
    config = read_config(checkpoint, ["whisper"], "a Whisper or wav2vec 2.0 checkpoint")
    weights = _Weights(checkpoint, on_progress)
    tokenizer = _load_tokenizer(checkpoint)

    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    weights.fill_linear(spec.encoder.conv1, "model.encoder.conv1")
    weights.fill_linear(spec.encoder.conv2, "model.encoder.conv2")
    weights.fill_stack(spec.encoder, "model.encoder")
    weights.fill_stack(spec.decoder, "model.decoder")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = embeddings
    untied = "proj_out.weight" in weights
    spec.decoder.projection.weight = weights["proj_out.weight"] if untied else embeddings

    # Older tokenizers stop short of the timestamp tokens, which come last, 20 ms apart.
    tokens = [tokenizer.id_to_token(index) for index in range(tokenizer.get_vocab_size())]
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(len(embeddings) - len(tokens))]
    spec.register_vocabulary(tokens)

    generation = config | read_object(checkpoint / "generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    first, last = tokens.index("<|startoftranscript|>"), tokens.index("<|translate|>")
    spec.config.lang_ids = list(range(first + 1, last))
    spec.config.alignment_heads = usable_heads(generation.get("alignment_heads"), layers, heads)

    spec.validate()
    spec.optimize(quantization="int8_float32" if precision == "int8" else precision)
    spec.save(str(output))
    tokenizer.save(str(output / "tokenizer.json"))


def _load_tokenizer(checkpoint: Path) -> Tokenizer:
    if (checkpoint / "tokenizer.json").exists():
        return read_tokenizer(checkpoint / "tokenizer.json")
    vocabulary, merges = checkpoint / "vocab.json", checkpoint / "merges.txt"
    if not (vocabulary.exists() and merges.exists()):
        raise ModelError(
            "it has no tokenizer; copy tokenizer.json from the model it was tuned from"
        )
    tokenizer = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges)))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    added = read_object(checkpoint / "added_tokens.json")
    tokenizer.add_special_tokens(sorted(added, key=added.__getitem__))
    return tokenizer
