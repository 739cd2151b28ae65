"""Step the decoder for a batch of encodings, with a cache of keys and values.

The hypotheses of one encoding are the queries of one sequence. So they share one copy of its
frames and its prompt, and the cache is never reordered: each token has a slot, and a mask shows
a hypothesis the slots of its own past.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait.engines.whisper.backend import network
from plait.engines.whisper.backend.encoder import Encoding
from plait.engines.whisper.backend.frames import FRAME_RATE, Floats
from plait.engines.whisper.backend.runtime import Runtime

CONTEXT = 448  # tokens, prompt included
Tokens = tuple[int, ...]

_HIDDEN = np.float32(-1e4)  # as an attention bias
# Lengths are padded to a multiple of this. Sums are then taken in the same order in any batch.
_BLOCK = 64


@dataclass(frozen=True)
class Prediction:
    """What the decoder gives after each of some tokens."""

    log_probabilities: Floats  # [tokens, vocabulary]
    attention: Floats  # [tokens, alignment heads, frames of 20 ms]


class Decoder:
    def __init__(self, runtime: Runtime, size: network.Dimensions) -> None:
        self.runtime = runtime
        self.size = size
        self.project = runtime.compile(partial(network.frame_cache, size=size), [np.float32])
        types = [np.int64] * 3 + [np.float32] * (2 + 4 * size.decoder_layers)
        self.run = runtime.compile(partial(network.decode, size=size), types)

    def force(self, encoding: Encoding, tokens: Sequence[int], first: int = 0) -> Prediction:
        """Teacher forcing: the prediction after each of the tokens, from index `first` on."""
        fed = DecoderBatch(self, [encoding], [()]).feed(0, tokens, range(first, len(tokens)))
        return Prediction(fed.log_probabilities, fed.attention[first:])

    def attention(self, encoding: Encoding, tokens: Sequence[int]) -> Floats:
        """The attention of teacher forcing, without the cost of the output layer."""
        return DecoderBatch(self, [encoding], [()]).feed(0, tokens).attention

    def first_steps(self, encoding: Encoding, token: int) -> Callable[[NDArray[np.bool_]], Floats]:
        """From masks over the frames to the log probabilities after a first token under each."""
        batch = DecoderBatch(self, [encoding], [()])

        def masked(frames: NDArray[np.bool_]) -> Floats:
            count = len(frames)
            tokens, positions = np.full((1, count), token), np.zeros((1, count), np.int64)
            alone = np.eye(count, count + _BLOCK, dtype=bool)[None]
            return batch.run(slice(1), tokens, positions, alone, np.arange(count), frames[None])[0]

        return masked

    def start(
        self, encodings: Sequence[Encoding], prompts: Sequence[Tokens], width: int
    ) -> "DecoderBatch":
        batch = DecoderBatch(self, encodings, prompts, width)
        for index, prompt in enumerate(prompts):
            batch.feed(index, prompt[:-1])
        return batch


class DecoderBatch:
    """Sequences that are decoded together, each with up to `width` hypotheses at a step."""

    def __init__(
        self,
        decoder: Decoder,
        encodings: Sequence[Encoding],
        prompts: Sequence[Tokens],
        width: int = 1,
    ) -> None:
        self._decoder = decoder
        self._encodings = encodings
        self._prompts = prompts
        self._width = width
        self._order = list(range(len(encodings)))  # the sequence at each place in the arrays
        self._used = [0] * len(encodings)  # slots
        self._slots: list[dict[Tokens, list[int]]] = [{} for _ in encodings]  # of each hypothesis
        self._last_step: tuple[NDArray[Any], NDArray[Any], NDArray[Any]]

        frames = _padded(max(len(encoding.bias) for encoding in encodings))
        self._frame_keys, self._frame_values = self._empty_cache(frames)
        self._keys, self._values = self._empty_cache(_BLOCK)
        self._frame_bias = np.full((len(encodings), frames), _HIDDEN)
        for place, encoding in enumerate(encodings):
            length, cache = len(encoding.bias), decoder.project(encoding.states[None])
            self._frame_bias[place, :length] = encoding.bias
            for layer, (keys, values) in enumerate(zip(cache[::2], cache[1::2], strict=True)):
                self._frame_keys[layer, place, :, :length] = keys[0]
                self._frame_values[layer, place, :, :, :length] = values[0]

    def feed(self, index: int, tokens: Sequence[int], rows: Sequence[int] = (0,)) -> Prediction:
        """Give a sequence its first tokens. Only `rows` get log probabilities."""
        count = len(tokens)
        self._reserve(count)
        visible = np.tri(count, count + self._values.shape[-1], dtype=bool)
        inputs = np.array([tokens]), np.arange(count)[None], visible[None], np.array(rows)
        scores, attention, keys, values = self.run(slice(index, index + 1), *inputs)
        self._store(index, keys[:, 0], values[:, 0], count)
        return Prediction(scores, self._on_sound(index, attention[0]))

    def step(self, beams: Mapping[int, Sequence[Tokens]]) -> dict[int, Prediction]:
        """Predict after each hypothesis, which is one of the last step's with one more token.

        The first step's only hypothesis is empty. A sequence that is left out has ended.
        """
        self._keep_only(beams)
        self._reserve(max(self._used[index] for index in beams) + self._width)
        shape = len(beams), self._width
        tokens, positions = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        visible = np.zeros((*shape, self._width + self._values.shape[-1]), bool)
        visible[:, :, : self._width] = np.eye(self._width, dtype=bool)
        rows = []
        for place, index in enumerate(self._order):
            used, slots = self._used[index], {}
            for row, hypothesis in enumerate(beams[index]):
                past = self._slots[index][hypothesis[:-1]] if hypothesis else list(range(used))
                tokens[place, row] = (hypothesis or self._prompts[index])[-1]
                positions[place, row] = len(past)
                visible[place, row, self._width :][past] = True
                slots[hypothesis] = [*past, used + row]
                rows.append(place * self._width + row)
            self._slots[index] = slots

        self._last_step = tokens, positions, visible
        scores, attention, keys, values = self.run(
            slice(len(beams)), *self._last_step, np.array(rows)
        )
        predictions = {}
        for place, index in enumerate(self._order):
            count = len(beams[index])
            self._store(place, keys[:, place], values[:, place], count)
            followed = self._on_sound(index, attention[place, :, :count])
            predictions[index], scores = Prediction(scores[:count], followed), scores[count:]
        return predictions

    def masked(self, index: int, row: int, horizon: float) -> Prediction:
        """The last step again for one hypothesis, with the speech after `horizon` hidden."""
        place = slice(self._order.index(index), self._order.index(index) + 1)
        frames = np.ones((1, 1, self._frame_bias.shape[1]), bool)
        frames[..., round(horizon * FRAME_RATE) : self._encodings[index].frames] = False
        tokens, positions, visible = (inputs[place] for inputs in self._last_step)
        scores, attention, *_ = self.run(place, tokens, positions, visible, np.array([row]), frames)
        return Prediction(scores, self._on_sound(index, attention[0, :, row : row + 1]))

    def run(
        self,
        places: slice,
        tokens: NDArray[np.int64],
        positions: NDArray[np.int64],
        visible: NDArray[np.bool_],
        rows: NDArray[np.int64],
        visible_frames: NDArray[np.bool_] | None = None,
    ) -> tuple[Floats, Floats, network.Tensor, network.Tensor]:
        frame_bias = self._frame_bias[places, None]
        if visible_frames is not None:
            missing = frame_bias.shape[-1] - visible_frames.shape[-1]
            shown = np.pad(visible_frames, ((0, 0), (0, 0), (0, missing)))
            frame_bias = np.where(shown, frame_bias, _HIDDEN)
        arrays = self._keys, self._values, self._frame_keys, self._frame_values
        cache = [array[layer, places] for layer in range(len(self._keys)) for array in arrays]
        token_bias = np.where(visible, np.float32(0), _HIDDEN)
        scores, attention, keys, values = self._decoder.run(
            tokens, positions, rows, token_bias[:, None], frame_bias[:, None], *cache
        )
        to_numpy = self._decoder.runtime.to_numpy
        return to_numpy(scores), to_numpy(attention), keys, values

    def _empty_cache(self, length: int) -> tuple[network.Tensor, network.Tensor]:
        size, zeros = self._decoder.size, self._decoder.runtime.zeros
        shape = size.decoder_layers, len(self._order), size.heads
        return zeros(*shape, length, size.head_size), zeros(*shape, size.head_size, length)

    def _reserve(self, slots: int) -> None:
        if slots > (length := self._values.shape[-1]):
            keys, values = self._empty_cache(_padded(slots))
            keys[..., :length, :] = self._keys[:, : len(self._order)]
            values[..., :length] = self._values[:, : len(self._order)]
            self._keys, self._values = keys, values

    def _store(self, place: int, keys: network.Tensor, values: network.Tensor, count: int) -> None:
        first = self._used[self._order[place]]
        self._keys[:, place, :, first : first + count] = keys[:, :, :count]
        self._values[:, place, :, :, first : first + count] = values[..., :count]
        self._used[self._order[place]] += count

    def _keep_only(self, indices: Mapping[int, object]) -> None:
        """The last sequence takes the place of each that has ended."""
        for place in reversed(range(len(self._order))):
            if self._order[place] not in indices:
                last = len(self._order) - 1
                for array in (self._keys, self._values, self._frame_keys, self._frame_values):
                    array[:, place] = array[:, last]
                self._frame_bias[place] = self._frame_bias[last]
                self._order[place] = self._order[last]
                self._order.pop()

    def _on_sound(self, index: int, attention: Floats) -> Floats:
        """From [heads, tokens, frames] to a copy as [tokens, heads, frames of the sound]."""
        return attention[:, :, : self._encodings[index].frames].swapaxes(0, 1).copy()


def _padded(length: int) -> int:
    return -(-length // _BLOCK) * _BLOCK
