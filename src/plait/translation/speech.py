"""To English, from the sound."""

from dataclasses import dataclass

from plait.audio import Samples
from plait.engines import Interpreter
from plait.errors import TranslationError
from plait.transcript import Segment
from plait.translation import source_language


@dataclass(frozen=True)
class SpeechTranslator:
    interpreter: Interpreter
    prompt: str = ""
    target = "en"

    def translate(self, segment: Segment, samples: Samples) -> str:
        source = source_language(segment, self.target)
        if source == self.target:
            return segment.text
        if not len(samples):
            raise TranslationError("Whisper translates from the sound, and there is none")
        return self.interpreter.interpret(samples, source, self.prompt)
