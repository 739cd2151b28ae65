"""The public functions, one for each `plait lm` command.

A text is a file, a list of files, or a list of utterances. A model is a file or a loaded model.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from plait.corpus.arguments import StrPath, as_path
from plait.corpus.manifest import open_texts, read_manifest, render_manifest, write_manifest
from plait.corpus.text_sources import (
    TextInput,
    TextSource,
    as_list,
    checked_output,
    text_source,
    text_sources,
    utterances_of,
)
from plait.corpus.tokens import usual_languages
from plait.errors import FileError, SettingError, UsageError, require_extra
from plait.files import (
    check_outputs,
    command_scope,
    encoded,
    replacing,
)
from plait.lm import store
from plait.lm.dictionaries import read_dictionary
from plait.lm.evaluation import Perplexity, perplexities
from plait.lm.fst import symbols_path, to_fst, write_fst
from plait.lm.mixture import Mixture, union
from plait.lm.model import LanguageModel
from plait.lm.ngram import NgramModel
from plait.lm.pruning import pruned
from plait.lm.reading import checked, likely_languages, read_text
from plait.lm.results import (
    Baseline,
    ExportedLm,
    GeneratedText,
    InterpolatedLm,
    LmResult,
    NormalizedText,
    PerplexityReport,
    TrainedLm,
)
from plait.lm.sampling import sample
from plait.lm.settings import (
    NEURAL_KINDS,
    GenerationSettings,
    LmKind,
    LmTrainingSettings,
)
from plait.lm.training_data import read_training_data
from plait.lm.translating import translate_segments
from plait.lm.units import as_utterances
from plait.options import DEFAULT_MODEL, TRANSLATION, Options
from plait.scoring import bootstrap
from plait.settings import refuse_settings, takes_settings, validated
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.training.lm_fitting import fit_language_model
from plait.types.progress import OnProgress, ignore_progress

if TYPE_CHECKING:
    from plait.evaluation.tuning import TunedWeight
    from plait.pipeline.loading import Model

LmInput = StrPath | LanguageModel[Any] | LmResult
_LmSource = Path | LanguageModel[Any]

NOT_FOR_TUNING = ("lm", "lm_weight", *TRANSLATION)
_LANGUAGE_SAMPLE = 10_000  # utterances, from which the languages are told
_BOOTSTRAP_STEP = 0.01  # nats; the bootstrap takes whole numbers


@takes_settings(LmTrainingSettings)
@command_scope()
def train(
    text: TextInput,
    *,
    languages: str | Iterable[str] | None = None,
    output: StrPath | None = None,
    vocabulary: LmInput | None = None,
    monolingual: TextInput | None = None,
    dev: TextInput | None = None,
    pretrain: TextInput | None = None,
    tagger: StrPath | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> TrainedLm:
    """Train an n-gram, dual, class or neural language model, and write it to any `output`.

    `vocabulary` is a model whose tokens, units and languages to take. A dual model interpolates
    each half with `monolingual` text, by a weight that is fitted on `dev`. A neural model first
    makes one pass over `pretrain`, and keeps the epoch that does best on `dev`.
    """
    chosen = validated(LmTrainingSettings, settings)
    if not (sources := text_sources("text", text)):
        raise UsageError("give some text to train on")
    others = {"monolingual": monolingual, "dev": dev, "pretrain": pretrain}
    extra = {name: text_sources(name, value) for name, value in others.items()}
    base = None if vocabulary is None else _lm_source("vocabulary", vocabulary)
    given = {name for name, value in (extra | {"vocabulary": base}).items() if value}
    chosen.refuse_unused(given | settings.keys())
    if chosen.kind in NEURAL_KINDS:
        require_extra("train", "training a neural model", ["torch"])
    if output is not None:
        store.check_arpa(as_path("output", output), is_ngram=chosen.kind == LmKind.NGRAM)
    path = checked_output(output, [*sources, *chain(*extra.values()), base], overwrite=overwrite)

    on_progress("Reading", 0)
    word_tagger, codes = load_tagger(tagger), language_codes(languages)
    fixed_vocabulary = _load(base).vocabulary if base else None
    data = read_training_data(sources, chosen, codes, fixed_vocabulary, word_tagger, **extra)
    model = fit_language_model(data, chosen, path, on_progress)
    if path:
        on_progress("Writing", 0)
        store.save(model, path)
    lengths, codes = data.train.lengths, data.train.vocabulary.scheme.languages
    return TrainedLm(model, list(codes), data.vocabulary_size, int(lengths.sum()), len(lengths))


@command_scope()
def perplexity(
    model: LmInput,
    text: TextInput,
    *,
    against: LmInput | Iterable[LmInput] | None = None,
    languages: str | Iterable[str] | None = None,
    tagger: StrPath | None = None,
) -> PerplexityReport:
    """Measure perplexity: overall, at the switches, and within each language.

    The models in `against` are measured too, and all are scored on the tokens that all know.
    """
    source = text_source("text", text)
    baselines = [_lm_source("against", baseline) for baseline in as_list(against)]
    models = [_load(lm) for lm in (_lm_source("model", model), *baselines)]
    codes, vocabularies = language_codes(languages), [lm.vocabulary for lm in models]
    if not any(vocabulary.scheme.languages for vocabulary in vocabularies):
        codes = codes or likely_languages([source])  # other tools' models name none
    tokens = read_text([source], union(vocabularies, codes), load_tagger(tagger))
    first, *others = perplexities(models, tokens)
    names = (str(lm) if isinstance(lm, Path) else str(n) for n, lm in enumerate(baselines, 1))
    compared = [
        Baseline(name, other, first.perplexity / other.perplexity, _ratio_interval(first, other))
        for name, other in zip(names, others, strict=True)
    ]
    return PerplexityReport(**vars(first), against=compared)


@command_scope()
def mix(
    models: Iterable[LmInput],
    *,
    dev: TextInput | None = None,
    weights: str | Iterable[float] | None = None,
    output: StrPath | None = None,
    languages: str | Iterable[str] | None = None,
    tagger: StrPath | None = None,
    overwrite: bool = False,
) -> InterpolatedLm:
    """Interpolate models linearly, with fixed `weights` or with weights fitted on `dev`."""
    sources = [_lm_source("models", model) for model in as_list(models)]
    if len(sources) < 2 or (dev is None) == (weights is None):
        raise UsageError("give two models or more, and either --dev or --weights")
    dev_source = None if dev is None else text_source("dev", dev)
    fixed = None if weights is None else _positive_weights(weights, len(sources))
    path = checked_output(output, [*sources, dev_source], overwrite=overwrite)
    components = [_load(source) for source in sources]
    vocabulary = union([model.vocabulary for model in components], language_codes(languages))
    mixture, dev_perplexity = Mixture(components, fixed, vocabulary), None
    if dev_source:
        tokens = read_text([dev_source], vocabulary, load_tagger(tagger))
        mixture = mixture.fitted(tokens)
        [result] = perplexities([mixture], tokens)
        if result.oov == result.tokens:
            raise FileError(f"{dev_source}: no model knows any of its words")
        dev_perplexity = result.perplexity
    if path:
        store.save(mixture, path)
    return InterpolatedLm(mixture, mixture.weights.tolist(), dev_perplexity)


@takes_settings(GenerationSettings)
@command_scope()
def generate(
    source: LmInput | TextInput,
    *,
    dictionary: StrPath | Iterable[StrPath] | None = None,
    like: TextInput | None = None,
    languages: str | Iterable[str] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> GeneratedText:
    """Generate code-switched text, by sampling a model or by translating parts of a text.

    With a bilingual `dictionary`, `source` is monolingual text, and the segments that are switched
    in the real text `like` replace their translations. An `output` named `.tsv` is a manifest.
    """
    chosen = validated(GenerationSettings, settings)
    dictionaries = [as_path("dictionary", path) for path in as_list(dictionary)]
    examples = None if like is None else text_source("like", like)
    source_file = Path(source) if isinstance(source, str | PathLike) else None
    path = checked_output(output, [source_file, examples, *dictionaries], overwrite=overwrite)
    if bool(dictionaries) != bool(examples):
        raise UsageError("translating needs both --dictionary and --like")
    given = settings.keys() | ({"languages"} if languages else set())
    for name in ["count", "mixed"] if examples else ["strategy", "languages"]:
        if name in given:
            raise UsageError(f"--{name} is only for {'sampling' if examples else 'translating'}")

    if examples:
        monolingual = text_source("source", source)
        result = _translated(monolingual, examples, dictionaries, languages, chosen)
    else:
        model = _load(_lm_source("source", source))
        report = partial(on_progress, "Sampling")
        text = sample(model, chosen.count, chosen.seed, only_mixed=chosen.mixed, on_progress=report)
        result = GeneratedText(list(as_utterances(text)))
    if path and path.suffix.lower() == ".tsv":
        write_manifest(path, result.utterances)
    elif path:
        _write_lines(path, result.lines)
    return result


@command_scope()
def normalize(
    text: TextInput,
    *,
    languages: str | Iterable[str] | None = None,
    output: StrPath | Callable[[Iterable[str]], None] | None = None,
    overwrite: bool = False,
) -> NormalizedText:
    """Write numbers, money, times and dates out in the language around them.

    The lines are in the result, unless they are streamed to `output`, which is a file or a function
    that consumes them. A manifest stays a manifest, with its tags in step.
    """
    from plait.corpus.spoken import Normaliser

    source = text_source("text", text)
    path = None if callable(output) else checked_output(output, [source], overwrite=overwrite)
    if isinstance(source, Path):
        is_manifest, rest = open_texts(source, keep_empty=True)
    else:
        is_manifest, rest = False, utterances_of(source)
    head = list(islice(rest, _LANGUAGE_SAMPLE))
    normalizer = Normaliser(language_codes(languages) or usual_languages(head))
    utterances = map(normalizer, checked(chain(head, rest), source))
    lines: Iterable[str] = (utterance.text for utterance in utterances)
    if is_manifest:
        manifest = render_manifest(list(utterances), path.parent if path else Path())
        lines = manifest.removesuffix("\n").split("\n")
    if callable(output):
        output(lines)
    elif path:
        _write_lines(path, lines)
    kept = list(lines) if output is None else []
    return NormalizedText(kept, normalizer.spelled, dict(normalizer.left.most_common()))


@command_scope()
def export(
    model: LmInput, output: StrPath, *, prune: float = 0.0, overwrite: bool = False
) -> ExportedLm:
    """Write a model as ARPA, as an OpenFst grammar or in plait's format, by the output's name.

    `prune` drops the n-grams that lower perplexity by less than that share.
    """
    source, path = _lm_source("model", model), as_path("output", output)
    threshold = validated(LmTrainingSettings, {"prune": prune}).prune
    is_fst = path.suffix.lower() in (".fst", ".txt")
    if not (is_fst or store.is_arpa(path) or path.suffix.lower() == ".lm"):
        raise UsageError(f"{path}: name it .arpa, .arpa.gz, .fst, .fst.txt or .lm")
    files = [path, symbols_path(path)] if is_fst else [path]
    check_outputs(files, [source] if isinstance(source, Path) else [], overwrite=overwrite)
    lm, is_merged = _load(source), False
    if isinstance(lm, Mixture) and (is_fst or threshold or store.is_arpa(path)):
        lm, is_merged = lm.merged(), True
    if threshold:
        if not isinstance(lm, NgramModel):
            raise UsageError("only an n-gram model can be pruned here; train others with --prune")
        lm = pruned(lm, threshold)
    if is_fst:
        write_fst(to_fst(lm), path)
    else:
        store.save(lm, path)
    return ExportedLm(lm, files, is_merged)


@takes_settings(Options, without=["model", *NOT_FOR_TUNING])
def tune(
    manifest: StrPath,
    lm: StrPath,
    *,
    model: "Model" = DEFAULT_MODEL,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> "TunedWeight":
    """Find the `lm_weight` that gives the fewest errors on a manifest of development speech."""
    from plait.evaluation.tuning import tune_weight
    from plait.pipeline.transcriber import Transcriber

    refuse_settings(settings, NOT_FOR_TUNING)
    path = as_path("manifest", manifest)
    references = sorted(read_manifest(path, with_audio=True), key=lambda row: str(row.path))
    transcriber = Transcriber(model, lm=lm, on_progress=on_progress, **settings)
    return tune_weight(references, transcriber.quiet(), partial(on_progress, path.name))


def _lm_source(name: str, model: object) -> _LmSource:
    if isinstance(model, LmResult):
        return model.model
    if not isinstance(model, LanguageModel | str | PathLike):
        raise SettingError(f"{name}: should be a language model or its path, not {model!r:.80}")
    return model if isinstance(model, LanguageModel) else Path(model)


def _load(source: _LmSource) -> LanguageModel[Any]:
    return store.load(source) if isinstance(source, Path) else source


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(encoded(f"{line}\n") for line in lines)


def _ratio_interval(first: Perplexity, other: Perplexity) -> list[float] | None:
    """A paired bootstrap of the first's perplexity over the other's."""
    gaps = other.sums - first.sums
    if not np.isfinite(gaps).all():
        return None
    steps = bootstrap.interval(np.rint(gaps / _BOOTSTRAP_STEP).astype(np.intp), first.counts)
    return [math.exp(edge * _BOOTSTRAP_STEP) for edge in steps] if steps else None


def _positive_weights(given: str | Iterable[float], count: int) -> list[float]:
    try:
        weights = list(map(float, given.split(",") if isinstance(given, str) else given))
    except (ValueError, TypeError):
        weights = []
    if len(weights) != count or not all(0 < weight < math.inf for weight in weights):
        raise UsageError(f"--weights needs {count} positive numbers, with commas between")
    return weights


def _translated(
    source: TextSource,
    like: TextSource,
    dictionaries: list[Path],
    languages: str | Iterable[str] | None,
    settings: GenerationSettings,
) -> GeneratedText:
    strategies = settings.strategies()
    if len(codes := language_codes(languages) or likely_languages([like])) < 2:
        raise UsageError("name both languages, as in --languages es,en")
    sentences, examples = (list(checked(utterances_of(text), text)) for text in (source, like))
    dictionary = read_dictionary(dictionaries)
    mixed = translate_segments(sentences, examples, dictionary, codes, strategies, settings.seed)
    if not mixed:
        raise FileError(
            f"{source}: by the dictionary, nothing in it translates a segment that {like} switches"
        )
    return GeneratedText(mixed, len(sentences))
