"""Merge a PEFT adapter into its base's weights: LoRA, rsLoRA, DoRA and AdaLoRA, in NumPy."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from safetensors.numpy import load_file

from plait.errors import ModelError
from plait.models.layout import ADAPTER_WEIGHTS
from plait.models.peft import PeftConfig
from plait.models.weights import Weights

Floats = NDArray[np.float32]

# What PEFT's wrappers add to a tensor's name. Some tensors are saved under two such names.
_WRAPPING = regex.compile(
    r"^base_model\.model\.|\.(base_layer|modules_to_save|token_adapter)(?=\.)"
    r"|(?<=\.lora_(A|B|magnitude_vector))\.weight$"
)
_REPLACED = ".original_module."  # the frozen layer that one of `modules_to_save` stands in for
_TOKEN_ROWS = "trainable_tokens_delta"
_PATTERN_SECONDS = 1


class Embeddings(NamedTuple):
    """The two layers that have a row for each token. A base may tie the output to the input."""

    input: str
    output: str


class MergedWeights(Weights):
    """A base's tensors, with which it computes what PEFT's model does with the adapter on."""

    def __init__(
        self,
        base: Path,
        adapter: Path,
        config: PeftConfig,
        embeddings: Embeddings,
        on_progress: Callable[[float], None],
    ) -> None:
        super().__init__(base, on_progress)
        self._config, self._embeddings = config, embeddings
        self._is_tied = not super().__contains__(f"{embeddings.output}.weight")
        self._tensors = {
            _WRAPPING.sub("", name): tensor
            for name, tensor in load_file(adapter / ADAPTER_WEIGHTS).items()
            if _REPLACED not in name
        }
        if not self._tensors:
            raise ModelError(f"its {ADAPTER_WEIGHTS} holds no tensors; save the adapter again")
        self._unused = set(self._tensors)

    def __contains__(self, name: str) -> bool:
        # An adapter can change either of two tied layers alone, so the output is always there.
        return name == f"{self._embeddings.output}.weight" or super().__contains__(name)

    def __getitem__(self, name: str) -> NDArray[Any]:
        layer, _, kind = name.rpartition(".")
        tensor = self._unmerged(layer, kind)
        if kind == "weight":
            return self._with_token_rows(layer, self._merged(layer, tensor))
        if f"{layer}.lora_B.bias" in self._tensors:
            scale = self._scale(layer, len(self._take(f"{layer}.lora_A")))
            tensor = tensor + scale * self._take(f"{layer}.lora_B.bias", tensor.shape)
        return tensor

    def check_all_used(self) -> None:
        """A tensor that was left out would make this another model than the one published."""
        if self._unused:
            raise ModelError(
                f"its tensor {min(self._unused)} has no place in its base; "
                "the adapter is for another model, or of a kind that plait cannot merge"
            )

    def _take(self, name: str, shape: tuple[int, ...] | None = None) -> Floats:
        tensor: Floats = self._tensors[name].astype(np.float32, copy=False)
        if shape is not None:
            _check_fit(name, tensor.shape, shape)
        if not np.isfinite(tensor).all():
            raise ModelError(f"its tensor {name} is not finite; its training diverged")
        self._unused.discard(name)
        return tensor

    def _unmerged(self, layer: str, kind: str) -> NDArray[Any]:
        """The base's tensor, or the adapter's if that was trained whole or resized."""
        name = source = f"{layer}.{kind}"
        if layer == self._embeddings.output and self._is_tied:
            source = f"{self._embeddings.input}.{kind}"
            # Each of `modules_to_save` is a copy, to which nothing is tied.
            is_copy = any(f"{part}." in source for part in self._config.modules_to_save or ())
            name = name if name in self._tensors or is_copy else source
        tensor = super().__getitem__(source)
        if name not in self._tensors:
            return tensor
        rows = self._tensors[name].shape[:1] if layer in self._embeddings else tensor.shape[:1]
        return self._take(name, (*rows, *tensor.shape[1:]))

    def _merged(self, layer: str, weight: NDArray[Any]) -> NDArray[Any]:
        if f"{layer}.lora_embedding_A" in self._tensors:  # its table is a linear layer's transpose
            return np.ascontiguousarray(self._updated(layer, "lora_embedding", weight.T).T)
        if f"{layer}.lora_A" in self._tensors:
            return self._updated(layer, "lora", weight)
        return weight

    def _updated(self, layer: str, prefix: str, weight: NDArray[Any]) -> Floats:
        """`weight` is [outputs, inputs], and for a convolution [outputs, inputs, taps]."""
        down, up = self._take(f"{layer}.{prefix}_A"), self._take(f"{layer}.{prefix}_B")
        _check_fit(layer, (*up.shape[:1], *down.shape[1:]), weight.shape)
        rank, outputs = len(down), len(weight)
        down = down.reshape(rank, weight[0].size)
        if self._config.peft_type == "ADALORA":
            down = down * self._take(f"{layer}.lora_E", (rank, 1))
        update = up.reshape(outputs, rank) @ (self._scale(layer, rank) * down)
        merged: Floats = weight.reshape(outputs, -1) + update
        if self._config.use_dora:
            magnitudes = self._take(f"{layer}.lora_magnitude_vector").reshape(outputs, 1)
            merged *= magnitudes / np.linalg.norm(merged, axis=1, keepdims=True)
        return merged.reshape(weight.shape)

    def _scale(self, layer: str, rank: int) -> float:
        config = self._config
        if config.peft_type == "ADALORA":
            return config.lora_alpha / (config.init_r + 1e-5)
        patterns = (config.alpha_pattern or {}).items()
        alpha = next((a for key, a in patterns if _matches(key, layer)), config.lora_alpha)
        return alpha / max(1, math.sqrt(rank) if config.use_rslora else rank)

    def _with_token_rows(self, layer: str, weight: NDArray[Any]) -> NDArray[Any]:
        """The rows of `trainable_token_indices` take the place of the table's."""
        if layer == self._embeddings.output and self._is_tied:
            self._unused.discard(f"{layer}.{_TOKEN_ROWS}")  # a second name for the input's
            layer = self._embeddings.input
        tokens = self._config.trainable_token_indices
        if isinstance(tokens, dict):
            tokens = next((rows for key, rows in tokens.items() if layer.endswith(key)), None)
        if not tokens or f"{layer}.{_TOKEN_ROWS}" not in self._tensors:
            return weight
        if not all(0 <= token < len(weight) for token in tokens):
            raise ModelError(f"it trains tokens that its base, which has {len(weight)}, lacks")
        table = weight.astype(np.float32)
        table[tokens] = self._take(f"{layer}.{_TOKEN_ROWS}", (len(tokens), *weight.shape[1:]))
        return table


def _matches(pattern: str, layer: str) -> bool:
    try:
        return bool(regex.fullmatch(rf"(.*\.)?({pattern})", layer, timeout=_PATTERN_SECONDS))
    except (regex.error, TimeoutError) as error:
        raise ModelError(f"its alpha_pattern {pattern!r:.80} cannot be used: {error}") from error


def _check_fit(name: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        raise ModelError(
            f"it does not fit its base: {name} is {list(shape)} in the adapter and "
            f"{list(expected)} in the base, so the adapter is for another model"
        )
