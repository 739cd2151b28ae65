"""The texts that Whisper is to learn, and the greedy decoding that they are checked by."""

import logging
import time
from collections.abc import Callable, Iterable

from pydantic import TypeAdapter

from plait.audio import SAMPLE_RATE
from plait.engines.whisper.backend.decoder import CONTEXT
from plait.engines.whisper.backend.encoder import Encoding
from plait.engines.whisper.backend.frames import FRAME_RATE
from plait.engines.whisper.model import Request, WhisperModel
from plait.engines.whisper.processors.coverage import LoopGuard
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.prompts import token_budget
from plait.engines.whisper.vocabulary import Vocabulary
from plait.errors import FileError
from plait.files import write_bytes
from plait.models.cards import read_json
from plait.text.events import BLANK, without_event_marks
from plait.text.languages import find_language, matrix_languages
from plait.text.scripts import foreign_characters
from plait.text.tokens import Tokenizer
from plait.training.batching import Row, row_seconds
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.frames import Example, FrameCache
from plait.training.whisper.punctuation import is_bare, restored
from plait.types.progress import OnProgress

logger = logging.getLogger(__name__)

MAX_PROMPT = 40  # tokens, of the text that sometimes comes before a target
_MAX_TOKENS = CONTEXT - MAX_PROMPT - 40  # with room for control tokens and restored punctuation
_MAX_JOINED = 18.0  # seconds
_DECODED_AT_ONCE = 32
_MAX_FOREIGN = 0.1  # of the characters


def written(text: str) -> str:
    return " ".join(without_event_marks(text).replace(BLANK, "").split())


def check_scripts(corpus: TrainingCorpus, manifests: str) -> None:
    """Whisper is kept to the scripts of the languages, so it could never write any other."""
    text = "".join(clip.utterance.text for clip in corpus.main)
    foreign = foreign_characters(corpus.languages).findall(text)
    if sum(map(len, foreign)) > _MAX_FOREIGN * len(text):
        raise FileError(
            f"{manifests}: much of the text, such as {foreign[0]!r}, is in no script of "
            f"{', '.join(corpus.languages)}; add its language, or give --engine ctc"
        )


class TokenLimit:
    """Tests of whether a transcript fits the decoder's context."""

    def __init__(self, vocabulary: Vocabulary, languages: tuple[str, ...]) -> None:
        self._vocabulary, self._languages = vocabulary, languages

    def text_fits(self, text: str, tokenizer: Tokenizer, samples: int) -> bool:
        budget = max(token_budget(code, samples / SAMPLE_RATE) for code in self._languages)
        return self._tokens(text) <= min(2 * budget, _MAX_TOKENS)

    def row_fits(self, row: Row) -> bool:
        tokens = sum(self._tokens(clip.utterance.text) for clip in row)
        return row_seconds(row) <= _MAX_JOINED and tokens <= _MAX_TOKENS

    def _tokens(self, text: str) -> int:
        return len(self._vocabulary.encode(written(text)))


def greedy(
    model: WhisperModel, encodings: Iterable[Encoding], languages: tuple[str, ...], prompt: str = ""
) -> list[str]:
    vocabulary, language = model.vocabulary, matrix_languages(languages)[0]
    start = vocabulary.prompt(language, prompt)
    processors = Suppression(vocabulary.writable(languages), vocabulary.end), LoopGuard()
    requests = [
        Request(
            encoding, start, processors, token_budget(language, encoding.frames / FRAME_RATE), 1
        )
        for encoding in encodings
    ]
    return [vocabulary.text(best.tokens) for best, *_ in model.search(requests)]


def target_texts(
    corpus: TrainingCorpus,
    cache: FrameCache,
    model: WhisperModel,
    encoding_of: Callable[[Example], Encoding],
    seconds: float,
    on_progress: OnProgress,
) -> dict[Clip, str]:
    """Return each training clip's text, with the case and punctuation that `model` would write.

    After `seconds`, the remaining clips get only a capital and a full stop.
    """
    clips, path, stored = corpus.training, cache.folder / "texts.json", TypeAdapter(list[str])
    if path.exists():
        return dict(zip(clips, read_json(path, stored), strict=True))
    texts = {clip: written(clip.utterance.text) for clip in clips}
    plain = (example for example in cache.examples if not example.copy)
    bare = [example for example in plain if any(is_bare(texts[clip]) for clip in example.clips)]
    if count := sum(map(is_bare, texts.values())):
        logger.info("Restoring the case or punctuation of %d transcripts", count)
    language = find_language(matrix_languages(corpus.languages)[0])
    deadline, full_stop = time.monotonic() + seconds, language.punctuation["."]
    for first in range(0, len(bare), _DECODED_AT_ONCE):
        on_progress("Restoring punctuation", first / len(bare))
        examples = bare[first : first + _DECODED_AT_ONCE]
        hypotheses = [""] * len(examples)
        if time.monotonic() < deadline:
            encodings = map(encoding_of, examples)
            hypotheses = greedy(model, encodings, corpus.languages, language.mixed_example)
        for example, hypothesis in zip(examples, hypotheses, strict=True):
            row = restored([texts[clip] for clip in example.clips], hypothesis, full_stop)
            texts |= zip(example.clips, row, strict=True)
    write_bytes(path, stored.dump_json([texts[clip] for clip in clips]))
    return texts
