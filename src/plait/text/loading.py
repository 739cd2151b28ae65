"""Open a trained tagger. The libraries that it needs are imported only when there is one."""

from os import PathLike
from pathlib import Path

from plait.text.tagger import Tagger


def load_tagger(path: str | PathLike[str] | None) -> Tagger | None:
    if not path:
        return None
    from plait.text.crf import TrainedTagger

    return TrainedTagger.load(Path(path))
