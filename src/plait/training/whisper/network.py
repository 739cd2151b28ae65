"""Low-rank adaptation (LoRA) of the network that the engine runs, which PyTorch differentiates."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from plait.engines.whisper.adapter import ADAPTER
from plait.engines.whisper.backend import network
from plait.engines.whisper.backend.cuda import TorchRuntime
from plait.engines.whisper.backend.weights import Updates
from plait.engines.whisper.model import WhisperModel
from plait.files import write_bytes
from plait.training.trainer import has_bfloat16

HIDDEN = -1e4  # as an attention bias
_RANK = 32
_ENCODER_LAYERS = (
    "self_attention/linear_0",
    "self_attention/linear_1",
    "ffn/linear_0",
    "ffn/linear_1",
)
_DECODER_LAYERS = (*_ENCODER_LAYERS, *(f"attention/linear_{n}" for n in range(3)))


class LoraRuntime(TorchRuntime):
    """The base's matrices are frozen, and kept in the type that they are multiplied in."""

    def __init__(
        self, model: WhisperModel, factors: nn.ParameterDict, dropout: nn.Dropout, device: str
    ) -> None:
        super().__init__(model.weights, device, torch.float32)
        self._factors, self._dropout = factors, dropout
        self._product = torch.bfloat16 if has_bfloat16(torch.device(device)) else torch.float32

    def linear(self, x: Tensor, name: str) -> Tensor:
        if (matrix := self._variable(f"{name}/weight")).dtype != self._product:
            self._loaded[f"{name}/weight"] = matrix.to(self._product)
        with torch.autocast(x.device.type, torch.bfloat16, self._product == torch.bfloat16):
            x = x.to(self._product)
            y = super().linear(x, name)
            if f"{name}/up" in self._factors:
                down = functional.linear(self._dropout(x), self._factors[f"{name}/down"])
                y = y + functional.linear(down, self._factors[f"{name}/up"])
        return y if torch.is_autocast_enabled(x.device.type) else y.float()


class AdaptedWhisper(nn.Module):
    """Whisper above the first `depth` layers of its encoder. Its parameters are the adapter."""

    def __init__(
        self, model: WhisperModel, frozen: int, start: Updates, dropout: float, device: str
    ) -> None:
        super().__init__()
        self.size = size = model.size
        self.depth = cached_depth(model, frozen)
        layers = [
            *(
                f"encoder/layer_{n}/{part}"
                for n in range(frozen, size.encoder_layers)
                for part in _ENCODER_LAYERS
            ),
            *(
                f"decoder/layer_{n}/{part}"
                for n in range(size.decoder_layers)
                for part in _DECODER_LAYERS
            ),
        ]
        self.factors, self.dropout = nn.ParameterDict(), nn.Dropout(dropout)
        for layer in layers:
            rows, columns = model.weights.shape(f"{layer}/weight")
            up, down = torch.zeros(rows, _RANK), nn.Linear(columns, _RANK, bias=False).weight
            if factors := start.get(f"{layer}/weight"):
                up, down = (nn.Parameter(torch.tensor(factor)) for factor in factors)
            self.factors[f"{layer}/up"], self.factors[f"{layer}/down"] = up, down
        self.runtime = LoraRuntime(model, self.factors, self.dropout, device)

    def encode(self, states: Tensor, bias: Tensor) -> Tensor:
        """Run the encoder's remaining layers, over [frames, width]."""
        layers = range(self.depth, self.size.encoder_layers)
        [encoded] = network.encode(self.runtime, states[None], bias, size=self.size, layers=layers)
        return torch.as_tensor(encoded[0])

    def forward(
        self, frames: Sequence[tuple[Tensor, Tensor]], tokens: Tensor, rows: Tensor
    ) -> Tensor:
        """Return the log probabilities after `rows` of the flattened tokens, by teacher forcing."""
        size, (count, length) = self.size, tokens.shape
        states = pad_sequence([self.encode(*example) for example in frames], batch_first=True)
        cross_bias = pad_sequence([bias for _, bias in frames], True, HIDDEN)[:, None, None]
        self_bias = states.new_full((length, length), HIDDEN).triu(1)
        past = states.new_zeros(count, size.heads, 0, size.head_size)
        keys_and_values = network.frame_cache(self.runtime, states, size=size)
        layers = zip(keys_and_values[::2], keys_and_values[1::2], strict=True)
        cache = [part for layer in layers for part in (past, past.mT, *layer)]
        positions = torch.arange(length, device=tokens.device)[None]
        inputs = tokens, positions, rows, self_bias, cross_bias, *cache
        return torch.as_tensor(network.decode(self.runtime, *inputs, size=size)[0])

    def save(self, folder: Path) -> None:
        factors = {name: factor.detach().cpu().half() for name, factor in self.factors.items()}
        write_bytes(folder / ADAPTER, safetensors.torch.save(factors))


def cached_depth(model: WhisperModel, frozen: int) -> int:
    """The last point at which the encoder can stop within its frozen layers."""
    return max(depth for depth in model.encode.depths if depth <= frozen)
