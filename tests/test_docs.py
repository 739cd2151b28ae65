"""The examples in the docs, with whisper-tiny for every model and small files of the same names."""

import gzip
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import typer
from builders import EXAMPLE, RATE, ROOT, pcm_of, samples_of, segment, transcript, write_wav
from praatio import textgrid
from servers import serving

import plait
from plait.cli.app import application
from plait.corpus.manifest import read_manifest, write_manifest
from plait.engines.whisper.names import SHORT_NAMES

PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
TUTORIAL = "tutorial.md"  # its commands build on each other, so it has a test of its own
# These run until they are stopped, or need a cluster or a model that has really learned.
# They are parsed here, and run by other tests.
ONLY_PARSED = re.compile(
    r"^serve\b|--ray|^live (-l|--languages)|--unlabelled|^evaluate.*--speakers"
)
NEEDS_SPEECH = re.compile(r"^train\b|kichwa|splice")
# Added to a command that has the key, to make it quick.
SMALLER = {
    "train": ["--epochs=1"],
    "hybrid": ["--last-stage=mono"],
    "splice": ["--count=2", "--min-confidence=0", "--min-tokens=2"],
    "--mixed": ["--count=20"],
}
MADE_ELSEWHERE = {
    "hybrid.md": ["lm train train.tsv -l qu,es --kind dual -o dual.lm"],
    "lexicons.md": [
        "lexicon build train.tsv -l qu,es -o lexicon.tsv",
        "train train.tsv --dev dev.tsv -l qu,es --engine hybrid -o kichwa",
    ],
}
MIXED = ["我想 book 一个 meeting", "我们有 3 个 meeting", "你想 book 吗", "这个 meeting 很好"]


def commands(page):
    for block in re.findall(r"(?s)```sh\n(.*?)```", page):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.partition(" < ")[0], comments=True)
            if "plait" in words:
                yield words[words.index("plait") + 1 :]


def parse(words):
    command = typer.main.get_command(application(words[0]))
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command.make_context("plait", words)


def run(cli, words):
    expanded = [own for w in words for own in (sorted(Path().glob(w)) if w[0] == "*" else [w])]
    keys = words if words[0] == "train" else [word for word in words if word != "train"]
    result = cli(*expanded, *(option for key in keys for option in SMALLER.get(key, ())))
    assert result.status == 0, (words, result.err)


def pages_with(pattern):
    return [
        name
        for name, text in PAGES.items()
        if name != TUTORIAL and any(re.search(pattern, " ".join(words)) for words in commands(text))
    ]


@pytest.fixture(autouse=True)
def only_tiny(monkeypatch):
    for name in ("turbo", "small", "base"):
        monkeypatch.setitem(SHORT_NAMES, name, "openai/whisper-tiny")


@pytest.fixture
def files(cli):
    speech = samples_of(EXAMPLE)[: 3 * RATE]
    for name in ("talk.mp3", "lecture.mp4", "other.m4a", "talk.m4a", "archive/2019/a.wav"):
        write_wav(Path(name), speech)
    for number in range(6):
        write_wav(Path(f"data/train/speaker{number}/clip.wav"), speech[number:])
        Path(f"data/train/speaker{number}/clip.txt").write_text("good morning everyone")
    write_wav(Path("noises/hum.wav"), np.sin(np.arange(RATE) / 9))
    shutil.copytree(EXAMPLE.parent, "examples")
    text = "\n".join(MIXED * 3)
    table = f"id\tpath\ttext\ttags\n1\ttalk.mp3\t{MIXED[0]}\tzh en zh en\n"
    texts = dict.fromkeys(["train.txt", "dev.txt", "test.txt", "mixed.txt", "news.txt"], text)
    names = ["dev", "test", "reference", "hypothesis", "new", "old", "train"]
    texts |= dict.fromkeys((f"{name}.tsv" for name in names), table)
    texts |= {"talk.txt": "Good morning everyone", "text.txt": "vamos a la meeting"}
    texts |= {"chinese.txt": "我们有一个会议\n" * 9, "places.txt": "Ang Mo Kio"}
    for name, content in texts.items():
        Path(name).write_text(content, encoding="utf-8")
    Path("cedict.txt.gz").write_bytes(gzip.compress("會議 会议 [hui4 yi4] /meeting/\n".encode()))
    plait.save(transcript(segment("Good morning."), audio=Path("talk.mp3")), "talk.json")
    for name in ("reference.rttm", "hypothesis.rttm"):
        Path(name).write_text("SPEAKER talk 1 0 2 <NA> <NA> Ana <NA> <NA>\n")
    Path("interviews.tsv").write_text(
        "path,start,end,speaker,text\ntalk.mp3,0,2,Ana,Good morning\n"
    )
    Path("hypotheses").mkdir()
    plait.save(plait.load("talk.json"), "hypotheses/talk.json")


