"""Find a model by name or folder, converting it once into the cache."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from plait.errors import FileError, ModelError, PlaitError
from plait.files import cache_folder, fingerprint
from plait.models.cards import read_object
from plait.models.hub import CHECKPOINT_FILES, download
from plait.models.layout import ADAPTER_WEIGHTS, CONFIG, WEIGHTS, refuse_lfs_pointer
from plait.models.peft import local_base
from plait.models.records import ConversionRecord

logger = logging.getLogger(__name__)

MANIFEST = "plait-model.json"
FORMAT_VERSION = 1  # what a manifest carries unless an earlier plait would misread its folder
NEWEST_VERSION = 2  # the last that this plait reads

OnConversion = Callable[[float], None]  # given the fraction that is done


@dataclass(frozen=True)
class Converter:
    """How to turn one kind of checkpoint into a folder that its engine can load."""

    engine: str
    convert: Callable[[Path, Path, str, OnConversion], None]  # checkpoint, output and precision
    short_names: Mapping[str, str] = field(default_factory=dict)
    network: str = "model.bin"  # the file that shows a folder to be converted already
    revision: int = 1  # of the converter; raise it when it is corrected, to renew what it made
    variant: str = ""  # which of the checkpoint's models it makes, where that holds several
    extra_files: tuple[str, ...] = ()  # those that it reads beyond a usual checkpoint's


def converted(name: str, kind: Converter, precision: str, on_progress: OnConversion) -> Path:
    """Return a folder that the engine can load. The network is used only on a cache miss.

    A cached conversion is made again if it is damaged, or its source or converter has changed.
    """
    folder = Path(name).expanduser()
    if name in kind.short_names or not folder.is_dir():
        source: str | Path = kind.short_names.get(name, name)
    elif (folder / kind.network).is_file():
        return _ready_made(name, folder, kind)
    else:
        source = folder.resolve()

    parts = Path(source).name, kind.variant, precision, _digest(source)
    target = cache_folder() / "models" / "-".join(filter(None, parts))
    if not _is_current(target, source, kind):
        try:
            _convert_once(source, target, kind, precision, on_progress)
        except PlaitError as error:
            # An earlier plait kept no record, and its user may now be offline, with no download.
            if ConversionRecord.load(target) or not (target / kind.network).exists():
                raise
            logger.warning("%s; using an earlier conversion, which cannot be checked", error)
    return _ready_made(name, target, kind)


def architecture(name: str, short_names: Iterable[str]) -> str:
    """The engine of a converted model, or else the `model_type` of a checkpoint, if it has one."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _architecture(folder)
    for cached in conversions_of(name, MANIFEST):
        if engine := _architecture(cached):
            return engine
    return _architecture(download(name, short_names, [CONFIG]))


def conversions_of(repository: str, file: str) -> list[Path]:
    """The cached conversions of a Hugging Face model in which that file is not damaged."""

    def is_sound(folder: Path) -> bool:
        record = ConversionRecord.load(folder)
        return not record or file not in record.checksums or record.is_intact(folder, file)

    return list(filter(is_sound, (cache_folder() / "models").glob(f"*-{_digest(repository)}")))


def checked(folder: Path) -> Path:
    """A folder from CTranslate2's own converter has no manifest, and is taken as it is."""
    path = folder / MANIFEST
    if not path.exists():
        return folder
    try:
        newer = read_object(path)["version"] > NEWEST_VERSION
    except (ModelError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: not a plait model manifest") from error
    if newer:
        raise ModelError(f"{folder}: made by a newer plait; upgrade plait to use it")
    return folder


def _ready_made(name: str, folder: Path, kind: Converter) -> Path:
    engine = read_object(checked(folder) / MANIFEST).get("engine", kind.engine)
    if engine != kind.engine:
        raise ModelError(f"{name}: it is a {engine} model, not a {kind.engine} model")
    with suppress(OSError):  # the engine says why it cannot read its network
        refuse_lfs_pointer(folder / kind.network)
    return folder


def _architecture(folder: Path) -> str:
    for file, key in ((MANIFEST, "engine"), (CONFIG, "model_type")):
        with suppress(FileError, ModelError, KeyError):
            return str(read_object(folder / file)[key])
    return ""


def _digest(source: str | Path) -> str:
    identity = source if isinstance(source, str) else _stamp([source], [WEIGHTS, ADAPTER_WEIGHTS])
    return hashlib.sha256(identity.encode()).hexdigest()[:12]


def _fingerprint(source: str | Path, kind: Converter) -> str:
    """A name stands for itself. A folder stands for all that conversion reads, in its base too."""
    if isinstance(source, str):
        return source
    folders = filter(None, [source, local_base(source)])
    return _stamp(folders, [*CHECKPOINT_FILES, WEIGHTS, *kind.extra_files])


def _stamp(folders: Iterable[Path], patterns: Sequence[str]) -> str:
    paths = {path for folder in folders for pattern in patterns for path in folder.glob(pattern)}
    return fingerprint(filter(Path.is_file, paths))


def _is_current(target: Path, source: str | Path, kind: Converter) -> bool:
    record = ConversionRecord.load(target)
    if not record or record.converter != kind.revision:
        return False
    return record.source == _fingerprint(source, kind) and record.is_intact(target)


def _convert_once(
    source: str | Path, target: Path, kind: Converter, precision: str, on_progress: OnConversion
) -> None:
    """Convert under a lock and rename at the end, so that `target` is whole or absent."""
    from safetensors import SafetensorError

    files = [*CHECKPOINT_FILES, *kind.extra_files]
    checkpoint = source if isinstance(source, Path) else download(source, kind.short_names, files)
    staging = Path(f"{target}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if _is_current(target, source, kind):
                return
            _remove(staging)  # left by a process that was killed
            staging.mkdir()
            try:
                origin = _fingerprint(source, kind)  # before, in case a file changes meanwhile
                kind.convert(checkpoint, staging, precision, on_progress)
                if not (staging / MANIFEST).exists():
                    manifest = {"version": FORMAT_VERSION, "engine": kind.engine}
                    (staging / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
                ConversionRecord.of(staging, kind.revision, origin).save(staging)
                _remove(target)
                staging.rename(target)
            finally:
                _remove(staging)
    except KeyError as error:
        raise ModelError(f"{source}: cannot convert: it lacks {error}") from error
    except SafetensorError as error:
        cause = f"its weights are damaged ({error}); copy or download them again"
        raise ModelError(f"{source}: cannot convert: {cause}") from error
    except (ModelError, FileError, OSError, TypeError, ValueError) as error:
        raise ModelError(f"{source}: cannot convert: {error}") from error


def _remove(path: Path) -> None:
    if path.is_file():
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)
