"""Download a checkpoint from Hugging Face."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from fnmatch import fnmatch
from pathlib import Path

from plait.errors import ModelError

CHECKPOINT_FILES = [
    *("*.json", "merges.txt"),
    *("model.safetensors", "model-*-of-*.safetensors", "adapter_model.safetensors"),
]
_LOG_IN = "set HF_TOKEN to your access token, or run `hf auth login`"


def is_repository(name: str) -> bool:
    """Whether it has the form `owner/model`."""
    return name.count("/") == 1 and not name.startswith((".", "/", "~"))


def download(
    repository: str,
    short_names: Iterable[str] = (),
    files: Sequence[str] = CHECKPOINT_FILES,
    revision: str | None = None,
) -> Path:
    """The folder that holds those of the repository's files, at a branch, a tag or a commit."""
    import huggingface_hub
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if Path(repository).expanduser().is_file():
        raise ModelError(
            f"{repository}: a file, not a model; give a folder that holds config.json and weights"
        )
    if not is_repository(repository):
        choices = ", ".join([*short_names, "a Hugging Face name (owner/model) or a folder"])
        raise ModelError(f"{repository}: no such model; give {choices}")
    is_watched = sys.stderr and sys.stderr.isatty()
    try:
        with nullcontext() if is_watched else disable_progress_bars():
            snapshot = huggingface_hub.snapshot_download(
                repository, revision=revision, allow_patterns=list(files)
            )
            folder = Path(snapshot)
            for name in _damaged(repository, folder.name):
                if any(fnmatch(name, pattern) for pattern in files):
                    huggingface_hub.hf_hub_download(
                        repository, name, revision=folder.name, force_download=True
                    )
    except Exception as error:  # the hub's errors share no base with its HTTP client's
        raise ModelError(f"{repository}: {_explanation(error)}") from error
    return folder


def _damaged(repository: str, commit: str) -> list[str]:
    """The downloaded files that differ from the hub's checksums."""
    import huggingface_hub

    with suppress(Exception):  # without the hub, they could not be fetched again either
        hub = huggingface_hub.HfApi()
        hub.repo_info(repository, timeout=10)  # offline this fails at once, and the next slowly
        report = hub.verify_repo_checksums(repository, revision=commit)
        return [mismatch["path"] for mismatch in report.mismatches]
    return []


def _explanation(error: BaseException) -> str:
    from huggingface_hub import errors

    while isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return f"the model is gated; accept its terms on its Hugging Face page, and {_LOG_IN}"
    if isinstance(error, errors.RevisionNotFoundError):
        return "Hugging Face has no such revision of it"
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403):
        return (
            "no such folder, and no such public model on Hugging Face; check the name, "
            f"or if the model is private or gated, {_LOG_IN}"
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "not a folder, and not downloaded yet; unset HF_HUB_OFFLINE, or give a folder"
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"not a folder, and the download from Hugging Face failed ({cause}); try again later"
