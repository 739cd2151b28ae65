"""One hybrid run, from the manifests to the model folder."""

import os

from plait.corpus.manifest import read_manifest
from plait.engines.hybrid.kaldi import require_kaldi
from plait.errors import FileError
from plait.files import replacing_folder
from plait.training.corpus import prepare
from plait.training.ctc.data import has_frame_per_character
from plait.training.hybrid.finishing import copy_model
from plait.training.hybrid.recipe import HybridRecipe
from plait.training.hybrid.report import HybridReport
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.settings import HybridSettings
from plait.training.model_card import write_model_card
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress


def train(settings: HybridSettings, on_progress: OnProgress, started: float) -> HybridReport:
    """Train within a budget that counts from `started`, on the monotonic clock."""
    require_kaldi()
    tables = [read_manifest(path) for path in settings.manifests]
    workspace = Workspace(settings.output, "steps.json")
    with workspace.claimed(settings, tables):
        # By CTC's limit on text, so that both engines are trained and compared on the same clips.
        corpus = prepare(settings, tables, workspace, has_frame_per_character, on_progress)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        runner = StageRunner(
            workspace, corpus, on_progress, settings.threads or cores or 1, started
        )
        try:
            recipe = HybridRecipe(runner, settings)
            finished, report = recipe.run()
        except OSError as error:
            raise FileError(f"{workspace.folder}: cannot write: {error.strerror}") from error
        with replacing_folder(settings.output.resolve()) as folder:
            copy_model(finished, folder)
            report.save(folder)
            write_model_card(folder, report, recipe.trained_on)
        if not settings.keep_stages:
            workspace.checkpoint.unlink()
    return report
