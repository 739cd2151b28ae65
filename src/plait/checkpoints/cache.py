"""Find a model by name or folder, converting it once into the cache."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from plait.errors import ModelError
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


def converted(name: str, kind: Kind, precision: str, on_progress: OnProgress) -> Path:
    """Return a folder that CTranslate2 can load. The network is used only on a cache miss."""
    folder = Path(name).expanduser()
    if name in kind.short_names or not folder.is_dir():
        source: str | Path = kind.short_names.get(name, name)
        identity = str(source)
    elif (folder / "model.bin").exists():
        _check_version(folder)
        return folder
    else:
        source = folder.resolve()
        identity = fingerprint(source.glob("model*.safetensors"))

    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    target = cache_folder() / "models" / f"{Path(source).name}-{precision}-{digest}"
    if not target.exists():
        _convert_once(source, target, kind, precision, on_progress)
    _check_version(target)
    return target


def _convert_once(
    source: str | Path, target: Path, kind: Kind, precision: str, on_progress: OnProgress
) -> None:
    """Convert under a lock and rename at the end, so that `target` is whole or absent."""
    from safetensors import SafetensorError

    checkpoint = source if isinstance(source, Path) else _download(source, kind)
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
                manifest = {"version": FORMAT_VERSION, "engine": kind.engine}
                (draft / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except KeyError as error:
        raise ModelError(f"{source}: cannot convert: it lacks {error}") from error
    except (ModelError, OSError, SafetensorError, ValueError) as error:
        raise ModelError(f"{source}: cannot convert: {error}") from error


def _download(repository: str, kind: Kind) -> Path:
    from huggingface_hub import snapshot_download

    if repository.count("/") != 1 or repository.startswith((".", "/", "~")):
        choices = ", ".join([*kind.short_names, "a Hugging Face name (owner/model) or a folder"])
        raise ModelError(f"{repository}: no such model; give {choices}")
    try:
        return Path(snapshot_download(repository, allow_patterns=CHECKPOINT_FILES))
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"{repository}: not a folder, and not to be had from Hugging Face: {cause}"
        ) from error


def _check_version(folder: Path) -> None:
    """A folder from CTranslate2's own converter has no manifest, and is taken as it is."""
    path = folder / MANIFEST
    if not path.exists():
        return
    try:
        newer = json.loads(read_text(path))["version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: not a plait model manifest") from error
    if newer:
        raise ModelError(f"{folder}: made by a newer plait; upgrade plait to use it")
