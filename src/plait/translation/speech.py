"""To English, from the sound."""

from dataclasses import dataclass

from plait.audio import Samples
from plait.engines import TranslateSpeech
from plait.errors import TranslationError
from plait.translation import source_language
from plait.types.transcript import Segment


@dataclass(frozen=True)
class SpeechTranslator:
    translate_speech: TranslateSpeech
    prompt: str = ""
    target = "en"

    def translate(self, segment: Segment, samples: Samples) -> str:
        source = source_language(segment, self.target)
        if source == self.target:
            return segment.text
        if not len(samples):
            raise TranslationError("Whisper translates from the sound, and there is none")
        return self.translate_speech(samples, source, self.prompt)
