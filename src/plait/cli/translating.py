"""--translate-to, for the commands that have it."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from plait.audio.decode import Audio
from plait.cli import models
from plait.cli.terminal import complain, progress_bar
from plait.engines import Recognizer
from plait.errors import ModelError, UsageError
from plait.pipeline.api import Device
from plait.pipeline.translate import failure, is_failure, translations, with_translations
from plait.text.chinese import ChineseScript
from plait.translation import Translator
from plait.types.transcript import Notice, Segment, Transcript

if TYPE_CHECKING:
    from plait.pipeline.translators import Translators


def open_translators(
    name: str | None,
    recognizer: Callable[[], Recognizer],
    device: Device,
    threads: int,
    bars: ExitStack,
) -> "Translators":
    from plait.pipeline.translators import Translators

    load = partial(models.open_model, device=device, threads=threads)
    on_conversion = bars.enter_context(models.conversion_bar(name or ""))
    return Translators(name, recognizer, load, threads, on_conversion)


class Translating:
    """Wrong usage is refused before any work. After that, a failure costs only the translation."""

    def __init__(
        self,
        target: str | None,
        name: str | None,
        chinese: ChineseScript,
        recognizer: Callable[[], Recognizer],
        device: Device,
        threads: int,
    ) -> None:
        if name and not target:
            raise UsageError("--translator needs --translate-to")
        self.translator: Translator | None = None
        self.has_failed = False
        self._was_interrupted = False
        self._target = target
        self._chinese = chinese
        self._recognizer = recognizer
        self._open = partial(open_translators, name, recognizer, device, threads)

    def prepare(self) -> None:
        if not self._target or self.translator or self.has_failed:
            return
        with ExitStack() as bars:
            translators = self._open(bars)
            try:
                self.translator = translators.to(self._target, self._chinese)
            except ModelError as error:
                self._recognizer()  # if this is what failed, there is nothing to go on with
                complain(f"{error}; going on without a translation")
                self.has_failed = True

    def add_to(self, transcript: Transcript, audio: Audio | None) -> Transcript:
        """Ctrl-C ends the translating, and is held back until the transcript has been saved."""
        if not self.translator:
            return transcript
        results: dict[int, Segment | Notice] = {}
        try:
            with progress_bar("Translating") as update:
                update(0)
                for index, result in translations(transcript, audio, self.translator):
                    results[index] = result
                    update(len(results) / len(transcript.segments))
        except KeyboardInterrupt:
            self._was_interrupted = True
            for index, segment in enumerate(transcript.segments):
                results.setdefault(index, failure(segment, "stopped"))
        transcript = with_translations(transcript, self.translator.target, results.items())
        self.has_failed |= any(map(is_failure, transcript.notices))
        return transcript

    def pass_on_interrupt(self) -> None:
        if self._was_interrupted:
            raise KeyboardInterrupt
