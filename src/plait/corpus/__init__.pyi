from .api import augment, export, import_corpus, review, splice, split, stats, write_manifest
from .manifest import Utterance, read_manifest
from .results import ExportResult, ImportResult, SpliceResult, SplitResult, WrittenManifest
from .selection import Clip, ReviewResult
from .statistics import Statistics

__all__ = [
    "Clip",
    "ExportResult",
    "ImportResult",
    "ReviewResult",
    "SpliceResult",
    "SplitResult",
    "Statistics",
    "Utterance",
    "WrittenManifest",
    "augment",
    "export",
    "import_corpus",
    "read_manifest",
    "review",
    "splice",
    "split",
    "stats",
    "write_manifest",
]
