"""Find a model by name or folder, converting it once into the cache."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from plait.errors import FileError, ModelError
from plait.files import cache_folder, fingerprint, read_text

MANIFEST = "plait-model.json"
FORMAT_VERSION = 1
CHECKPOINT_FILES = ["*.json", "merges.txt", "model.safetensors", "model-*-of-*.safetensors"]

OnProgress = Callable[[float], None]


@dataclass(frozen=True)
class Kind:
    engine: str
    convert: Callable[[Path, Path, str, OnProgress], None]  # checkpoint, output and precision
    short_names: Mapping[str, str] = field(default_factory=dict)
    network: str = "model.bin"  # the file that shows a folder to be converted already


def converted(name: str, kind: Kind, precision: str, on_progress: OnProgress) -> Path:
    """Return a folder that the engine can load. The network is used only on a cache miss."""
    folder = Path(name).expanduser()
    if name in kind.short_names or not folder.is_dir():
        source: str | Path = kind.short_names.get(name, name)
    elif (folder / kind.network).exists():
        return checked(folder)
    else:
        source = folder.resolve()

    target = cache_folder() / "models" / f"{Path(source).name}-{precision}-{_digest(source)}"
    if not target.exists():
        _convert_once(source, target, kind, precision, on_progress)
    return checked(target)


def architecture(name: str, short_names: Iterable[str]) -> str:
    """The engine of a converted model, or else the `model_type` of a checkpoint, if it has one."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        cached = (cache_folder() / "models").glob(f"*-{_digest(name)}")
        folder = next(cached, None) or download(name, short_names, ["config.json"])
    for file, key in ((MANIFEST, "engine"), ("config.json", "model_type")):
        with suppress(FileError, ValueError, KeyError, TypeError):
            return str(json.loads(read_text(folder / file))[key])
    return ""


def _digest(source: str | Path) -> str:
    is_folder = isinstance(source, Path)
    identity = fingerprint(Path(source).glob("model*.safetensors")) if is_folder else str(source)
    return hashlib.sha256(identity.encode()).hexdigest()[:12]


def _convert_once(
    source: str | Path, target: Path, kind: Kind, precision: str, on_progress: OnProgress
) -> None:
    """Convert under a lock and rename at the end, so that `target` is whole or absent."""
    from safetensors import SafetensorError

    checkpoint = source if isinstance(source, Path) else download(source, kind.short_names)
    draft = Path(f"{target}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if target.exists():
                return
            shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
            draft.mkdir()
            try:
                kind.convert(checkpoint, draft, precision, on_progress)
                if not (draft / MANIFEST).exists():
                    manifest = {"version": FORMAT_VERSION, "engine": kind.engine}
                    (draft / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except KeyError as error:
        raise ModelError(f"{source}: cannot convert: it lacks {error}") from error
    except (ModelError, OSError, SafetensorError, ValueError) as error:
        raise ModelError(f"{source}: cannot convert: {error}") from error


def download(
    repository: str, short_names: Iterable[str] = (), files: Sequence[str] = CHECKPOINT_FILES
) -> Path:
    from huggingface_hub import snapshot_download

    if repository.count("/") != 1 or repository.startswith((".", "/", "~")):
        choices = ", ".join([*short_names, "a Hugging Face name (owner/model) or a folder"])
        raise ModelError(f"{repository}: no such model; give {choices}")
    try:
        return Path(snapshot_download(repository, allow_patterns=list(files)))
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"{repository}: not a folder, and not to be had from Hugging Face: {cause}"
        ) from error


def checked(folder: Path) -> Path:
    """A folder from CTranslate2's own converter has no manifest, and is taken as it is."""
    path = folder / MANIFEST
    if not path.exists():
        return folder
    try:
        newer = json.loads(read_text(path))["version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: not a plait model manifest") from error
    if newer:
        raise ModelError(f"{folder}: made by a newer plait; upgrade plait to use it")
    return folder
