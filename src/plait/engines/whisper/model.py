"""A loaded Whisper model: its encoder, decoder and vocabulary, on the CPU or a GPU."""

import logging
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from plait.audio import SAMPLE_RATE
from plait.engines.whisper.backend.cpu import OnnxRuntime
from plait.engines.whisper.backend.decoder import CONTEXT, Decoder, Tokens
from plait.engines.whisper.backend.encoder import Encoder, Encoding
from plait.engines.whisper.backend.frames import Floats
from plait.engines.whisper.backend.network import Dimensions
from plait.engines.whisper.backend.runtime import Runtime
from plait.engines.whisper.backend.weights import ModelFile, Updates
from plait.engines.whisper.names import converted_model
from plait.engines.whisper.search import Beam, BeamHypothesis, Horizon, LogitProcessor, beam_search
from plait.engines.whisper.vocabulary import Vocabulary
from plait.errors import ModelError, UsageError, require_extra
from plait.files import cache_folder, fingerprint
from plait.models.cards import read_json
from plait.models.layout import CONFIG

logger = logging.getLogger(__name__)

BEAM_SIZE = 5
_MULTILINGUAL_TOKENS = 51865
_BATCH_BYTES = 240e6  # of keys and values


@dataclass(frozen=True)
class Request:
    encoding: Encoding
    prompt: Tokens
    processors: Sequence[LogitProcessor]
    max_tokens: int
    beam_size: int = BEAM_SIZE
    horizon: Horizon | None = None

    @property
    def positions(self) -> int:
        """About how many frames and tokens the decoder will hold keys and values for."""
        return len(self.encoding.bias) + len(self.prompt) + self.max_tokens


class _WhisperConfig(BaseModel):
    """What plait reads of the settings. Older converters wrote no alignment heads."""

    alignment_heads: list[tuple[int, int]] | None = None
    suppress_ids: list[int] | None = None


