"""Whisper's cross-entropy on cached frames, as a task for the trainer."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from plait.audio import Samples
from plait.audio.levelling import levelled
from plait.engines.whisper.backend.decoder import CONTEXT
from plait.engines.whisper.backend.encoder import Encoding
from plait.engines.whisper.backend.frames import FRAME_RATE
from plait.engines.whisper.model import WhisperModel
from plait.text.languages import matrix_languages
from plait.training.checkpoint import TrainerState
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.curves import character_error_rate
from plait.training.frames import Example, FrameCache, Frames
from plait.training.network_settings import Augment, NetworkSettings
from plait.training.trainer import BatchLoss
from plait.training.whisper.network import HIDDEN, AdaptedWhisper
from plait.training.whisper.targets import MAX_PROMPT, greedy

_LEARNING_RATE = 1e-3
_BATCH_SECONDS = 24.0
_PADDING_FRAMES = 90  # about as many as the encoder adds to a clip
_FRAME_DROPOUT, _TOKEN_DROPOUT = 0.1, 0.15
_PROMPT_CHANCE = 0.15  # so that it goes on following prompts and keywords
_EMBEDDED_TOKEN_CHANCE = 0.2  # so that it writes the same whichever language is identified


@dataclass(frozen=True)
class LowerLayers:
    """The frozen layers of Whisper's encoder."""

    model: WhisperModel
    depth: int

    def __call__(self, samples: Samples) -> Frames:
        [encoding] = self.model.encode.hidden_states(levelled(samples), [self.depth])
        # Half precision holds every whole number up to 2,048, and so the count of frames.
        return {
            name: np.array(value, np.float16, ndmin=1) for name, value in vars(encoding).items()
        }

    def size(self, seconds: float) -> float:
        return 2 * self.model.size.width * (FRAME_RATE * seconds + _PADDING_FRAMES)


class WhisperTask:
    def __init__(
        self,
        network: AdaptedWhisper,
        model: WhisperModel,
        corpus: TrainingCorpus,
        cache: FrameCache,
        settings: NetworkSettings,
    ) -> None:
        """`model` decodes with `network` as it is being trained."""
        self.network, self._model, self._corpus, self._cache = network, model, corpus, cache
        self._settings = settings
        self.texts: Mapping[Clip, str] = {}

    def learning_rates(self) -> list[tuple[nn.Module, float]]:
        return [(self.network, self._settings.learning_rate or _LEARNING_RATE)]

    def batches(self, random: np.random.Generator, *, pooled: bool) -> list[list[Example]]:
        seconds = self._settings.batch_seconds or _BATCH_SECONDS
        return self._cache.batches(seconds, random, pooled=pooled)

    def seconds(self, batch: list[Example]) -> float:
        return sum(example.seconds for example in batch)

    def loss(
        self,
        network: nn.Module,
        batch: list[Example],
        state: TrainerState,
        random: np.random.Generator,
    ) -> BatchLoss:
        vocabulary, device = self._model.vocabulary, self.network.runtime.device
        is_masked = Augment.SPECAUGMENT in self._settings.augmentations
        frames, inputs, targets, is_scored = [], [], [], []
        for example in batch:
            states, bias, count = self._frames(example)
            prompt, text = self._prompt(example, random), self._tokens(example)
            text = text[: CONTEXT - len(prompt)]
            seen = torch.tensor(text)
            if is_masked:
                bias[:count][torch.rand(count) < _FRAME_DROPOUT] = HIDDEN
                # With some of its own text hidden, the decoder cannot learn it by heart.
                seen[torch.rand(len(seen)) < _TOKEN_DROPOUT] = vocabulary.no_speech
            frames.append((states, bias))
            inputs.append(torch.cat([torch.tensor(prompt), seen]))
            is_scored.append(torch.arange(len(inputs[-1])) >= len(prompt) - 1)
            targets += [*text, vocabulary.end]
        tokens = pad_sequence(inputs, batch_first=True).to(device)
        rows = pad_sequence(is_scored, batch_first=True).flatten().nonzero()[:, 0].to(device)
        scores = network(frames, tokens, rows)
        summed = functional.nll_loss(scores, torch.tensor(targets, device=device), reduction="sum")
        return BatchLoss(summed / len(targets), summed, len(targets))

    def dev_cer(self, seconds: float) -> float:
        corpus = self._corpus
        examples = self._cache.dev[: len(corpus.dev_clips(seconds))]
        hypotheses = greedy(self._model, map(self.encoding, examples), corpus.languages)
        references = [example.clips[0].utterance.text for example in examples]
        return character_error_rate(references, hypotheses, corpus.tokenizer)

    def encoding(self, example: Example) -> Encoding:
        states, bias, count = self._frames(example)
        to_numpy = self.network.runtime.to_numpy
        with torch.no_grad():
            return Encoding(to_numpy(self.network.encode(states, bias)), to_numpy(bias), count)

    def _frames(self, example: Example) -> tuple[Tensor, Tensor, int]:
        frames, device = self._cache.read(example), self.network.runtime.device
        states, bias = (
            torch.tensor(frames[name], device=device).float() for name in ("states", "bias")
        )
        return states, bias, int(frames["frames"][0])

    def _prompt(self, example: Example, random: np.random.Generator) -> tuple[int, ...]:
        vocabulary, corpus = self._model.vocabulary, self._corpus
        named = [
            c for clip in example.clips for c in clip.utterance.languages if c in corpus.languages
        ]
        spoken = tuple(dict.fromkeys(named)) or corpus.languages
        is_any = random.random() < _EMBEDDED_TOKEN_CHANCE
        language = str(random.choice(corpus.languages if is_any else matrix_languages(spoken)))
        before = ""
        if random.random() < _PROMPT_CHANCE:
            other = corpus.main[random.integers(len(corpus.main))]
            before = vocabulary.ending(self.texts[other], MAX_PROMPT)
        return vocabulary.prompt(language, before)

    def _tokens(self, example: Example) -> list[int]:
        return self._model.vocabulary.encode(" ".join(self.texts[clip] for clip in example.clips))
