"""Load the models that options name."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from plait.engines import Recognizer
from plait.engines.whisper.names import SHORT_NAMES
from plait.files import fingerprint
from plait.lm import LanguageModel, store
from plait.lm.rescoring import Rescorer
from plait.options import DEFAULT_MODEL, Options
from plait.settings import validated
from plait.types.progress import OnProgress, ignore_progress

logger = logging.getLogger(__name__)

Model = str | PathLike[str] | Recognizer

last_model: dict[object, Recognizer] = {}
_names: WeakKeyDictionary[Recognizer, str] = WeakKeyDictionary()


def load_model(
    name: str | PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "auto",
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Recognizer:
    """Load a model, downloading and converting it the first time. 0 threads means up to four."""
    from plait.engines.loading import load_recognizer

    options = validated(Options, {"model": name, "device": device, "threads": threads})
    with converting(options.model, on_progress) as on_conversion:
        model = load_recognizer(options.model, options.device, options.threads, on_conversion)
    _names[model] = str(folder_named(options.model) or options.model)
    return model


def name_of_loaded(model: Recognizer) -> str:
    """What `load_model` was given. A recognizer that was made otherwise goes by its engine."""
    return _names.get(model, model.capabilities.engine)


def cached_model(options: Options, on_progress: OnProgress) -> Recognizer:
    """The last model stays loaded until another is named, or the files in its folder change."""
    from plait.engines.loading import name_for_languages

    name = name_for_languages(options.model, options.languages)
    device, threads = options.device, options.threads
    key = name, fingerprint(files_of(name)), device, threads
    if not (model := last_model.get(key)):
        last_model.clear()
        model = load_model(name, device=device, threads=threads, on_progress=on_progress)
        last_model[key] = model
    return model


def load_lm(path: str | PathLike[str]) -> LanguageModel[Any]:
    """Load a model from `plait lm`, or any ARPA file."""
    return store.load(Path(path))


def load_rescorer(path: Path, weight: float | None) -> Rescorer:
    identity = fingerprint([path]) if path.exists() else ""
    return Rescorer(_last_lm(path, identity), weight, identity)


def folder_named(name: str | None) -> Path | None:
    """The folder that a model's name stands for, if it is not a name to download."""
    if not name or name in SHORT_NAMES or not Path(name).expanduser().is_dir():
        return None
    return Path(name).expanduser().absolute()


def files_of(name: str | None) -> list[Path]:
    """Those in a model's folder, and in that of its base if it is an adapter."""
    from plait.models.mms import split_suffix
    from plait.models.peft import local_base

    folder = folder_named(name and split_suffix(name)[0])
    folders = filter(None, [folder, folder and local_base(folder)])
    return sorted(path for folder in folders for path in folder.iterdir() if path.is_file())


def absolute_name(name: str) -> str:
    """A model's name as a process in another working directory would find it."""
    from plait.models.mms import split_suffix

    model, _ = split_suffix(name)
    return f"{folder_named(model) or model}{name.removeprefix(model)}"


def public_name(name: str) -> str:
    """A model's name for others to read, who have no business knowing where a folder is."""
    from plait.models.mms import split_suffix

    model, _ = split_suffix(name)
    folder = folder_named(model)
    return folder.resolve().name + name.removeprefix(model) if folder else name


@contextmanager
def converting(name: str, on_progress: OnProgress) -> Iterator[Callable[[float], None]]:
    stage, has_begun = f"Converting {name}", False

    def on_conversion(fraction: float) -> None:
        nonlocal has_begun
        if not has_begun:
            logger.info("%s; this is needed only once.", stage)
        has_begun = True
        on_progress(stage, fraction)

    yield on_conversion
    if has_begun:
        on_progress(stage, 1.0)


@lru_cache(maxsize=1)
def _last_lm(path: Path, identity: str) -> LanguageModel[Any]:
    return load_lm(path)
