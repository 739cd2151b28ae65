"""The functions behind `plait switches`. Their `model` is one from `plait train`."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

from plait.audio.inputs import AudioInput, open_audio
from plait.corpus.arguments import StrPath, as_path
from plait.corpus.text_sources import checked_output
from plait.engines import Recognizer
from plait.errors import SettingError, require_extra
from plait.files import command_scope
from plait.pipeline.loading import load_model
from plait.scoring.bootstrap import difference
from plait.switches.results import DetectorScores, LanguageSpans
from plait.switches.spans import labelled_frames, language_id_of, language_spans
from plait.switching.detectors import Detector, load_detector
from plait.switching.learning import DEFAULT_KIND, DetectorKind, fit
from plait.types.progress import OnProgress, ignore_progress
from plait.types.spans import Span


@command_scope()
def train(
    manifest: StrPath,
    *,
    model: StrPath | Recognizer,
    output: StrPath | None = None,
    kind: str = DEFAULT_KIND,
    seed: int = 0,
    threads: int = 0,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
) -> Detector:
    """Fit a switch detector, on speech that the model was not trained on.

    `kind` is fixed, adaptive, viterbi, q-learning, sarsa or dqn. The detector is saved as JSON
    if there is an `output`.
    """
    if str(kind).lower() not in list(DetectorKind):
        raise SettingError(f"kind: should be one of {', '.join(DetectorKind)}, not {kind!r}")
    if not isinstance(seed, int) or seed < 0:
        raise SettingError(f"seed: should be a whole number from 0, not {seed!r}")
    if (chosen := DetectorKind(kind.lower())) == DetectorKind.DQN:
        require_extra("train", "training a DQN", ["torch"])
    manifest = as_path("manifest", manifest)
    path = checked_output(output, [manifest], overwrite=overwrite)
    examples = labelled_frames(manifest, _recognizer(model, threads, on_progress), on_progress)
    on_progress("Training", 0)
    if chosen == DetectorKind.DQN:
        from plait.training.dqn import fit_dqn

        detector: Detector = fit_dqn(examples, seed)
    else:
        detector = fit(chosen, examples, seed)
    on_progress("Training", 1)
    if path:
        detector.save(path)
    return detector


def detect(
    audio: AudioInput,
    *,
    model: StrPath | Recognizer,
    detector: StrPath | Detector | None = None,
    sample_rate: int | None = None,
    threads: int = 0,
) -> LanguageSpans:
    """Find the spans of each language in a recording, by `detector` or else the model's own."""
    spans = stream(audio, model=model, detector=detector, sample_rate=sample_rate, threads=threads)
    return LanguageSpans(tuple(spans))


def stream(
    audio: AudioInput,
    *,
    model: StrPath | Recognizer,
    detector: StrPath | Detector | None = None,
    sample_rate: int | None = None,
    threads: int = 0,
) -> Iterator[Span]:
    """Yield the spans that `detect` finds, each as soon as it has ended."""
    source = open_audio(audio, sample_rate=sample_rate)
    chosen = None if detector is None else _detector(detector)
    recognizer = _recognizer(model, threads)
    default = language_id_of(recognizer).detector
    return language_spans(source, recognizer, chosen or default)


def evaluate(
    manifest: StrPath,
    *,
    model: StrPath | Recognizer,
    detectors: StrPath | Detector | Iterable[StrPath | Detector] | None = None,
    threads: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> DetectorScores:
    """Compare detectors on frame error, on switches found within 200 ms, and on delay.

    A file is listed under its path, and a loaded detector under its kind. Without any, the
    model's own is measured.
    """
    manifest, named = as_path("manifest", manifest), _by_name(detectors or ())
    recognizer = _recognizer(model, threads, on_progress)
    named = named or _by_name(language_id_of(recognizer).detector)
    examples = labelled_frames(manifest, recognizer, on_progress)
    errors = {name: examples.wrong_frames(detector) for name, detector in named.items()}
    (first, *later), frames = named, examples.scored_frames
    return DetectorScores(
        {name: examples.measure(detector) for name, detector in named.items()},
        {name: difference(errors[name], errors[first], frames) for name in later},
    )


def _by_name(detectors: Any) -> dict[str, Detector]:
    if isinstance(detectors, str | Detector) or not isinstance(detectors, Iterable):
        detectors = [detectors]
    named: dict[str, Detector] = {}
    for number, given in enumerate(detectors, start=1):
        if isinstance(given, Detector):
            named[f"{given.kind}-{number}" if given.kind in named else given.kind] = given
        else:
            named[str(given)] = _detector(given)
    return named


def _detector(detector: StrPath | Detector) -> Detector:
    if isinstance(detector, Detector):
        return detector
    return load_detector(as_path("detector", detector))


def _recognizer(
    model: StrPath | Recognizer, threads: int, on_progress: OnProgress = ignore_progress
) -> Recognizer:
    if isinstance(model, str | PathLike):
        return load_model(model, device="cpu", threads=threads, on_progress=on_progress)
    if not hasattr(model, "capabilities"):
        raise SettingError(f"model: should be a folder or a loaded model, not {model!r:.80}")
    return model