def annotate_fieldwork():
    for number in range(6):
        audio = write_wav(Path(f"fieldwork/{number}.wav"), samples_of("talk.mp3"))
        tier = textgrid.IntervalTier(f"text@{number}", [(0.2, 2, "alli puncha")], 0, 3)
        grid = textgrid.Textgrid()
        grid.addTier(tier)
        grid.save(str(audio.with_suffix(".TextGrid")), "long_textgrid", includeBlankSpaces=True)


@pytest.mark.parametrize("page", pages_with("."))
@pytest.mark.model
def test_commands(cli, files, google, page, request):
    if page == "corpora.md":  # it makes the manifests that other pages are given
        Path("train.tsv").unlink()
        annotate_fieldwork()
    for words in commands(PAGES[page]):
        if ONLY_PARSED.search(" ".join(words)) or NEEDS_SPEECH.search(" ".join(words)):
            assert parse(words).params
        elif words[0] == "live":
            command = [sys.executable, "-m", "plait", *words, "--model=tiny"]
            subprocess.run(command, input=pcm_of(samples_of("talk.mp3")), check=True)
        else:
            if "--speakers" in words:
                request.getfixturevalue("speaker_models")
            run(cli, words)


@pytest.mark.parametrize("page", pages_with(NEEDS_SPEECH))
def test_commands_that_need_speech(cli, data, kichwa, with_kaldi, page):
    pytest.importorskip("torch")
    clips = [replace(own, languages=()) for own in read_manifest(kichwa / "untagged.tsv")]
    manifests = {"train": clips[:9], "dev": clips[9:], "test": clips[9:]}
    manifests |= {"january": clips[:5], "february": clips[5:], "corrected": clips[:2]}
    for names, source in ((("spanish", "hindi"), "es-read"), (("english", "marathi"), "en-read")):
        manifests |= dict.fromkeys(names, read_manifest(data / source / "test.tsv")[:8])
    for name, rows in manifests.items():
        write_manifest(Path(f"{name}.tsv"), rows)
    shutil.copy(clips[0].path, "radio.mp3")
    Path("places.txt").write_text("Otavalo")
    for line in MADE_ELSEWHERE.get(page, ()):
        run(cli, line.split())
    for words in commands(PAGES[page]):
        if NEEDS_SPEECH.search(line := " ".join(words)) and not ONLY_PARSED.search(line):
            run(cli, words)


@pytest.mark.model
def test_tutorial(cli, data):
    pytest.importorskip("torch")
    clips = read_manifest(data / "ne-en/train.tsv")[:9]
    for folder, some in (("recordings", clips[:7]), ("new-recordings", clips[7:])):
        for name, clip in zip(["first", *range(6)], some, strict=False):
            write_wav(Path(f"{folder}/{name}.wav"), samples_of(clip.path))
    for words in commands(PAGES[TUTORIAL]):
        if words[:2] == ["corpus", "import"]:
            type_in(words[2], clips[:7] if words[2] == "drafts" else clips[7:])
        run(cli, words)
    assert json.loads(Path("v2/report.json").read_text("utf-8"))["base"]
    assert len(read_manifest(Path("after.tsv"))) == len(read_manifest(Path("corpus/test.tsv"))) > 0


def type_in(folder, clips):
    """Correct each draft as a user would, by putting the true text in its one segment."""
    for name, clip in zip(["first", *range(6)], clips, strict=False):
        path = Path(folder, f"{name}.json")
        draft = json.loads(path.read_text("utf-8"))
        draft["segments"] = [{"start": 0, "end": draft["duration"], "text": clip.text}]
        path.write_text(json.dumps(draft | {"text": clip.text}), "utf-8")


def test_python(cli, files, tiny, capsys):
    run(cli, ["lm", "train", "train.txt", "-o", "both.lm"])
    examples = re.findall(r"(?s)```python\n(.*?)```", "".join(PAGES.values()))
    with serving(tiny) as url:
        for example in examples:
            here = example.replace("http://127.0.0.1:8000", url)
            exec(here.replace('"talk.mp3"', repr(str(EXAMPLE))), {})
            assert capsys.readouterr().out
    assert examples


def test_the_reference_is_what_the_docstrings_give():
    written = runpy.run_path(str(ROOT / "docs/reference.py"))["page"]()
    assert PAGES["reference.md"] == written, "run `python docs/reference.py`"


def test_links_lead_somewhere():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("recipes/*.md")]:
        for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
