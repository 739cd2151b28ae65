"""Recognise the folders that are not a usable checkpoint, and say what to do about each."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from plait.errors import ModelError
from plait.models.cards import read_object

CONFIG, ADAPTER_CONFIG = "config.json", "adapter_config.json"
WEIGHTS, ADAPTER_WEIGHTS = "model*.safetensors", "adapter_model.safetensors"
MERGE_ADVICE = (
    "merge it into its base with PEFT's merge_and_unload(), "
    "and save that and its tokenizer with save_pretrained()"
)
_LFS_POINTER = b"version https://git-lfs"


def is_peft_adapter(checkpoint: Path) -> bool:
    """Whole weights beside an adapter are taken to have it merged in."""
    return (checkpoint / ADAPTER_CONFIG).exists() and not any(checkpoint.glob(WEIGHTS))


def read_config(checkpoint: Path, types: Collection[str], wanted: str) -> dict[str, Any]:
    """The configuration of a checkpoint whose `model_type` is one of `types`."""
    if is_peft_adapter(checkpoint):
        raise ModelError(f"it is a PEFT adapter, not a whole model; {MERGE_ADVICE}")
    if not (checkpoint / CONFIG).exists():
        configs = (
            path for name in (CONFIG, ADAPTER_CONFIG) for path in checkpoint.glob(f"*/{name}")
        )
        inner = max(configs, default=None)
        advice = f"try {inner.parent}" if inner else "give a folder in Transformers' format"
        raise ModelError(f"it has no {CONFIG}; {advice}")
    config = read_object(checkpoint / CONFIG)
    if "model_type" not in config:
        raise ModelError(
            f"its {CONFIG} has no model_type; for a model in CTranslate2's format, give a folder "
            "with its model.bin, which `hf download NAME --local-dir FOLDER` fetches"
        )
    if config["model_type"] not in types:
        raise ModelError(f"it is a {config['model_type']} model, not {wanted}")
    if config.get("quantization_config"):
        raise ModelError("its weights are quantized; give the model that it was made from")
    return config


def weight_files(checkpoint: Path) -> list[Path]:
    paths = sorted(checkpoint.glob(WEIGHTS))
    if not paths:
        raise ModelError(
            "it has no model.safetensors (pytorch_model.bin is a pickle, which can run code; "
            "save the model again with save_pretrained)"
        )
    if not (checkpoint / "model.safetensors").exists():
        shards = read_object(checkpoint / "model.safetensors.index.json").get("weight_map", {})
        if missing := set(shards.values()) - {path.name for path in paths}:
            raise ModelError(f"it lacks {min(missing)}; copy or download it again")
    for path in paths:
        refuse_lfs_pointer(path)
    return paths


def refuse_lfs_pointer(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise ModelError(f"{path} is only a Git LFS pointer; run `git lfs pull` in its folder")
