"""Make a stage's folder a whole model, and tune its search on the development set."""

import shutil
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from pydantic import TypeAdapter

from plait.engines.folder import LANGUAGE_MODEL, TAGGER
from plait.engines.hybrid import folder as names
from plait.engines.hybrid import search
from plait.engines.hybrid.decoder import HybridDecoder
from plait.engines.hybrid.folder import AcousticModelKind, HybridCard, HybridWeights
from plait.files import write_bytes
from plait.lexicon import Lexicon, store
from plait.lexicon.merging import Gaussian
from plait.lm.ngram import NgramModel
from plait.training.finishing import DevSample, save_text_models
from plait.training.hybrid.report import StageResult
from plait.training.hybrid.runner import StageRunner

_SCALE_FACTORS, _TOKEN_PENALTIES = (1.0, 0.6, 0.75, 1.3), (0.0, -1.0, 1.0, 2.0)
_LANGUAGE_WEIGHTS = (0.0, 0.1, 0.3)
_BATCH = 20  # clips


@dataclass(frozen=True)
class HybridFinisher:
    runner: StageRunner
    lexicon: Lexicon
    lm: NgramModel
    gaussians: dict[str, Gaussian]
    dev: DevSample

    def complete(self, stage: str, kind: AcousticModelKind, context: int = 0) -> None:
        folder = self.runner.folder / stage
        store.save(self.lexicon, folder / names.LEXICON)
        write_bytes(
            folder / names.GAUSSIANS, TypeAdapter(dict[str, Gaussian]).dump_json(self.gaussians)
        )
        HybridCard(
            stage=stage,
            kind=kind,
            languages=self.lexicon.languages,
            phones=self.runner.table.phones,
            weights=HybridWeights(
                acoustic_scale=1.0 if kind == AcousticModelKind.NETWORK else 0.085
            ),
            context=context,
            **save_text_models(self.lm, self.runner.corpus, folder),
        ).save(folder)

    def tune(self, folder: Path) -> StageResult:
        """Tune by grid search over lattices, which are made once for each language weight."""
        decoder = HybridDecoder(folder)
        card, plan, clips = decoder.card, decoder.plan(), self.dev.clips
        choices = _LANGUAGE_WEIGHTS if card.hears_languages else _LANGUAGE_WEIGHTS[:1]

        def make_lattices(first: int) -> list[bytes]:
            audio = {n: clip.samples for n, clip in enumerate(clips[first:][:_BATCH], first)}
            frames = decoder.frames(audio, plan)
            options = (card.weights.model_copy(update={"language": value}) for value in choices)
            return [decoder.lattices(frames, plan.graphs[0], weights) for weights in options]

        batches = self.runner.each(range(0, len(clips), _BATCH), make_lattices)
        lattices = dict(zip(choices, map(b"".join, zip(*batches, strict=True)), strict=True))

        def best_paths(weights: HybridWeights) -> list[str]:
            archive = lattices[weights.language]
            texts = search.best_words(decoder.kaldi, archive, plan.graphs[0], weights)
            return [texts.get(number, "") for number in range(len(clips))]

        scales = [round(factor * card.weights.acoustic_scale, 4) for factor in _SCALE_FACTORS]
        grid = (
            HybridWeights(acoustic_scale=scale, token_penalty=penalty, language=language)
            for language, scale, penalty in product(choices, scales, _TOKEN_PENALTIES)
        )
        best = self.dev.tuner(best_paths).grid_search(
            grid, map=lambda work, items: self.runner.each(items, work)
        )
        card.model_copy(update={"weights": best.candidate}).save(folder)
        score = self.dev.score(best.result)
        return StageResult(
            stage=card.stage,
            weights=best.candidate,
            mer=score.mer,
            cer=score.cer.value,
            languages=dict(score.languages),
            errors=int(best.cost),
        )


def copy_model(source: Path, target: Path) -> None:
    card = HybridCard.load(source)
    files = [*card.kaldi_files, names.LEXICON, LANGUAGE_MODEL, names.GAUSSIANS]
    for name in files + [TAGGER] * card.has_tagger:
        shutil.copyfile(source / name, target / name)
    card.save(target)
