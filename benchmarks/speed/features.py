"""What is timed: each feature at its sizes, through each interface, and its peers."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import inputs
import weights

from plait.formats import Format
from plait.types.threads import thread_count

OUTPUT = Path("output")  # emptied before each run
CALLS = str(Path(__file__).resolve().with_name("calls.py"))
THREADS = thread_count(0)


@dataclass(frozen=True)
class Job:
    """The commands that do one piece of work."""

    interfaces: dict[str, list]
    peers: dict[str, list] = field(default_factory=dict)
    reference: str = ""  # what a transcript should say


@dataclass(frozen=True)
class Feature:
    unit: str
    sizes: tuple[int, ...]  # the last is ten times the one before
    job: Callable[[int], Job]


def call(name, *arguments, **options):
    return [sys.executable, CALLS, name, json.dumps([arguments, options], default=str)]


def command(name, *arguments, **options):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    return [sys.executable, "-m", "plait", *name.split(), *arguments, *flags]


def both(name, *arguments, function="", **options):
    """A command and its function, whose keywords are the command's options."""
    function = function or name.replace(" ", ".")
    return {
        "Command": command(name, *arguments, **options),
        "Python": call("plait_function", function, *arguments, **options),
    }


def transcription(paths, reference, model, languages):
    options = {"model": model, "languages": languages}
    interfaces = {
        "Command": command("transcribe", *paths, **options, output_dir=OUTPUT, format="txt"),
        "Python": call("plait_transcribe", paths, **options),
        "Server": call("plait_server", paths, **options),
    }
    told = languages.split(",")[0], THREADS
    peers = {
        "faster-whisper": call("faster_whisper", paths, weights.for_faster_whisper(model), *told),
        "whisper.cpp": call("whisper_cpp", paths, weights.for_whisper_cpp(model), *told),
    }
    return Job(interfaces, peers, reference)


def clips(model, count):
    paths, texts = inputs.clips(count)
    return transcription(paths, " ".join(texts), model, "zh,en")


def recording(model, spoken, declared, seconds):
    path, text = inputs.recording(spoken, seconds)
    return transcription([path], text, model, declared)


def evaluation(model, count):
    return Job(both("evaluate", inputs.corpus("qu", count), model=model))


def speakers(seconds):
    source = inputs.recording_transcript("en", seconds)
    models = weights.sherpa_segmentation(), weights.sherpa_embedding()
    return Job(
        both("convert", source, speakers="auto", output=OUTPUT / "speakers.rttm"),
        {"sherpa-onnx": call("sherpa_onnx", inputs.recording("en", seconds)[0], *models, THREADS)},
    )


def alignment(seconds):
    files = inputs.recording("en", seconds)[0], inputs.recording_text("en", seconds)
    return Job(
        {
            "Command": command("align", *files, languages="en"),
            "Python": call("plait_align", *files),
        },
        {"PocketSphinx": call("pocketsphinx", *files)},
    )


def tagging(count):
    path = inputs.lines(count)
    return Job(
        {
            "Command": command("tag", path, languages="es,en"),
            "Python": call("plait_tag", path, "es,en"),
        },
        {"Lingua": call("lingua", path)},
    )


def scoring(count, join=2):
    folder = inputs.pairs(count, join)
    reference, hypothesis = folder / "reference.trn", folder / "hypothesis.trn"
    peers = {"jiwer": call("jiwer", reference, hypothesis)}
    if count > 1:  # sclite's table for one long pair takes minutes and gigabytes
        files = ["-r", reference, "trn", "-h", hypothesis, "trn", "-e", "utf-8"]
        peers["sclite"] = ["sctk", "sclite", *files, "-i", "spu_id", "-o", "sum", "stdout"]
    tables = folder / "reference.tsv", folder / "hypothesis.tsv"
    return Job(both("score", *tables, languages="es,en"), peers)


