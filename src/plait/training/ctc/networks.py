"""A pretrained encoder under two new heads: one for CTC, and one for the frames' languages."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from plait.engines.ctc.alphabet import Alphabet
from plait.engines.ctc.export import pretrained, waveform_front_end
from plait.engines.ctc.folder import CtcCard, FineTuning, FrontEnd
from plait.engines.loading import WAV2VEC2, architecture_of
from plait.engines.whisper.names import SHORT_NAMES
from plait.errors import ModelError
from plait.models.hub import download
from plait.models.layout import read_config, weight_files
from plait.pipeline.loading import folder_named, public_name
from plait.training.network_settings import NetworkSettings

_KERNEL = 7  # frames
_ADDED_RATE, _HEAD_RATE = 1e-3, 3e-3


class _Convolution(nn.Module):
    """A conformer's convolution block, which starts by adding nothing.

    Whisper's layers have no sense of what is next to what, and take long to learn it for CTC.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = width // 2
        self.before = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * inner), nn.GLU())
        self.across = nn.Conv1d(inner, inner, _KERNEL, padding=_KERNEL // 2, groups=inner)
        last = nn.Linear(inner, width)
        self.after = nn.Sequential(nn.LayerNorm(inner), nn.SiLU(), last)
        for weights in last.parameters():
            nn.init.zeros_(weights)

    def forward(self, hidden: Tensor) -> Tensor:
        mixed = self.across(self.before(hidden).transpose(1, 2)).transpose(1, 2)
        return hidden + torch.as_tensor(self.after(mixed))


class _WhisperEncoder(nn.Module):
    """Whisper's encoder without the padding to 30 s, and optionally at half the frame rate."""

    def __init__(self, encoder: Any, frozen: int, stride: int) -> None:
        super().__init__()
        self.inner, self.frozen, self.stride = encoder, frozen, stride
        self.added = nn.ModuleList(
            _Convolution(encoder.config.d_model) for _ in encoder.layers[frozen:]
        )
        encoder.embed_positions.requires_grad_(False)
        for part in (encoder.conv1, encoder.conv2, *encoder.layers[:frozen]) if frozen else ():
            part.requires_grad_(False)

    def forward(self, features: Tensor) -> Tensor:
        inner = self.inner
        hidden = functional.gelu(inner.conv2(functional.gelu(inner.conv1(features)))).transpose(
            1, 2
        )
        hidden = hidden + inner.embed_positions.weight[: hidden.shape[1]]
        for layer in inner.layers[: self.frozen]:
            hidden = layer(hidden, None)
        if self.stride > 1:
            hidden = (hidden[:, 0::2] + hidden[:, 1::2]) / 2
        for layer, convolution in zip(inner.layers[self.frozen :], self.added, strict=True):
            hidden = convolution(layer(hidden, None))
        return torch.as_tensor(inner.layer_norm(hidden))


class _Wav2Vec2Encoder(nn.Module):
    stride = 1

    def __init__(self, model: Any, frozen: int) -> None:
        super().__init__()
        self.inner, self.added, self.frozen = model, nn.ModuleList(), frozen
        model.freeze_feature_encoder()
        below = (
            model.feature_projection,
            model.encoder.pos_conv_embed,
            *model.encoder.layers[:frozen],
        )
        for part in below if frozen else ():
            part.requires_grad_(False)

    def forward(self, samples: Tensor) -> Tensor:
        return torch.as_tensor(self.inner(samples).last_hidden_state)


class CtcNetwork(nn.Module):
    def __init__(self, encoder: nn.Module, width: int, stride: int, card: CtcCard) -> None:
        """Each of the encoder's frames stands for `stride` frames of 20 ms."""
        super().__init__()
        self.encoder, self.stride = encoder, stride
        self._sizes = [len(card.characters) + 1, len(card.languages) + 1]
        self.head = nn.Linear(width, stride * sum(self._sizes))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return log probabilities of the units and the languages, as [rows, frames, each]."""
        logits = self.head(self.encoder(features)).float()
        logits = logits.reshape(features.shape[0], -1, sum(self._sizes))
        units, languages = torch.split(logits, self._sizes, dim=2)
        return units.log_softmax(2), languages.log_softmax(2)


@dataclass(frozen=True)
class CtcModel:
    network: CtcNetwork
    card: CtcCard
    learning_rates: Sequence[tuple[nn.Module, float]]


def find_base(base: str) -> Path:
    """Return the folder of a base model, which is downloaded if need be."""
    folder = Path(base).expanduser()
    if base in SHORT_NAMES or not folder.is_dir():
        folder = download(SHORT_NAMES.get(base, base), SHORT_NAMES)
    try:
        read_config(folder, ("whisper", WAV2VEC2), "either of those")
        weight_files(folder)
    except ModelError as error:
        raise ModelError(
            f"{base}: a base must be a Whisper or wav2vec 2.0 checkpoint: {error}"
        ) from error
    return folder


def initialise(
    base: str, alphabet: Alphabet, settings: NetworkSettings, *, has_gpu: bool, stride: int = 0
) -> CtcModel:
    """Load the base's encoder. On a CPU its lower layers are frozen, which buys more epochs."""

    def frozen(layers: int, thirds: int) -> int:
        usual = 0 if has_gpu else thirds * layers // 3
        return min(layers - 1, usual if settings.freeze is None else settings.freeze)

    folder = find_base(base)
    torch.manual_seed(settings.seed)
    dropout = settings.dropout or 0.0
    encoder: _WhisperEncoder | _Wav2Vec2Encoder
    if architecture_of(str(folder)) == WAV2VEC2:
        # Its own masking and layer drop would not follow plait's seed.
        changes = dict.fromkeys(
            ["hidden_dropout", "attention_dropout", "activation_dropout"], dropout
        )
        changes |= dict.fromkeys(
            ["feat_proj_dropout", "layerdrop", "mask_time_prob", "mask_feature_prob"], 0.0
        )
        model, missing = pretrained(transformers.Wav2Vec2Model, folder, **changes)
        encoder = _Wav2Vec2Encoder(model, frozen(model.config.num_hidden_layers, 1))
        front_end, bands, rate = waveform_front_end(folder, model.config), 0, 1.5e-4
    else:
        model, missing = pretrained(transformers.WhisperModel, folder, dropout=dropout)
        encoder = _WhisperEncoder(
            model.encoder, frozen(model.config.encoder_layers, 2), stride or (1 if has_gpu else 2)
        )
        front_end, bands = FrontEnd.MEL, model.config.num_mel_bins
        rate = 1.5e-4 * 512 / model.config.hidden_size
    if lacking := [name for name in missing if name.startswith("encoder.")]:
        raise ModelError(f"{base}: its weights lack {min(lacking)}")
    card = CtcCard(
        base=public_name(base),
        front_end=front_end,
        bands=bands,
        characters=alphabet.characters,
        languages=settings.languages,
        fine_tuning=FineTuning(
            checkpoint=str(folder_named(base) or base), frozen=encoder.frozen, stride=encoder.stride
        ),
    )
    network = CtcNetwork(encoder, model.config.hidden_size, encoder.stride, card)
    rates = settings.learning_rate or rate, _ADDED_RATE, _HEAD_RATE
    return CtcModel(
        network, card, [*zip((encoder.inner, encoder.added, network.head), rates, strict=True)]
    )
