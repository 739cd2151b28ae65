"""The rounds of self-training. Each is an ordinary run of an engine, inside the workspace."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_type_hints

from pydantic import TypeAdapter

from plait.corpus.manifest import write_manifest
from plait.files import replacing_folder
from plait.models.cards import read_json
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.engines import EngineRun
from plait.training.network_settings import NetworkSettings
from plait.training.report import TrainingReport
from plait.training.settings import TrainingSettings
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance


class Round:
    def __init__(self, number: int, workspace: Workspace, run: EngineRun) -> None:
        self.name, self.folder = f"Round {number}", workspace.folder / f"round-{number}"
        self._workspace, self._run = Workspace(self.folder, "").folder, run

    @property
    def has_begun(self) -> bool:
        return self.folder.exists() or self._workspace.exists()

    @property
    def report(self) -> TrainingReport | None:
        """The report, of the class that the engine returns, once the round is finished."""
        path = self.folder / "report.json"
        if self._workspace.exists() or not path.exists():
            return None
        kind: TypeAdapter[TrainingReport] = TypeAdapter(get_type_hints(self._run)["return"])
        return read_json(path, kind)

    def train(self, settings: TrainingSettings, seconds: float, on_progress: OnProgress) -> None:
        """Train, or resume, within that many seconds for all attempts together."""
        minutes = seconds / 60 if settings.max_minutes else None
        self._run(
            replace(settings, output=self.folder, max_minutes=minutes),
            lambda stage, fraction: on_progress(f"{self.name}: {stage}", fraction),
            time.monotonic(),
        )

    def publish(self, report: TrainingReport, output: Path) -> None:
        with replacing_folder(output.resolve()) as folder:
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
            report.save(folder)


def on_fixed_split(
    settings: TrainingSettings, corpus: TrainingCorpus, workspace: Workspace
) -> TrainingSettings:
    """Return settings for a round, whose manifests hold the corpus as it was cut and divided."""

    def saved(name: str, clips: Sequence[Clip]) -> Path:
        return _saved(workspace.folder / f"{name}.tsv", [clip.utterance for clip in clips])

    pools = (
        f"{saved(f'pool-{number}', clips)}:{weight}"
        for number, (clips, weight) in enumerate(corpus.pools, 1)
        if clips
    )
    return replace(
        settings,
        manifest=(saved("labelled", corpus.main),),
        pool=tuple(pools),
        dev=saved("dev", corpus.dev),
        unlabelled=(),
        teacher=None,
    )


def with_labels(
    settings: TrainingSettings, rows: Sequence[Utterance], workspace: Workspace
) -> TrainingSettings:
    """Pool the pseudo-labels, so that the round ends on the true transcripts alone."""
    if not rows:
        return settings
    path = _saved(workspace.folder / "model-labelled.tsv", rows)
    return replace(settings, pool=(*settings.pool, f"{path}:1"))


def starting_from(settings: TrainingSettings, model: Path) -> TrainingSettings:
    """A network goes on from an earlier round's. A hybrid model starts afresh."""
    if isinstance(settings, NetworkSettings):
        return replace(settings, base=str(model), freeze=None)  # the same layers stay frozen
    return settings


def _saved(path: Path, rows: Sequence[Utterance]) -> Path:
    if not path.exists():  # a round would not resume from a manifest that is written again
        write_manifest(path, rows)
    return path
