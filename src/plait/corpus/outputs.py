"""Guard and tidy the folders that the corpus functions write."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from plait.corpus.manifest import read_manifest, write_manifest
from plait.corpus.results import WrittenManifest
from plait.errors import FileError, UsageError
from plait.files import command_scope, replacing_folder
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

MANIFEST, AUDIO = "manifest.tsv", "audio"  # in a folder of new speech


def save_manifest(path: Path, utterances: list[Utterance]) -> WrittenManifest:
    write_manifest(path, utterances)
    return WrittenManifest(path, utterances)


def check_holds_no_source(folder: Path, sources: Iterable[Utterance]) -> None:
    """Refuse a folder that holds source audio, as its files are about to be replaced."""
    for path in {source.path for source in sources if source.path}:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{folder}: holds the input's audio; choose another --output")


@contextmanager
def drafting_audio(output: Path) -> Iterator[Path]:
    """Yield a folder whose files become the output's audio once they are all written."""
    with replacing_folder(output / AUDIO) as draft:
        try:
            yield draft
        except KeyboardInterrupt:
            logger.warning("%s: interrupted, so nothing was written", output)
            raise


def with_final_paths(drafted: Iterable[Utterance], output: Path) -> list[Utterance]:
    return [replace(u, path=output / AUDIO / u.path.name) for u in drafted if u.path]


def remove_stale(paths: Iterable[Path]) -> list[Path]:
    """Remove what an earlier run wrote and this one did not, so that the two are never mixed."""
    stale = [path for path in paths if path.is_file()]
    for path in stale:
        try:
            path.unlink()
        except OSError as error:
            raise FileError(
                f"{path}: is out of date, and cannot be removed: {error.strerror}"
            ) from error
    return stale


def is_earlier_split(part: Path, utterances: Sequence[Utterance]) -> bool:
    """Whether a file is from an earlier split of these utterances, and not a separate set."""
    try:
        with command_scope(apart=True):  # or the file would be protected as an input
            earlier = read_manifest(part)
    except FileError:
        return True
    ids = {u.id for u in utterances} & {u.id for u in earlier}
    files = (
        {path.resolve() for path in {u.path for u in side} if path}
        for side in (utterances, earlier)
    )
    return bool(ids or set.intersection(*files))
