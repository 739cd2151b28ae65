"""Forced alignment of each row of a manifest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from plait.batch.result import Result
from plait.batch.runs import in_recording
from plait.corpus.arguments import StrPath, as_path
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import NEUTRAL, read_manifest
from plait.corpus.progress import tracked
from plait.errors import FileError, ModelError, PlaitError, UsageError
from plait.files import check_outputs
from plait.formats import Format
from plait.options import ALIGNING_MODEL, RUNTIME, Options
from plait.pipeline.forced import force, untimed_words
from plait.pipeline.loading import Model
from plait.pipeline.outputs import Destination, Targets, write_transcript
from plait.pipeline.transcriber import Transcriber
from plait.settings import refuse_settings, settings_of, takes_settings
from plait.text.scripts import languages_by_script
from plait.types.progress import OnProgress, ignore_progress
from plait.types.spans import MIXED
from plait.types.utterance import Utterance, folded

OPTIONS = ("languages", "track", *RUNTIME)
_OTHER_OPTIONS = [field.name for field in settings_of(Options, OPTIONS)]
_UNSAFE = re.compile(r'[%/\\:*?"<>|\x00-\x1f]')  # in a file's name


@takes_settings(Options, without=_OTHER_OPTIONS)
def align_many(
    manifest: StrPath,
    *,
    model: Model = ALIGNING_MODEL,
    output_dir: StrPath | None = None,
    formats: str | Iterable[str] | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Iterator[Result]:
    """Yield a result for each row of a manifest, named by its id. One may fail and the rest go on.

    output_dir: Write `<id>.json` here, or the `formats`.
    """
    refuse_settings(settings, _OTHER_OPTIONS)
    if formats and not output_dir:
        raise UsageError("a manifest's formats need --output-dir; without one, JSON is printed")
    transcriber = Transcriber(model, on_progress=on_progress, **settings)
    rows = read_manifest(path := as_path("manifest", manifest), with_audio=True)
    if nameless := [row.id for row in rows if not _languages(row, transcriber.options)]:
        raise UsageError(f"{path}: name the languages of {nameless[0]!r}, as in --languages es,en")
    destination = Destination.of(formats or [Format.JSON], None, output_dir)
    targets = [destination.targets(_UNSAFE.sub(lambda m: quote(m[0], ""), r.id)) for r in rows]
    if output_dir and len({folded(row.id) for row in rows}) < len(rows):
        raise FileError(f"{path}: has ids that differ only in case, and would share a file")
    files = [file for names in targets for file in names]
    check_outputs(files, [path, *{row.path for row in rows}], overwrite=overwrite)
    _ = transcriber.recognizer
    loader = AudioLoader(transcriber.options.track)
    results = (_result(r, t, loader, transcriber) for r, t in zip(rows, targets, strict=True))
    return tracked(results, len(rows), "Aligning", on_progress)


def _languages(row: Utterance, options: Options) -> tuple[str, ...]:
    tagged = tuple(dict.fromkeys(tag for tag in row.tags if tag not in (NEUTRAL, MIXED)))
    return options.language_tags or row.languages or tagged or languages_by_script(row.text)


def _result(
    row: Utterance, targets: Targets, loader: AudioLoader, transcriber: Transcriber
) -> Result:
    if not (words := untimed_words(row.text, _languages(row, transcriber.options), row.tags)):
        return Result(row.id, error=f"{row.id}: has no words")
    try:
        aligned = force(loader.open(row), words, transcriber.recognizer, transcriber.options.track)
    except ModelError:
        raise
    except PlaitError as error:
        return Result(row.id, error=f"{row.id}: {error}")
    segments = tuple(replace(segment, speaker=row.speaker) for segment in aligned.segments)
    transcript = in_recording(replace(aligned, segments=segments), row)
    written = write_transcript(transcript, targets, quietly=True)
    return Result(row.id, transcript, written=tuple(written))
