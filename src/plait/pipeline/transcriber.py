"""The transcriber: a model and its options, for files, batches, the server and live audio."""

import copy
import logging
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from plait.audio import SAMPLE_RATE, PcmEncoding
from plait.audio.decode import Audio
from plait.audio.inputs import AudioInput, open_audio
from plait.audio.pcm import PcmDecoder
from plait.engines import Hints, Recognizer
from plait.errors import ModelError, SettingError, UsageError
from plait.options import Channels, Options, RawFormat
from plait.pipeline.live.partials import warm_up
from plait.pipeline.live.transcription import LiveTranscription
from plait.pipeline.loading import (
    Model,
    cached_model,
    load_model,
    load_rescorer,
    name_of_loaded,
    public_name,
)
from plait.pipeline.longform import Transcription
from plait.pipeline.speakers import is_speaker_failure
from plait.pipeline.stages import STAGES, Stage
from plait.pipeline.step import Progress
from plait.settings import takes_settings, validated
from plait.text.loading import load_tagger
from plait.translation import Translator
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Provenance, Transcript

if TYPE_CHECKING:
    from plait.pipeline.translators import Translators

logger = logging.getLogger(__name__)

_VERSION = version("plait")
_ENGINE_OPTIONS = ("keywords", "lm", "prompt", "verbatim")


class Transcriber:
    """A model and its options, for any number of recordings and live streams.

    The options are checked at once. The recognizer and the translator are loaded when they are
    first needed.
    """

    @takes_settings(Options, without=["model"])
    def __init__(
        self,
        model: Model | None = None,
        options: Options | None = None,
        *,
        on_progress: OnProgress = ignore_progress,
        **settings: Any,
    ) -> None:
        """`model` is a name, a folder, or what `load_model` returned.

        Settings that are given by name take the place of those in `options`.
        """
        if not isinstance(options := options or Options(), Options):
            raise SettingError(f"options: should be a plait.Options, not {options!r:.80}")
        model = options.model if model is None else model
        self.was_given_recognizer = not isinstance(model, str | PathLike)
        if not isinstance(model, str | PathLike):
            if not hasattr(model, "recognize"):
                raise SettingError(f"model: should be a name or a loaded model, not {model!r:.80}")
            self.recognizer, model = model, name_of_loaded(model)
        self.options = options = validated(Options, vars(options) | settings | {"model": model})
        self.on_progress = on_progress
        self.translator_error: ModelError | None = None
        self.tagger = load_tagger(options.tagger)
        self.rescorer = load_rescorer(options.lm, options.lm_weight) if options.lm else None

    def __repr__(self) -> str:
        settings = {"model": self.options.model} | self.options.to_dict()
        return f"Transcriber({', '.join(f'{name}={value!r}' for name, value in settings.items())})"

    def transcribe(self, audio: AudioInput, *, sample_rate: int | None = None) -> Transcript:
        """Transcribe a recording. A damaged file gives what could be read, marked partial."""
        run = self.stream(audio, sample_rate=sample_rate)
        transcript = run.finish()
        if run.damage:
            logger.warning("%s", run.damage)
        for notice in filter(is_speaker_failure, transcript.notices):
            logger.warning("%s", notice.message)
        return transcript

    def stream(self, audio: AudioInput, *, sample_rate: int | None = None) -> Transcription:
        """Start on a recording. Iterating the result decodes it, a segment at a time."""
        return self.start(open_audio(audio, sample_rate=sample_rate, track=self.options.track))

    def start(self, audio: Audio, done: Progress | None = None) -> Transcription:
        """Start on audio that is open already, or go on from where another run stopped."""
        return Transcription(audio, self, done)

    def live(
        self,
        *,
        sample_rate: int = SAMPLE_RATE,
        encoding: str = PcmEncoding.S16LE,
        channels: int = 1,
    ) -> LiveTranscription:
        """Start on audio that is still to come, in the given raw format."""
        if self.options.speakers or self.options.speaker_names:
            raise UsageError("live audio can have no speakers, as they need the whole recording")
        raw = validated(
            RawFormat, {"rate": sample_rate, "encoding": encoding, "channels": channels}
        )
        run = LiveTranscription(self, PcmDecoder(raw.rate, raw.encoding, raw.channels))
        warm_up(self)
        return run

    def with_settings(self, **changes: Any) -> Self:
        """A transcriber with other settings, which shares this one's models."""
        _ = self.recognizer, self.translators
        other = copy.copy(self)
        other.options = validated(Options, vars(self.options) | changes)
        vars(other).pop("translator", None)
        if self.rescorer:
            other.rescorer = replace(self.rescorer, weight=other.options.lm_weight)
        return other

    def quiet(self) -> Self:
        """One that has loaded its recognizer, and leaves reports of progress to its caller."""
        other = self.with_settings()
        other.on_progress = ignore_progress
        return other

    @cached_property
    def recognizer(self) -> Recognizer:
        return cached_model(self.options, self.on_progress)

    @cached_property
    def translators(self) -> "Translators":
        from plait.pipeline.translators import Translators

        options, on_progress = self.options, self.on_progress
        load = partial(
            load_model, device=options.device, threads=options.threads, on_progress=on_progress
        )
        return Translators(
            options.translator, lambda: self.recognizer, load, options.threads, on_progress
        )

    @cached_property
    def translator(self) -> Translator | None:
        target = self.options.translate_to
        if self.options.translator and not target:
            raise UsageError("--translator needs --translate-to")
        return self.translators.to(target, self.options.characters) if target else None

    def try_translator(self) -> bool:
        """Load the translator. If its model cannot be loaded, say so and go on without it."""
        try:
            _ = self.translator
        except ModelError as error:
            _ = self.recognizer  # if this is what failed, there is nothing to go on with
            logger.error("%s; going on without a translation", error)
            self.translator, self.translator_error = None, error
        return not self.translator_error

    @property
    def stages(self) -> list[Stage]:
        """What is done with each whole transcript, in order."""
        return [stage for make in STAGES.values() if (stage := make(self))]

    def hints(self, heard: tuple[str, ...] = (), *, is_partial: bool = False) -> Hints:
        """What the recognizer is told, given the languages heard so far in a recording."""
        return Hints(
            languages=self.options.languages,
            heard=() if self.options.languages else heard,
            keywords=self.options.keywords,
            prompt=self.options.prompt,
            is_partial=is_partial,
            rescorer=self.rescorer,
            verbatim=self.options.verbatim,
        )

    def check(self) -> None:
        """Raise `UsageError` if what the options ask of a recording cannot be done."""
        options = self.options
        if options.speaker_names and not (
            options.speakers or options.channels == Channels.SEPARATE
        ):
            raise UsageError("--speaker-names needs --speakers, or --channels separate")
        capabilities = self.recognizer.capabilities
        for name in _ENGINE_OPTIONS:
            if getattr(options, name) and name not in capabilities.options:
                raise UsageError(f"the {capabilities.engine} engine cannot use --{name}")
        capabilities.check(self.hints())

    @property
    def provenance(self) -> Provenance:
        """Files go by their names alone, as a transcript may be passed on."""
        options = self.options.to_dict()
        options.pop("model", None)
        options |= {name: Path(options[name]).name for name in ("tagger", "lm") if name in options}
        if translator := self.options.translator:
            options["translator"] = public_name(translator)
        return Provenance(public_name(self.options.model), options, _VERSION)
