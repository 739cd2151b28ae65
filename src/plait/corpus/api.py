"""A function for each `plait corpus` command, with the command's options and guards."""

import logging
import math
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from plait.audio import Samples
from plait.audio.augment import Augmentation
from plait.batch.runs import results_of
from plait.corpus import augmenting, outputs, splitting
from plait.corpus.arguments import StrPath, as_path, as_paths
from plait.corpus.audio_loader import duration
from plait.corpus.conversations.recording import as_corpus
from plait.corpus.conversations.sources import RecordingReader, is_table
from plait.corpus.cutting import NOT_ALIGNED
from plait.corpus.exchange import layouts
from plait.corpus.exchange.collector import Collector
from plait.corpus.exchange.transcripts import TranscriptReader
from plait.corpus.manifest import checked, read_corpus, read_manifest, read_texts, report_problems
from plait.corpus.outputs import AUDIO, MANIFEST
from plait.corpus.progress import tracked
from plait.corpus.results import (
    ExportResult,
    ImportResult,
    SpliceResult,
    SplitResult,
    WrittenManifest,
    problem_log,
)
from plait.corpus.review_sources import holds_transcripts, recordings_in
from plait.corpus.selection import Clip, ReviewResult, choose
from plait.corpus.settings import (
    CUTTING_MODEL,
    AugmentSettings,
    ExportSettings,
    ImportSettings,
    ReviewSettings,
    SpliceSettings,
    SplitSettings,
)
from plait.corpus.splicing import splicer
from plait.corpus.statistics import Statistics, describe
from plait.corpus.tokens import taggers_for, tokenise
from plait.engines import Recognizer
from plait.errors import FileError, ModelError, PlaitError, SettingError, UsageError, some
from plait.files import (
    cache_folder,
    check_outputs,
    command_scope,
    folder_of,
    is_stream,
    protect_inputs,
)
from plait.options import ALIGNING_MODEL, DEFAULT_MODEL
from plait.pipeline.candidates import clips_of_recording, clips_of_transcript
from plait.pipeline.corrected import read_corrected
from plait.pipeline.cutting import Cutter
from plait.pipeline.forced import trusted_words
from plait.pipeline.loading import load_model
from plait.pipeline.reading import load
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.utterances import as_utterances, in_short_segments
from plait.settings import takes_settings, validated
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.text.tagger import Tagger
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Transcript, Word
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


def write_manifest(
    path: StrPath, utterances: Iterable[Utterance], *, overwrite: bool = False
) -> WrittenManifest:
    """Write utterances as a manifest, with their audio's paths relative to it."""
    path, rows = as_path("path", path), checked(utterances)
    check_outputs([path], {row.path for row in rows}, overwrite=overwrite)
    return outputs.save_manifest(path, rows)


