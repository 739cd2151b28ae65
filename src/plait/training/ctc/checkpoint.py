"""All that a run needs to go on as if it had never stopped, in one file that runs no code."""

from pathlib import Path

import safetensors.torch
import torch
from pydantic import BaseModel
from torch import nn

from plait.errors import FileError
from plait.files import write_bytes
from plait.training.ctc.report import Point


class Position(BaseModel):
    done: float = 0.0  # the share of the schedule
    seconds: float = 0.0  # spent so far
    heard: float = 0.0  # seconds of audio
    step: int = 0
    epoch: int = 0
    batch: int = 0  # the next in the epoch
    is_pooled: bool = True
    loss: float = 0.0  # summed since the last point, and over how many letters
    letters: int = 0
    curve: list[Point] = []


def save(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, position: Position
) -> None:
    tensors = {
        "position": torch.tensor(list(position.model_dump_json().encode()), dtype=torch.uint8)
    }
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            tensors[name] = weights.detach()
            tensors |= {f"{name}/{key}": own for key, own in optimiser.state[weights].items()}
    write_bytes(path, safetensors.torch.save({k: v.cpu().contiguous() for k, v in tensors.items()}))


def load(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> Position:
    try:
        tensors = safetensors.torch.load(path.read_bytes())
        for name, weights in network.named_parameters():
            if weights.requires_grad:
                weights.detach().copy_(tensors[name])
                own = {key: value for key, value in tensors.items() if key.startswith(f"{name}/")}
                optimiser.state[weights] = {
                    key.partition("/")[2]: value.to(weights.device) for key, value in own.items()
                }
        return Position.model_validate_json(bytes(tensors["position"].tolist()))
    except (OSError, safetensors.SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise FileError(f"{path}: cannot be resumed from; delete it to start afresh") from error
