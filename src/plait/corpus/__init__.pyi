from .api import augment, export, import_corpus, splice, split, stats, write_manifest
from .manifest import Utterance, read_manifest
from .results import ExportResult, ImportResult, SpliceResult, SplitResult, WrittenManifest
from .statistics import Statistics

__all__ = [
    "ExportResult",
    "ImportResult",
    "SpliceResult",
    "SplitResult",
    "Statistics",
    "Utterance",
    "WrittenManifest",
    "augment",
    "export",
    "import_corpus",
    "read_manifest",
    "splice",
    "split",
    "stats",
    "write_manifest",
]