@takes_settings(ImportSettings)
@command_scope()
def import_corpus(
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    model: StrPath | Recognizer = CUTTING_MODEL,
    device: str = "auto",
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> ImportResult:
    """Make a manifest from plait's transcripts or another toolkit's layout, or from several.

    `output` is the manifest, or a folder for `manifest.tsv`. The audio is not moved, but that of a
    ZIP file is unpacked beside it. `model` finds where long recordings can be cut. The result lists
    what is left out, and inputs that failed are also logged. It is an error only if nothing can be
    imported.
    """
    options = validated(ImportSettings, settings)
    sources, output = as_paths("source", source), as_path("output", output)
    _check_model(model)
    if output.is_dir() or not (output.suffix or is_stream(output)):
        output /= MANIFEST
    check_outputs([output], sources, overwrite=options.overwrite)

    def as_clips(transcript: Transcript) -> list[Utterance]:
        longest = options.max_seconds if options.cut else math.inf
        return as_utterances(in_short_segments(transcript, longest))

    reader = TranscriptReader(read_corrected, as_clips, folder_of(output) / AUDIO)
    imported = layouts.read_layouts(sources, options, reader)
    check_outputs([output], {u.path for u in imported.utterances}, overwrite=options.overwrite)
    if options.cut:
        cutter = Cutter(model, (), options.max_seconds, device, threads)
        try:
            imported.cut(lambda rows: cutter.cut_all(rows, on_progress))
        except ModelError as error:
            if model != CUTTING_MODEL:  # the default must not stop an import with no network
                raise
            logger.warning("%s; long recordings are left whole", error)
        imported.check_not_empty(sources[0])
    outputs.save_manifest(output, imported.utterances)
    for problem in imported.problems:
        problem_log.warning("%s", problem)
    return ImportResult(output, imported.utterances, imported.problems, dict(imported.skipped))


@takes_settings(ReviewSettings)
@command_scope()
def review(
    source: StrPath | Iterable[StrPath],
    *,
    model: StrPath | Recognizer = DEFAULT_MODEL,
    languages: str | Iterable[str] | None = None,
    device: str = "auto",
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> ReviewResult:
    """List the clips that are most worth correcting next, by the errors that they likely hold.

    `source` is transcripts, audio, manifests or folders. `model` transcribes what is no transcript.
    The result lists the inputs that failed, which are also logged.
    """
    options, sources = validated(ReviewSettings, settings), as_paths("source", source)
    written = [options.output] if options.output else []
    check_outputs(written, sources, overwrite=options.overwrite)
    transcriber = Transcriber(
        model, on_progress=on_progress, languages=languages, device=device, threads=threads
    )
    collector = Collector(ImportSettings(languages=transcriber.options.languages))
    unpacked = folder_of(options.output) / AUDIO if options.output else cache_folder() / "review"
    reader = TranscriptReader(read_corrected, as_utterances, unpacked)
    candidates: list[Clip] = []
    recordings: list[Utterance] = []
    for path in sources:
        with collector.at(path):
            if holds_transcripts(path):
                for name, transcript in reader.transcripts(path, collector):
                    candidates += clips_of_transcript(name, transcript)
            else:
                recordings += recordings_in(path, collector)
    protect_inputs((row.path for row in [*recordings, *(c.utterance for c in candidates)]), written)
    results = results_of(recordings, transcriber.quiet() if recordings else transcriber)
    results_in_turn = tracked(results, len(recordings), "Transcribing", on_progress)
    for recording, result in zip(recordings, results_in_turn, strict=True):
        collector.problems += filter(None, [result.error])
        if result.transcript:
            candidates += clips_of_recording(recording, result.transcript)
    if not candidates:
        report_problems(sources[0], collector.problems)
    chosen = choose(candidates, options.clips, options.minutes)
    if options.output:
        outputs.save_manifest(options.output, [clip.row for clip in chosen])
    for problem in collector.problems:
        problem_log.warning("%s", problem)
    return ReviewResult(chosen, candidates, options.output, collector.problems)


def cut_long(
    utterances: Sequence[Utterance],
    *,
    languages: tuple[str, ...],
    max_seconds: float,
    model: StrPath | Recognizer = CUTTING_MODEL,
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> list[Utterance]:
    """Replace each utterance of over `max_seconds` by clips, each with its part of the text.

    Stretches whose text does not fit the sound are left out, and logged. The other utterances pass
    unchanged, as do those with no text or unreadable audio. `model` is loaded only if one is long.
    """
    cutter = Cutter(model, languages, max_seconds, threads=threads)
    cuts = cutter.cut_all(utterances, on_progress)
    if places := [place for cut in cuts for place in cut.left_out]:
        logger.warning("left out %d %s (%s)", len(places), NOT_ALIGNED, some(places))
    return [clip for cut in cuts for clip in cut.clips]


@takes_settings(ExportSettings)
@command_scope()
def export(
    manifest: StrPath,
    output: StrPath,
    *,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> ExportResult:
    """Write a manifest to the folder `output`, in the layout of Kaldi, Lhotse or NeMo."""
    options = validated(ExportSettings, settings)
    manifest, output = as_path("manifest", manifest), as_path("output", output)
    utterances = read_manifest(manifest, with_audio=True)
    files = layouts.exported_files(options.format, output)
    check_outputs(files, [manifest, *{u.path for u in utterances}], overwrite=options.overwrite)
    written = layouts.write_layout(utterances, options.format, output, on_progress)
    removed = outputs.remove_stale(sorted(set(files) - set(written)))
    return ExportResult(output, utterances, written, removed)


@command_scope()
def stats(
    manifest: StrPath,
    *,
    languages: str | Iterable[str] | None = None,
    tagger: StrPath | Tagger | None = None,
) -> Statistics:
    """Count the hours, tokens and switches of a corpus, and measure how it and each speaker mix.

    `manifest` may also be a text, a transcript's JSON, SegLST, or a folder of transcripts.
    """
    if is_table(manifest := as_path("manifest", manifest)):
        utterances = read_texts(manifest)
    else:
        utterances = as_corpus(RecordingReader(load)(manifest))
    taggers = taggers_for(utterances, language_codes(languages), load_tagger(tagger))
    tokens = tokenise(utterances, taggers)
    if not len(tokens.ids):
        raise FileError(f"{manifest}: has no words")
    if not len(tokens.in_a_language):
        raise UsageError(f"{manifest}: name its languages, as in --languages es,en")
    return describe(utterances, tokens, [duration(utterance) for utterance in utterances])


@takes_settings(SplitSettings)
@command_scope()
def split(manifest: StrPath, output: StrPath, **settings: Any) -> SplitResult:
    """Divide a manifest into speaker-disjoint train.tsv, dev.tsv and test.tsv, in `output`."""
    options = validated(SplitSettings, settings)
    manifest, output = as_path("manifest", manifest), as_path("output", output)
    if not options.dev + options.test < 1:
        raise UsageError("--dev and --test leave nothing to train on")
    utterances = read_corpus(manifest)
    files = {name: output / f"{name}.tsv" for name in options.shares}
    wanted = [files[name] for name, share in options.shares.items() if share]
    unused = [path for path in files.values() if path not in wanted and path.is_file()]
    stale = [path for path in unused if outputs.is_earlier_split(path, utterances)]
    check_outputs([*wanted, *stale], [manifest], overwrite=options.overwrite)
    try:
        division = splitting.split(utterances, options.shares, options.seed, options.by)
    except PlaitError as error:
        raise FileError(f"{manifest}: {error}") from error
    parts = {name: outputs.save_manifest(files[name], p) for name, p in division.parts.items()}
    kept = [path for path in unused if path not in stale]
    return SplitResult(parts, str(division.by), outputs.remove_stale(stale), kept)


@takes_settings(SpliceSettings)
@command_scope()
def splice(
    first: StrPath,
    second: StrPath,
    output: StrPath,
    *,
    model: StrPath | Recognizer = ALIGNING_MODEL,
    device: str = "auto",
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> SpliceResult:
    """Make code-switched speech by splicing sentences from two monolingual manifests.

    `model` aligns their words. It is a name, a folder, or what `plait.load_model` returned.
    """
    options = validated(SpliceSettings, settings)
    _check_model(model)
    paths, output = (as_path("first", first), as_path("second", second)), as_path("output", output)
    corpora = [read_manifest(path, with_audio=True) for path in paths]
    codes = options.languages or tuple(map(splicer.source_language, paths, corpora))
    if len(set(codes)) != 2:
        raise UsageError("splicing needs two different languages, one for each manifest")
    manifest, pieces = output / MANIFEST, output / "pieces.tsv"
    check_outputs([manifest, pieces, output / AUDIO], paths, overwrite=options.overwrite)
    outputs.check_holds_no_source(output / AUDIO, [*corpora[0], *corpora[1]])
    if isinstance(model, str | PathLike):
        model = load_model(model, device=device, threads=threads, on_progress=on_progress)
    recognizer = model

    def align(utterance: Utterance, language: str, samples: Samples) -> Sequence[Word] | None:
        return trusted_words(utterance, language, samples, recognizer, options.min_confidence)

    sources = zip(paths, codes, corpora, strict=True)
    pools = [splicer.SourcePool(*source, align, options.min_tokens) for source in sources]
    with outputs.drafting_audio(output) as draft:
        splices = splicer.splice(pools, options.strategy, options.count, draft, options.seed)
        made = list(tracked(splices, options.count, "Splicing", on_progress))
    record = outputs.save_manifest(pieces, [piece for spliced in made for piece in spliced.pieces])
    utterances = outputs.with_final_paths((spliced.utterance for spliced in made), output)
    outputs.save_manifest(manifest, utterances)
    dropped = {pool.name: dict(pool.dropped.most_common()) for pool in pools if pool.dropped}
    return SpliceResult(manifest, utterances, record, dropped)


@takes_settings(AugmentSettings)
@command_scope()
def augment(
    manifest: StrPath,
    output: StrPath,
    *,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> WrittenManifest:
    """Write copies of a manifest's speech with noise, pitch shifts or speed perturbation.

    `snr`, `pitch` and `speed` each take a number, or a range such as `(5, 20)` or `"5:20"`.
    """
    options = validated(AugmentSettings, settings)
    manifest, output = as_path("manifest", manifest), as_path("output", output)
    if not (options.snr or options.pitch or options.speed) or (options.noise and not options.snr):
        raise UsageError("give --snr, --pitch or --speed; --noise needs --snr")
    utterances = read_manifest(manifest, with_audio=True)
    check_outputs([output / MANIFEST, output / AUDIO], [manifest], overwrite=options.overwrite)
    outputs.check_holds_no_source(output / AUDIO, utterances)
    noises = augmenting.load_noises(options.noise) if options.noise else ()
    augmentation = Augmentation(options.snr, options.pitch, options.speed, noises)
    with outputs.drafting_audio(output) as draft:
        copies = augmenting.augment(utterances, augmentation, draft, options.copies, options.seed)
        made = list(tracked(copies, len(utterances) * options.copies, "Augmenting", on_progress))
    return outputs.save_manifest(output / MANIFEST, outputs.with_final_paths(made, output))


def _check_model(model: object) -> None:
    if not (isinstance(model, str | PathLike) or hasattr(model, "capabilities")):
        raise SettingError(f"model: should be a name, a folder or a model, not {model!r:.80}")