class WhisperModel:
    def __init__(self, folder: Path, runtime: Callable[[ModelFile], Runtime]) -> None:
        try:
            self.weights = weights = ModelFile(folder / "model.bin")
            if not (folder / CONFIG).exists():
                raise ValueError(f"it has no {CONFIG}; copy or convert it again")
            config = read_json(folder / CONFIG, TypeAdapter(_WhisperConfig))
            self.size = Dimensions.of(weights, config.alignment_heads)
            self.vocabulary = _vocabulary(folder, self.size, config.suppress_ids or [])
            backend = runtime(weights)
            # The decoder first: the encoder then fills the memory that compiling it has freed.
            self.decoder = Decoder(backend, self.size)
            key = f"{fingerprint([weights.path])}-{backend.device}"
            self._padding_cache = cache_folder() / "padding" / key
            self.encode = Encoder(backend, self.size, self._padding_cache)
        except KeyError as error:
            raise ModelError(f"{folder}: cannot load the model: it lacks {error}") from error
        except (OSError, ValueError) as error:
            raise ModelError(f"{folder}: cannot load the model: {error}") from error
        self.device, self.is_adapted, self._runtime = backend.device, False, runtime

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.vocabulary.language_tokens)

    @classmethod
    def load(
        cls, name: str, device: str, threads: int, on_progress: Callable[[float], None]
    ) -> "WhisperModel":
        """Load on the GPU if there is one that works and `device` allows it, else on the CPU."""
        if device == "cuda" or (device == "auto" and _has_gpu()):
            try:
                return cls._load_on_gpu(name, on_progress)
            except (ImportError, OSError, RuntimeError, UsageError) as error:
                cause = str(error).strip().partition("\n")[0]
                logger.warning("cannot use the GPU (%s); using the CPU", cause)
        folder = converted_model(name, "int8", on_progress)
        return cls(folder, partial(OnnxRuntime, threads=threads))

    @classmethod
    def _load_on_gpu(cls, name: str, on_progress: Callable[[float], None]) -> "WhisperModel":
        if not _has_gpu():
            raise RuntimeError("no CUDA device was found")
        require_extra("cuda", "it", ["torch"])
        from plait.engines.whisper.backend import cuda

        cuda.start_cuda()
        model = cls(converted_model(name, "float16", on_progress), cuda.TorchRuntime)
        # A first run moves the weights, so a lack of memory or of a library shows now.
        encoding = model.encode(np.zeros(SAMPLE_RATE, np.float32))
        prediction = model.decoder.force(encoding, [model.vocabulary.control("startoftranscript")])
        if np.isnan(prediction.log_probabilities).any():
            raise RuntimeError("this model overflows in float16")
        return model

    def with_stand_ins(self, stand_ins: Mapping[str, str]) -> "WhisperModel":
        """Return a copy in which each of some new languages has the token of another."""
        model, tokens = copy(self), self.vocabulary.language_tokens
        model.vocabulary = copy(self.vocabulary)
        model.vocabulary.language_tokens = tokens | {c: tokens[stand_ins[c]] for c in stand_ins}
        return model

    def with_decoder(self, backend: Runtime) -> "WhisperModel":
        """Return a copy whose decoder runs on adapted weights."""
        model = copy(self)
        model.is_adapted, model.decoder = True, Decoder(backend, self.size)
        return model

    def adapted(self, updates: Updates) -> "WhisperModel":
        """Merge a low-rank adapter into a copy, which shares the encoder if that is unchanged."""
        backend = self._runtime(ModelFile(self.weights.path, updates))
        model = self.with_decoder(backend)
        if any(name.startswith("encoder/") for name in updates):
            model.encode = Encoder(backend, self.size, self._padding_cache)
        return model

    @cached_property
    def first_step_prior(self) -> Floats:
        """The decoder's first prediction from zeros, as in internal language model estimation."""
        zeros = Encoding(np.zeros((1, self.size.width), np.float32), np.zeros(1, np.float32), 1)
        start = self.vocabulary.control("startoftranscript")
        return self.decoder.force(zeros, [start]).log_probabilities

    def search(self, requests: Sequence[Request]) -> list[list[BeamHypothesis]]:
        """The n-best list for each request. None depends on the others."""
        results: dict[int, list[BeamHypothesis]] = {}
        position_bytes = 8 * self.size.width * self.size.decoder_layers
        # A step spends most of its time reading the weights, so requests of like length share it.
        waiting = sorted(range(len(requests)), key=lambda i: -requests[i].positions)
        while waiting:
            longest = requests[waiting[0]]
            count = max(1, int(_BATCH_BYTES / (position_bytes * longest.positions)))
            batch = [i for i in waiting if requests[i].beam_size == longest.beam_size][:count]
            hypotheses = self._search([requests[i] for i in batch], longest.beam_size)
            results |= zip(batch, hypotheses, strict=True)
            waiting = [index for index in waiting if index not in results]
        return [results[index] for index in range(len(requests))]

    def _search(self, batch: Sequence[Request], beam_size: int) -> list[list[BeamHypothesis]]:
        encodings, prompts = [r.encoding for r in batch], [r.prompt for r in batch]
        beams = [
            Beam(
                request.processors,
                self.vocabulary.end,
                beam_size,
                min(request.max_tokens, CONTEXT - len(request.prompt)),
                request.horizon,
            )
            for request in batch
        ]
        return beam_search(self.decoder.start(encodings, prompts, beam_size), beams)


def _vocabulary(folder: Path, size: Dimensions, suppressed: Sequence[int]) -> Vocabulary:
    if size.vocabulary_size < _MULTILINGUAL_TOKENS:
        raise ModelError(f"{folder}: an English-only model cannot transcribe mixed speech")
    return Vocabulary(folder / "tokenizer.json", size.vocabulary_size, suppressed)


def _has_gpu() -> bool:
    import ctranslate2  # 30 ms, where PyTorch takes seconds and may not be installed

    return bool(ctranslate2.get_cuda_device_count())
