"""Feed a live transcription from a source, and keep its transcript safe as it grows."""

import logging
import threading
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from plait.audio.sources import AudioSource, Gap
from plait.errors import AudioError, FileError
from plait.files import check_outputs, is_stream
from plait.formats import Format
from plait.pipeline.live.transcription import LiveTranscription, Update
from plait.pipeline.outputs import Destination, Targets, write_transcript
from plait.types.transcript import Transcript

logger = logging.getLogger(__name__)

_SAVE_INTERVAL = 30  # seconds of speech that a crash can cost


def live_targets(destination: Destination, *, overwrite: bool) -> Targets:
    """What is said cannot be heard again, so with no file named there is one all the same."""
    stamp = time.strftime("live-%Y-%m-%d-%H%M%S")
    folder = destination.folder or Path()
    stems = (f"{stamp}-{number}" if number > 1 else stamp for number in count(1))
    name = next(stem for stem in stems if not any(folder.glob(f"{stem}.*")))
    if destination.files or (destination.folder and destination.formats):
        targets = destination.targets(name)
    else:
        targets = {folder / f"{name}.json": Format.JSON}
    check_outputs(targets, [], overwrite=overwrite)
    return targets


def follow(source: AudioSource, run: LiveTranscription, targets: Targets) -> Iterator[Update]:
    """An error of the source is raised once all that came before it is final."""
    errors: list[AudioError] = []
    threading.Thread(target=_feed, args=(source, run, errors), daemon=True).start()
    files = {path: kind for path, kind in targets.items() if not is_stream(path)}
    saved = time.monotonic()
    for update in run:
        yield update
        if update.final and time.monotonic() - saved > _SAVE_INTERVAL:
            save(run.transcript, files, quietly=True)
            saved = time.monotonic()
    if errors:
        raise errors[0]


def save(transcript: Transcript, targets: Targets, *, quietly: bool = False) -> bool:
    """Returns False if it could not be written."""
    if not (transcript.segments or transcript.notices):
        logger.info("No speech was heard, so nothing is saved.")
        return True
    try:
        write_transcript(transcript, targets, quietly=quietly)
    except FileError as error:
        logger.error("%s", error)
        return False
    return True


def _feed(source: AudioSource, run: LiveTranscription, errors: list[AudioError]) -> None:
    try:
        for piece in source:
            if isinstance(piece, Gap):
                run.report_gap()
            else:
                run.feed(piece)
    except AudioError as error:
        errors.append(error)
    finally:
        run.close()
