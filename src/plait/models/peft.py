"""A PEFT adapter's configuration, and the base model that it names."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveInt, TypeAdapter

from plait.errors import FileError, ModelError
from plait.models.cards import read_json
from plait.models.hub import download, is_repository
from plait.models.layout import (
    ADAPTER_CONFIG,
    ADAPTER_WEIGHTS,
    CONFIG,
    MERGE_ADVICE,
    is_peft_adapter,
    read_config,
    refuse_lfs_pointer,
    weight_files,
)

# The others, such as PiSSA and LoftQ, also change the base's weights, and PEFT does not save that.
_PLAIN_INITIALIZATIONS = (True, False, "gaussian", "eva", "orthogonal")
# These make a layer compute something else than the sum of its weight and a low-rank product.
_VARIANTS = (
    *("alora_invocation_tokens", "arrow_config", "kasa_config", "layer_replication"),
    *("target_parameters", "use_bdlora", "use_qalora"),
)
# A base that was loaded from Hugging Face's cache is named by its path on the author's machine.
_SNAPSHOT = re.compile(r"models--([\w.-]+?)--([\w.-]+)[/\\]snapshots[/\\](\w+)[/\\]?$")


class PeftConfig(BaseModel):
    """What merging needs of adapter_config.json. The ranks are those of the tensors."""

    model_config = ConfigDict(extra="allow")

    peft_type: str
    base_model_name_or_path: str | None = None
    revision: str | None = None
    lora_alpha: FiniteFloat = 8
    alpha_pattern: dict[str, FiniteFloat] | None = None
    use_rslora: bool = False
    use_dora: bool = False
    init_lora_weights: bool | str = True
    init_r: PositiveInt = 12  # AdaLoRA's rank before pruning
    modules_to_save: list[str] | None = None
    trainable_token_indices: list[int] | dict[str, list[int]] | None = None

    @classmethod
    def load(cls, adapter: Path) -> "PeftConfig":
        return read_json(adapter / ADAPTER_CONFIG, TypeAdapter(cls))


def read_adapter(adapter: Path) -> PeftConfig:
    """The configuration of an adapter that plait can merge."""
    config = PeftConfig.load(adapter)
    unsupported = [f"{key} is set" for key in _VARIANTS if getattr(config, key, None)]
    if config.init_lora_weights not in _PLAIN_INITIALIZATIONS:
        unsupported.append(f"init_lora_weights is {config.init_lora_weights!r}")
    if config.peft_type not in ("LORA", "ADALORA"):
        unsupported.append(f"peft_type is {config.peft_type!r}")
    if unsupported:
        raise ModelError(f"plait cannot merge an adapter whose {unsupported[-1]}; {MERGE_ADVICE}")
    if not (adapter / ADAPTER_WEIGHTS).exists():
        raise ModelError(
            f"it has no {ADAPTER_WEIGHTS} (adapter_model.bin is a pickle, which can run code; "
            "save the adapter again with save_pretrained)"
        )
    refuse_lfs_pointer(adapter / ADAPTER_WEIGHTS)
    return config


def local_base(adapter: Path) -> Path | None:
    """The folder of the base, if this is an adapter and it names one that is there."""
    with suppress(FileError, ModelError, OSError, RuntimeError):  # conversion says what is wrong
        name = is_peft_adapter(adapter) and PeftConfig.load(adapter).base_model_name_or_path
        # PEFT looks only in the working folder, but an adapter is often moved with its base.
        for start in (Path(), adapter, adapter.parent) if name else ():
            if (folder := start / Path(str(name)).expanduser()).is_dir():
                return folder.resolve()
    return None


def find_base(adapter: Path, config: PeftConfig, types: Collection[str], wanted: str) -> Path:
    """The base's checkpoint, downloaded if need be. Its `model_type` has to be one of `types`."""
    name, revision = config.base_model_name_or_path or "", config.revision
    advice = f"set base_model_name_or_path in its {ADAPTER_CONFIG} to a name or a folder"
    if not name:
        raise ModelError(f"it is an adapter that names no base; {advice}")
    folder = local_base(adapter)
    if not folder and (snapshot := _SNAPSHOT.search(name)):
        name, revision = f"{snapshot[1]}/{snapshot[2]}", snapshot[3]
    if not folder and not is_repository(name):
        raise ModelError(f"its base {name} is missing; {advice}")
    try:
        # The configuration first, so that a model of another kind is not downloaded.
        read_config(folder or download(name, files=[CONFIG], revision=revision), types, wanted)
        folder = folder or download(name, revision=revision)
        weight_files(folder)
    except ModelError as error:
        raise ModelError(f"its base {name}: {str(error).removeprefix(f'{name}: ')}") from error
    return folder
