"""The model card: a trained folder's README.md, in the form that Hugging Face reads."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from huggingface_hub import ModelCardData
from pydantic import BaseModel, TypeAdapter

from plait.engines.whisper.names import SHORT_NAMES
from plait.files import write_text
from plait.models.cache import MANIFEST
from plait.models.cards import read_json
from plait.scoring.counts import Counts
from plait.scoring.summary import label, percent
from plait.text.languages import language_name
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus, minutes
from plait.training.hybrid.report import HybridReport
from plait.training.report import TrainingReport

MODEL_CARD = "README.md"

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@:]")

_TEMPLATE = """\
---
{metadata}
---

# Speech recognizer for {languages}

It was trained with plait, on speech that may mix these languages, and gives each word its language.

{facts}

## Use

`FOLDER` is this folder. Every command of plait's that takes `--model` takes it.

```sh
plait transcribe talk.mp3 --model FOLDER
```

```py
import plait

print(plait.transcribe("talk.mp3", model="FOLDER").text)
```

## Training data

{data}

Model-labelled speech has transcripts that a model wrote.

## Development scores

These are mixed error rates (MER) on {utterances} development utterances. The run was tuned on that
speech, so expect more errors on other speech. `report.json` has the details.

{scores}

## Before you share it

This folder holds words of the training text, and they can be read or drawn out of it. Its
`report.json` may name clips. Share it only with those who may see the transcripts.
"""


class _BaseModel(BaseModel):
    name: str
    revision: str | None = None

    @property
    def repository(self) -> str | None:
        """Its name on Hugging Face, unless it is a folder."""
        if self.name in SHORT_NAMES:
            return SHORT_NAMES[self.name]
        is_published = _REPOSITORY.fullmatch(self.name) and not Path(self.name).exists()
        return self.name if is_published else None

    @property
    def public_name(self) -> str:
        return self.repository or PureWindowsPath(self.name).name  # which knows both separators


class _Origin(BaseModel):
    """What a model's manifest says of where the model comes from."""

    engine: str
    base: str | None = None
    base_model: _BaseModel | None = None


class _Scores(BaseModel):
    utterances: int
    stock: str = ""  # the model before
    before: dict[str, Counts] | None = None
    after: dict[str, Counts]

    @classmethod
    def of(cls, report: TrainingReport) -> "_Scores":
        if isinstance(report, HybridReport):  # it starts from nothing, so it has no before
            return cls(utterances=report.utterances, after=report.final.languages)
        return cls.model_validate(report.to_dict()["comparison"])


def write_model_card(folder: Path, report: TrainingReport, corpus: TrainingCorpus) -> None:
    """Describe the model in a folder that has its manifest. No path or transcript goes in."""
    origin, scores = read_json(folder / MANIFEST, TypeAdapter(_Origin)), _Scores.of(report)
    base = origin.base_model or (_BaseModel(name=origin.base) if origin.base else None)
    metadata = ModelCardData(
        language=list(corpus.languages),
        base_model=base.repository if base else None,
        library_name="plait",
        pipeline_tag="automatic-speech-recognition",
        tags=["code-switching", origin.engine],
    )
    facts = {
        "Languages": ", ".join(f"{language_name(code)} ({code})" for code in corpus.languages),
        "Engine": origin.engine,
        "Base model": base.public_name if base else "none",
        "Revision of the base model": base.revision if base else None,
    }
    card = _TEMPLATE.format(
        metadata=metadata.to_yaml(),
        languages=_escaped(" and ".join(map(language_name, corpus.languages))),
        facts="\n".join(f"- {name}: {_escaped(fact)}" for name, fact in facts.items() if fact),
        data=_data_table(corpus),
        utterances=scores.utterances,
        scores=_score_table(scores),
    )
    write_text(folder / MODEL_CARD, card)


def _data_table(corpus: TrainingCorpus) -> str:
    def sizes(clips: Sequence[Clip]) -> tuple[object, ...]:
        speakers = {clip.utterance.speaker_key for clip in clips} - {None}
        labelled = [clip for clip in clips if clip.is_model_labelled]
        return (
            len(clips),
            f"{minutes(clips):.1f}",
            len(speakers) or "unknown",
            len(labelled),
            f"{minutes(labelled):.1f}",
        )

    pooled = [clip for clips, _ in corpus.pools for clip in clips]
    parts = {"Training": corpus.main, "Pooled with it": pooled, "Development": corpus.dev}
    return _table(
        ["Speech", "Clips", "Minutes", "Speakers", "Model-labelled clips", "Their minutes"],
        ([name, *sizes(clips)] for name, clips in parts.items() if clips),
    )


def _score_table(scores: _Scores) -> str:
    stock = f" ({_BaseModel(name=scores.stock).public_name})" if scores.stock else ""
    sides = {f"Before{stock}": scores.before} if scores.before else {}
    sides["After"] = scores.after
    rows = {
        label(code): [side.get(code, Counts()) for side in sides.values()]
        for code, counts in scores.after.items()
        if counts.tokens
    }
    rows["All"] = [sum(side.values(), Counts()) for side in sides.values()]
    return _table(
        ["Language", "Tokens", *sides],
        ([name, row[-1].tokens, *(percent(c.mer) for c in row)] for name, row in rows.items()),
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(_escaped(str(cell)) for cell in line)} |" for line in lines)


def _escaped(text: str) -> str:
    """Keep text on one line, and from being read as Markdown, HTML or a link."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
