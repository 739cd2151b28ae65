"""Whisper's Transformer, written once over the tensor operations of any runtime.

Shapes: B sequences, Q query tokens in each, S cached tokens, T encoder frames, H heads of size D.
Cached keys are [B, H, length, D] and values [B, H, D, length]. The cache is then the left operand
of both products, which a matrix product reads in place, in half the time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from plait.engines.whisper.backend.weights import ModelFile

Tensor = Any  # the runtime's own type, with `+`, `@` and multiplication by a number
Heads = Sequence[Sequence[int]]  # each a layer, and a head in that layer


@dataclass(frozen=True)
class Dimensions:
    mel_bands: int
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    vocabulary_size: int
    alignment_heads: Heads  # the cross-attention heads that follow the speech

    @classmethod
    def of(cls, weights: ModelFile, listed_heads: Heads | None) -> "Dimensions":
        """A distilled model often lists its teacher's heads. Then its upper half is used."""
        width, mel_bands, _ = weights.shape("encoder/conv1/weight")
        layers, heads = weights.layers("decoder"), int(weights["decoder/num_heads"])
        if heads < 1 or width % heads:
            raise ValueError(f"its width of {width} cannot be split into {heads} attention heads")
        size = weights.shape("decoder/embeddings/weight")[0]
        alignment_heads = sorted(map(tuple, usable_heads(listed_heads, layers, heads)))
        return cls(
            mel_bands, width, heads, weights.layers("encoder"), layers, size, alignment_heads
        )

    @property
    def head_size(self) -> int:
        return self.width // self.heads


