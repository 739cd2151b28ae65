"""Find the ONNX networks of diarization, and run them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.errors import ModelError
from plait.models.cache import Converter, OnConversion, converted
from plait.models.layout import refuse_lfs_pointer
from plait.types.threads import thread_count

_CACHED = "model.onnx"


@dataclass(frozen=True)
class HubFile:
    """A network on Hugging Face."""

    repository: str
    name: str

    def fetch(self) -> Path:
        """Its copy in the cache of models, which is checked, and works offline."""
        kind = Converter("diarization", self._copy, network=_CACHED, extra_files=(self.name,))
        return converted(self.repository, kind, "float32", lambda fraction: None) / _CACHED

    def _copy(self, checkpoint: Path, output: Path, precision: str, _: OnConversion) -> None:
        shutil.copyfile(checkpoint / self.name, output / _CACHED)


class Network:
    """A network with one input, on the CPU. Whatever goes wrong is a `ModelError`."""

    def __init__(self, path: Path, threads: int) -> None:
        import onnxruntime

        self.path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count(threads)
        options.log_severity_level = 4
        # Two networks take turns, and the idle one's threads would take the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            refuse_lfs_pointer(path)
            # As bytes, so that it can name no other file for its weights.
            content = path.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            cause = getattr(error, "strerror", None) or "it is damaged, or not an ONNX file"
            raise ModelError(f"{path}: cannot load: {cause}") from error

    def __call__(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """The last output for one input, both without the batch's axis."""
        try:
            outputs = self._session.run(None, {self._session.get_inputs()[0].name: values[None]})
            return np.asarray(outputs[-1][0], np.float32)
        except Exception as error:
            raise ModelError(f"{self.path}: fails on an input of shape {values.shape}") from error
