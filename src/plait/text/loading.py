"""Open a trained tagger. The libraries that it needs are imported only when there is one."""

from os import PathLike
from pathlib import Path

from plait.errors import SettingError
from plait.text.tagger import Tagger


def load_tagger(tagger: str | PathLike[str] | Tagger | None) -> Tagger | None:
    """Load a file from `plait tag --train`. A loaded tagger is returned as it is."""
    if not tagger:
        return None
    if isinstance(tagger, str | PathLike):
        from plait.text.crf import TrainedTagger

        return TrainedTagger.load(Path(tagger))
    if not hasattr(tagger, "potentials"):
        raise SettingError(f"tagger: should be a path or a tagger, not {tagger!r:.80}")
    return tagger