def lm_training(tokens):
    output = OUTPUT / "model.arpa"
    text, marked = inputs.generated_text(tokens, 0), inputs.with_sentence_marks(tokens)
    settings = ["-n=4", "-lm=ImprovedKneserNey", "-ps=no"]
    return Job(
        both("lm train", text, languages="zh,en", order=4, output=output),
        {"IRSTLM": ["irstlm", "tlm", f"-tr={marked}", *settings, f"-oarpa={output}"]},
    )


def lm_queries(tokens):
    files = inputs.language_model(1_000_000), inputs.generated_text(tokens, 1)
    return Job(both("lm perplexity", *files, languages="zh,en"), {"KenLM": call("kenlm", *files)})


def conversion(kind, words):
    source, output = inputs.transcript(words), OUTPUT / f"transcript{kind.extension}"
    peers = {"pysubs2": call("pysubs2", source, output)} if kind in ("srt", "vtt") else {}
    return Job(both("convert", source, output=output), peers)


def corpus_import(count):
    folder = inputs.kaldi_folder(count)
    return Job(
        both("corpus import", folder, function="corpus.import_corpus", output=OUTPUT / "all.tsv"),
        {"Lhotse": ["lhotse", "kaldi", "import", folder, "16000", OUTPUT]},
    )


def on_corpus(name, **options):
    return lambda count: Job(both(f"corpus {name}", inputs.corpus("en", count), **options))


def stretch_statistics(seconds):
    return Job(both("corpus stats", inputs.stretches("en", seconds)))


def splicing(count):
    sources = inputs.corpus("zh", 200), inputs.corpus("en", 200)
    return Job(both("corpus splice", *sources, count=count, output=OUTPUT / "spliced"))


def lexicon(tokens):
    text = inputs.generated_text(tokens, 0)
    return Job(both("lexicon build", text, languages="zh,en", output=OUTPUT / "lexicon.tsv"))


def features(model, trained):
    """`trained` has the folders of models from `plait train` on `qu-es`."""
    rows, few_rows = ("rows", (10, 1000, 10_000)), ("rows", (10, 100))
    words = "words", (30, 3000, 30_000)
    return {
        "transcribe clips": Feature("clips", (1, 10), partial(clips, model)),
        "transcribe English": Feature("s", (30, 300), partial(recording, model, "en", "en,es")),
        "transcribe mixed": Feature("s", (30, 300), partial(recording, model, "zh,en", "zh,en")),
        **{
            f"evaluate {folder.name}": Feature("clips", (50, 500), partial(evaluation, folder))
            for folder in trained
        },
        "speakers": Feature("s", (30, 300), speakers),
        "align": Feature("s", (30, 300), alignment),
        "tag": Feature("lines", (10, 5000, 50_000), tagging),
        "score": Feature("pairs", (10, 10_000, 100_000), scoring),
        "score one pair": Feature("lines", (540, 5400), partial(scoring, 1)),
        "lm train": Feature("tokens", (10_000, 1_000_000, 10_000_000), lm_training),
        "lm perplexity": Feature("tokens", (1000, 100_000, 1_000_000), lm_queries),
        "lexicon build": Feature("tokens", (1000, 10_000, 100_000), lexicon),
        **{f"convert {kind}": Feature(*words, partial(conversion, kind)) for kind in Format},
        "corpus import": Feature(*rows, corpus_import),
        "corpus export": Feature(*rows, on_corpus("export", format="lhotse", output=OUTPUT / "a")),
        "corpus split": Feature("rows", (1000, 10_000), on_corpus("split", output=OUTPUT / "a")),
        "corpus stats": Feature(*rows, on_corpus("stats")),
        "corpus stats, stretches": Feature("s", (360, 3600), stretch_statistics),
        "corpus augment": Feature(*few_rows, on_corpus("augment", speed=1.1, output=OUTPUT / "a")),
        "corpus splice": Feature("rows", (2, 20), splicing),
    }
