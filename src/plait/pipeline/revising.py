"""The steps of `convert` that need a model or the audio. If one fails, the transcript stays."""

import logging
from dataclasses import replace
from pathlib import Path

from plait.audio.decode import AudioFile
from plait.errors import AudioError, ModelError, UsageError, some
from plait.formats.readers.drafts import has_untimed
from plait.options import Options
from plait.pipeline.loading import Model
from plait.pipeline.realignment import realigned
from plait.pipeline.speakers import is_speaker_failure
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.translate import TranslationInterrupted, is_failure
from plait.types.progress import OnProgress
from plait.types.transcript import Transcript, clock, counted

logger = logging.getLogger(__name__)


class Reviser:
    def __init__(
        self,
        path: Path,
        recording: Path | None,
        model: Model,
        options: Options,
        on_progress: OnProgress,
    ) -> None:
        if options.speakers and not recording:
            raise UsageError(f"{path}: --speakers needs its recording; give --audio")
        self._path, self._recording = path, recording
        self._transcriber = Transcriber(model, options, on_progress=on_progress)
        self._is_interrupted = False
        self.has_failed = not self._transcriber.try_translator()

    def aligned(self, transcript: Transcript) -> Transcript:
        """The transcript with its untimed words timed by the sound, where that can be done."""
        assert self._recording
        count = counted(sum(has_untimed(s.words) for s in transcript.segments), "segment")
        logger.info("Aligning the new words of %s; --no-align skips this.", count)
        try:
            audio = AudioFile.open(self._recording, track=transcript.track)
            if transcript.duration <= max(segment.end for segment in transcript.segments):
                duration = max(transcript.duration, round(audio.duration or 0, 3))
                transcript = replace(transcript, duration=duration)
            recognizer = self._transcriber.recognizer
            transcript = realigned(transcript, audio, recognizer, self._transcriber.on_progress)
        except (AudioError, ModelError) as error:
            logger.error("%s; the new words' times are estimated from their lengths", error)
            self.has_failed = True
            return transcript
        if places := [clock(s.start) for s in transcript.segments if has_untimed(s.words)]:
            message = "%s: has no speech at %s; the new words' times there are estimated"
            logger.warning(message, self._recording, some(places))
        return transcript

    def through_stages(self, transcript: Transcript) -> Transcript:
        """Find and name the speakers, and translate."""
        options, audio = self._transcriber.options, None
        has_voices = options.speakers or any(segment.voice for segment in transcript.segments)
        if options.speaker_names and not has_voices:
            raise UsageError(f"{self._path}: has no speakers to name; add --speakers auto")
        if self._recording and (options.speakers or self._transcriber.translator):
            audio = AudioFile.open(self._recording, track=transcript.track)
        for stage in self._transcriber.stages:
            try:
                transcript = stage(transcript, audio)
            except TranslationInterrupted as interrupt:
                transcript, self._is_interrupted = interrupt.transcript, True
        for notice in transcript.notices:
            is_new = (options.speakers and is_speaker_failure(notice)) or (
                self._transcriber.translator and is_failure(notice)
            )
            if is_new:
                times = f"{clock(notice.start)}-{clock(notice.end)}"
                logger.warning("%s: %s %s", self._path, times, notice.message)
                self.has_failed = True
        return transcript

    def raise_if_interrupted(self, written: Transcript) -> None:
        """Ctrl-C while translating waits until the transcript is written."""
        if self._is_interrupted:
            raise TranslationInterrupted(written)
