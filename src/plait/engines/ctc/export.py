"""From PyTorch to ONNX in int8. This needs the train extra."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from plait.audio import SAMPLE_RATE
from plait.engines.ctc.acoustic import FRAME, features
from plait.engines.ctc.folder import NETWORK, CtcCard, FrontEnd
from plait.errors import ModelError
from plait.files import write_bytes
from plait.models.cards import read_object
from plait.models.layout import refuse_lfs_pointer
from plait.models.mms import VOCABULARY, AdapterRecord, adapter_file, adapter_names

_TOKENIZER = "tokenizer_config.json"
_MAX_PARAMETERS = 2_000_000_000  # in int8 they have to fit one ONNX file, which holds 2 GiB


@contextmanager
def quietly() -> Iterator[None]:
    """These libraries talk of their own insides, which a user can do nothing about."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def export(network: nn.Module, example: NDArray[np.float32], folder: Path) -> None:
    """Trace the network on `example`: one input without the batch axis, and with time last."""
    if sum(parameter.numel() for parameter in network.parameters()) > _MAX_PARAMETERS:
        raise ModelError("it has over 2 billion parameters, which is more than an ONNX file holds")
    batch = torch.from_numpy(example[None])
    names = {"input_names": ["features"], "output_names": ["units", "languages"]}
    axes = {
        "features": {batch.dim() - 1: "time"},
        "units": {1: "frames"},
        "languages": {1: "frames"},
    }
    with tempfile.TemporaryDirectory() as scratch, quietly():
        full, small = Path(scratch, "full.onnx"), Path(scratch, "small.onnx")
        options: dict[str, Any] = {"dynamo": False, "dynamic_axes": axes, **names}
        # Weights of over 2 GiB go to files beside it, but only if the path is a string.
        torch.onnx.export(network.cpu().eval(), (batch,), str(full), **options)
        # Seven bits for the weights, as CPUs without VNNI overflow with eight.
        quantize_dynamic(full, small, ["MatMul"], per_channel=True, reduce_range=True)
        write_bytes(folder / NETWORK, small.read_bytes())


def pretrained(kind: Any, checkpoint: Path, **settings: Any) -> tuple[Any, set[str]]:
    """A Transformers model from safetensors, and the names of the weights that were not there."""
    try:
        with quietly():
            model, report = kind.from_pretrained(
                checkpoint,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
                **settings,
            )
    except Exception as error:  # those of Transformers, safetensors and the hub share no base
        cause = str(error).partition("\n")[0]
        raise ModelError(f"{checkpoint}: cannot load its safetensors weights: {cause}") from error
    return model, set(report["missing_keys"])


def waveform_front_end(checkpoint: Path, config: Any) -> FrontEnd:
    if np.prod(config.conv_stride) != FRAME or getattr(config, "add_adapter", False):
        raise ModelError(f"{checkpoint}: plait needs a wav2vec 2.0 model of 50 frames a second")
    # As in Transformers, the processor's file of version 5 comes before the extractor's own.
    processor = read_object(checkpoint / "processor_config.json")
    extractor = processor.get("feature_extractor") or processor.get("audio_processor")
    extractor = extractor or read_object(checkpoint / "preprocessor_config.json")
    if (rate := extractor.get("sampling_rate", SAMPLE_RATE)) != SAMPLE_RATE:
        raise ModelError(f"{checkpoint}: plait needs a model of 16000 Hz audio, not {rate} Hz")
    return FrontEnd.WAVEFORM if extractor.get("do_normalize", True) else FrontEnd.RAW_WAVEFORM


class _Published(nn.Module):
    """With its units in plait's order, and all its other special tokens taken for the blank."""

    def __init__(self, model: nn.Module, blanks: list[int], letters: list[int]) -> None:
        super().__init__()
        self.model, self.blanks, self.letters = model, blanks, letters

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.model(samples).logits
        blank = logits[..., self.blanks].logsumexp(-1, keepdim=True)
        return torch.cat([blank, logits[..., self.letters]], -1).log_softmax(-1), blank * 0


def _load_adapter(model: Any, checkpoint: Path, adapter: str, tokens: dict[str, int]) -> None:
    """Put in one language's adapter layers and CTC layer."""
    path, tokenizer = checkpoint / adapter_file(adapter), read_object(checkpoint / _TOKENIZER)
    if not path.exists():
        # The whole weights hold the adapter that was on when they were saved.
        if adapter == tokenizer.get("target_lang") or adapter_names(str(checkpoint)) == (adapter,):
            return
        raise ModelError(
            f"it has no {path.name} (adapter.{adapter}.bin is a pickle, which can run code)"
        )
    refuse_lfs_pointer(path)
    try:
        with quietly():
            model.load_adapter(adapter, use_safetensors=True)
    except (KeyError, OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"its {path.name} is damaged, or is for another model") from error
    # The configuration numbers the blank as in the language that was saved last.
    model.config.pad_token_id = tokens.get(str(tokenizer.get("pad_token")))


def convert(
    checkpoint: Path, adapter: str, folder: Path, on_progress: Callable[[float], None]
) -> None:
    """A published wav2vec 2.0 model with its CTC layer, or with that of one of MMS's adapters."""
    on_progress(0)
    model, missing = pretrained(transformers.Wav2Vec2ForCTC, checkpoint)
    if "lm_head.weight" in missing:
        raise ModelError("it has no CTC layer, so it is only a --base for `plait train`")
    if not (checkpoint / VOCABULARY).exists():
        raise ModelError("it has no vocab.json; save its processor beside it with save_pretrained")
    tokens = read_object(checkpoint / VOCABULARY)
    if adapter:
        tokens = tokens[adapter]
        _load_adapter(model, checkpoint, adapter, tokens)
        AdapterRecord(chosen=adapter, names=adapter_names(str(checkpoint))).save(folder)
    letters = {" ": tokens["|" if "|" in tokens else " "]}
    for token, number in tokens.items():
        if len(token.lower()) == 1 and number not in (letters[" "], model.config.pad_token_id):
            letters.setdefault(token.lower(), number)
    units = set(range(model.config.vocab_size))
    if not units.issuperset(letters.values()):
        raise ModelError(f"its {VOCABULARY} does not fit its CTC layer of {len(units)} units")
    blanks = sorted(units - set(letters.values()))
    front_end = waveform_front_end(checkpoint, model.config)
    card = CtcCard(base="wav2vec2", front_end=front_end, characters="".join(letters))
    on_progress(0.2)
    example = features(np.zeros(2 * SAMPLE_RATE, np.float32), card)
    export(_Published(model, blanks, list(letters.values())), example, folder)
    card.save(folder)