def usable_heads(listed: Heads | None, layers: int, heads: int) -> Heads:
    """Those listed if the decoder has them all, or else every head of its upper half."""
    if listed and all(0 <= layer < layers and 0 <= head < heads for layer, head in listed):
        return listed
    return [[layer, head] for layer in range(layers // 2, layers) for head in range(heads)]


class Operations(Protocol):
    """A `name` is that of a layer or a variable in `model.bin`. In a shape, 0 keeps that axis."""

    def linear(self, x: Tensor, name: str) -> Tensor: ...
    def layer_norm(self, x: Tensor, name: str) -> Tensor: ...
    def embedding(self, indices: Tensor, name: str) -> Tensor: ...
    def gelu(self, x: Tensor) -> Tensor: ...
    def softmax(self, x: Tensor) -> Tensor: ...
    def log_softmax(self, x: Tensor) -> Tensor: ...
    def reshape(self, x: Tensor, *shape: int) -> Tensor: ...
    def transpose(self, x: Tensor, *axes: int) -> Tensor: ...
    def take(self, x: Tensor, indices: Tensor | Sequence[int], axis: int) -> Tensor: ...
    def concatenate(self, parts: Sequence[Tensor], axis: int) -> Tensor: ...
    def stack(self, parts: Sequence[Tensor]) -> Tensor: ...

    def split(self, x: Tensor, parts: int) -> Sequence[Tensor]:
        """Equal parts of the last axis."""

    def split_like(self, x: Tensor, first: Tensor) -> Sequence[Tensor]:
        """Two parts of the last axis, of which the first is as long as that of `first`."""

    def attention(self, q: Tensor, k: Tensor, v: Tensor, bias: Tensor, size: Dimensions) -> Tensor:
        """Scaled dot-product attention over [1, T, width], with a bias for each key, as [T]."""


def embed_frames(
    ops: Operations, features: Tensor, taps: Tensor, positions: Tensor
) -> list[Tensor]:
    """The two convolutions, as linear layers over the three inputs that each output sees.

    `features` is [spectrogram frames, mel bands * 3], and `taps` [T, 3] indexes the first's output,
    where -1 is the zero padding before it.
    """
    x = ops.gelu(ops.linear(features, "encoder/conv1"))
    x = ops.concatenate([x, ops.take(x, [0], 0) * 0.0], 0)
    x = ops.reshape(ops.transpose(ops.take(x, taps, 0), 0, 2, 1), 0, -1)
    x = ops.gelu(ops.linear(x, "encoder/conv2"))
    return [x + ops.embedding(positions, "encoder/position_encodings/encodings")]


def encode(
    ops: Operations, x: Tensor, bias: Tensor, *, size: Dimensions, layers: range
) -> list[Tensor]:
    """Some of the encoder's layers, over [1, T, width]."""
    for layer in layers:
        name = f"encoder/layer_{layer}/self_attention"
        qkv = ops.linear(ops.layer_norm(x, f"{name}/layer_norm"), f"{name}/linear_0")
        q, k, v = ops.split(qkv, 3)
        x = x + ops.linear(ops.attention(q, k, v, bias, size), f"{name}/linear_1")
        x = x + _feed_forward(ops, x, f"encoder/layer_{layer}/ffn")
    return [x]


def frame_cache(ops: Operations, x: Tensor, *, size: Dimensions) -> list[Tensor]:
    """From the last encoder layer, each decoder layer's keys and values."""
    x = ops.layer_norm(x, "encoder/layer_norm")
    cache = []
    for layer in range(size.decoder_layers):
        k, v = ops.split(ops.linear(x, f"decoder/layer_{layer}/attention/linear_1"), 2)
        cache += [_rows(ops, size, k), _columns(ops, size, v)]
    return cache


def decode(
    ops: Operations,
    tokens: Tensor,  # [B, Q]
    positions: Tensor,  # [B, Q]
    rows: Tensor,  # the tokens, of B * Q, after which the next is to be predicted
    self_bias: Tensor,  # [B, 1, Q, Q + S]: over the new tokens, and then the cached ones
    cross_bias: Tensor,  # [B, 1, Q, T]
    *cache: Tensor,  # for each layer, the keys and values of the S tokens and of the T frames
    size: Dimensions,
) -> list[Tensor]:
    """Log probabilities [rows, vocabulary], the alignment heads' attention [B, heads, Q, T], and
    the new tokens' keys and values, with the layers first."""
    x = ops.embedding(tokens, "decoder/embeddings/weight")
    x = x + ops.embedding(positions, "decoder/position_encodings/encodings")
    scale = size.head_size**-0.5
    alignment, keys, values = [], [], []
    for layer in range(size.decoder_layers):
        past_k, past_v, frame_k, frame_v = cache[4 * layer : 4 * layer + 4]

        name = f"decoder/layer_{layer}/self_attention"
        qkv = ops.linear(ops.layer_norm(x, f"{name}/layer_norm"), f"{name}/linear_0")
        q, k, v = ops.split(qkv, 3)
        q, k, v = _columns(ops, size, q * scale), _rows(ops, size, k), _columns(ops, size, v)
        # The scores are joined and not the keys, which would copy the cache at every step.
        scores = _swapped(ops, ops.concatenate([k @ q, past_k @ q], 2))
        on_new, on_past = ops.split_like(ops.softmax(scores + self_bias), q)
        attended = v @ _swapped(ops, on_new) + past_v @ _swapped(ops, on_past)
        x = x + ops.linear(_joined(ops, attended), f"{name}/linear_1")
        keys.append(k)
        values.append(v)

        name = f"decoder/layer_{layer}/attention"
        q = ops.linear(ops.layer_norm(x, f"{name}/layer_norm"), f"{name}/linear_0")
        weights = ops.softmax(_swapped(ops, frame_k @ _columns(ops, size, q * scale)) + cross_bias)
        x = x + ops.linear(_joined(ops, frame_v @ _swapped(ops, weights)), f"{name}/linear_2")
        if heads := [head for in_layer, head in size.alignment_heads if in_layer == layer]:
            alignment.append(ops.take(weights, heads, 1))

        x = x + _feed_forward(ops, x, f"decoder/layer_{layer}/ffn")
    x = ops.layer_norm(ops.take(ops.reshape(x, -1, size.width), rows, 0), "decoder/layer_norm")
    log_probabilities = ops.log_softmax(ops.linear(x, "decoder/projection"))
    return [log_probabilities, ops.concatenate(alignment, 1), ops.stack(keys), ops.stack(values)]


def _feed_forward(ops: Operations, x: Tensor, name: str) -> Tensor:
    hidden = ops.gelu(ops.linear(ops.layer_norm(x, f"{name}/layer_norm"), f"{name}/linear_0"))
    return ops.linear(hidden, f"{name}/linear_1")


def _rows(ops: Operations, size: Dimensions, x: Tensor) -> Tensor:
    """From [B, length, width] to [B, H, length, D]."""
    return ops.transpose(ops.reshape(x, 0, 0, size.heads, size.head_size), 0, 2, 1, 3)


def _columns(ops: Operations, size: Dimensions, x: Tensor) -> Tensor:
    """From [B, length, width] to [B, H, D, length]."""
    return ops.reshape(ops.transpose(x, 0, 2, 1), 0, size.heads, size.head_size, -1)


def _joined(ops: Operations, columns: Tensor) -> Tensor:
    """From [B, H, D, length] to [B, length, width]."""
    return ops.reshape(ops.transpose(columns, 0, 3, 1, 2), 0, 0, -1)


def _swapped(ops: Operations, x: Tensor) -> Tensor:
    return ops.transpose(x, 0, 1, 3, 2)
