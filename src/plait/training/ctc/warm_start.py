"""Keep what training changed in a CTC network, so that a later run can start from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from safetensors import SafetensorError

from plait.engines.ctc.folder import TRAINED, CtcCard
from plait.errors import ModelError
from plait.files import read_bytes, write_bytes
from plait.training.ctc.networks import CtcModel


def save_trained(model: CtcModel, folder: Path) -> None:
    network = model.network
    frozen = {name for name, weights in network.named_parameters() if not weights.requires_grad}
    tensors = {
        name: t.half().cpu() for name, t in network.state_dict().items() if name not in frozen
    }
    write_bytes(folder / TRAINED, safetensors.torch.save(tensors))


@dataclass(frozen=True)
class EarlierModel:
    folder: Path
    card: CtcCard
    tensors: dict[str, torch.Tensor]

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = CtcCard.load(folder)
        if not (folder / TRAINED).exists():
            raise ModelError(
                f"{folder}: has no {TRAINED}, so it cannot be trained further; "
                "train a new model on its speech and the new speech together"
            )
        try:
            return cls(folder, card, safetensors.torch.load(read_bytes(folder / TRAINED)))
        except SafetensorError as error:
            raise ModelError(f"{folder / TRAINED}: is damaged") from error

    def copy_into(self, model: CtcModel) -> None:
        """New characters and languages keep the output rows that they were initialised with."""
        network, before, after = model.network, _outputs(self.card), _outputs(model.card)
        shared = [name for name in before if name in after]
        state = network.state_dict()
        try:
            for name, tensor in self.tensors.items():
                if name.startswith("head."):
                    source = tensor.view(network.stride, len(before), -1)[
                        :, [*map(before.index, shared)]
                    ]
                    target = state[name].view(network.stride, len(after), -1)
                    target[:, [*map(after.index, shared)]] = source.float()
                else:
                    state[name].copy_(tensor)
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{self.folder / TRAINED}: does not fit its base model") from error


def _outputs(card: CtcCard) -> list[str]:
    """Name the rows of the output layer. No language's code is a single character."""
    return ["the blank", *card.characters, *card.languages, "silence"]
