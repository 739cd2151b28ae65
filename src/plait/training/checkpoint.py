"""Checkpoints in safetensors: the trained weights, the optimiser and the trainer's state."""

from pathlib import Path

import safetensors.torch
import torch
from pydantic import BaseModel, Field
from torch import nn

from plait.errors import FileError
from plait.files import write_bytes
from plait.training.curves import CurvePoint


class TrainerState(BaseModel):
    """All that a run needs, besides its tensors, to go on as if it had never stopped."""

    done: float = 0.0  # the share of the schedule
    seconds: float = 0.0  # spent so far
    speech_seconds: float = Field(default=0.0, alias="heard")
    step: int = 0
    epoch: int = 0
    batch: int = 0  # the next in the epoch
    is_pooled: bool = True
    loss: float = 0.0  # summed since the last point of the curve, over that many target tokens
    tokens: int = Field(default=0, alias="letters")
    curve: list[CurvePoint] = []


def save(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, state: TrainerState
) -> None:
    encoded = state.model_dump_json(by_alias=True).encode()
    tensors = {"position": torch.tensor(list(encoded), dtype=torch.uint8)}
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            tensors[name] = weights.detach()
            tensors |= {f"{name}/{key}": value for key, value in optimiser.state[weights].items()}
    write_bytes(path, safetensors.torch.save({k: v.cpu().contiguous() for k, v in tensors.items()}))


def load(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> TrainerState:
    try:
        tensors = safetensors.torch.load(path.read_bytes())
        for name, weights in network.named_parameters():
            if weights.requires_grad:
                weights.detach().copy_(tensors[name])
                optimiser.state[weights] = {
                    key.removeprefix(f"{name}/"): value.to(weights.device)
                    for key, value in tensors.items()
                    if key.startswith(f"{name}/")
                }
        return TrainerState.model_validate_json(bytes(tensors["position"].tolist()))
    except (OSError, safetensors.SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise FileError(f"{path}: cannot be resumed from; delete it to start afresh") from error
