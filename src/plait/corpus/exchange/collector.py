"""Gather the utterances of an import, and a list of what is left out."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from pydantic import ValidationError

from plait.corpus.cutting import NOT_ALIGNED, Cut
from plait.corpus.manifest import report_problems
from plait.corpus.settings import ImportSettings
from plait.corpus.utterance import PARTIAL, ClipIds, is_model_labelled
from plait.errors import FileError, LanguageError
from plait.files import is_stream, partial_path, read_text
from plait.text.languages import language_codes
from plait.types.utterance import Utterance

NO_TRANSCRIPT = "with no transcript"


class Collector:
    """`problems` are inputs that failed. `skipped` holds what is no use for a corpus by design."""

    def __init__(self, settings: ImportSettings) -> None:
        self.settings = settings
        self.utterances: list[Utterance] = []
        self.problems: list[str] = []
        self.skipped: dict[str, list[str]] = defaultdict(list)  # places, by the reason
        self.clip_id = ClipIds()
        self._places: dict[str, str] = {}
        self._cuttable: set[str] = set()
        self._names: set[str] = set()
        self._place = ""
        self._last_read: tuple[Path, str] | None = None

    def text(self, path: Path) -> str:
        """A file's text. The last is kept, so a pipe can be read after its layout is detected."""
        if not self._last_read or self._last_read[0] != path:
            self._last_read = path, read_text(path)
        return self._last_read[1]

    def lines(self, path: Path) -> Iterator[tuple[str, str]]:
        """The place and the text of each line that is not empty."""
        lines = enumerate(self.text(path).split("\n"), start=1)
        return ((f"{path}: line {number}", line.strip()) for number, line in lines if line.strip())

    @contextmanager
    def at(self, place: Path | str) -> Iterator[None]:
        """An error inside is listed under this place, and the import goes on."""
        self._place = str(place)
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            self.problems.append(f"{place}: {cause}")
        except FileError as error:
            self.problems.append(str(error))
        except (ValueError, LanguageError, OSError) as error:
            self.problems.append(f"{place}: {error}")

    def languages(self, names: str | list[str] | None) -> tuple[str, ...]:
        return self.settings.languages or language_codes(names)

    def add(self, utterance: Utterance, *, may_be_cut: bool = False) -> None:
        """A whole file may always be cut. Times that a corpus gives are its makers' choice."""
        utterance.check()
        if utterance.id in self._places:
            raise ValueError(f"the id {utterance.id!r} is also at {self._places[utterance.id]}")
        self._places[utterance.id] = self._place
        if may_be_cut or utterance.end is None:
            self._cuttable.add(utterance.id)
        languages = self.settings.languages or utterance.languages
        extra = (c for c in utterance.extra if not (self.settings.checked and is_model_labelled(c)))
        self.utterances.append(replace(utterance, languages=languages, extra=tuple(extra)))

    def name_for(self, name: str) -> str:
        """What a recording's ids begin with. It is numbered if another has had that name."""
        names = chain([name], (f"{name}-{number}" for number in count(2)))
        self._names.add(name := next(name for name in names if name not in self._names))
        return name

    def skip(self, reason: str, place: str = "") -> None:
        self.skipped[reason].append(place or self._place)

    def partial_mark(self, path: Path, *, is_marked: bool = False) -> tuple[tuple[str, str], ...]:
        """List a transcript that covers only part of its audio, and give its rows' extra column."""
        has_partial_name = not is_stream(path) and partial_path(path) == path  # talk.partial.eaf
        if not (is_marked or has_partial_name):
            return ()
        self.problems.append(f"{path}: is marked partial; the rest of its recording is left out")
        return PARTIAL

    def cut(self, cut_all: Callable[[list[Utterance]], list[Cut]]) -> None:
        """Put clips in the place of long utterances, and list what does not align."""
        cuttable = [row for row in self.utterances if row.id in self._cuttable]
        cuts = {row.id: cut for row, cut in zip(cuttable, cut_all(cuttable), strict=True)}
        rows, self.utterances, self._places = self.utterances, [], {}
        for row in rows:
            cut = cuts.get(row.id) or Cut([row], [])
            with self.at(str(row.path)):
                if not cut.clips:
                    raise ValueError(
                        "its text does not fit the sound, as far as the model can hear; give "
                        "--languages or a better --model, or --no-cut to keep it whole"
                    )
                for place in cut.left_out:
                    self.skip(NOT_ALIGNED, place)
                for clip in cut.clips:
                    self.add(clip)

    def check_not_empty(self, source: Path) -> None:
        if not self.utterances:
            counts = "".join(f"; {len(places)} {why}" for why, places in self.skipped.items())
            report_problems(source, self.problems or [f"{source}: has no utterances{counts}"])


def find_audio(name: str, *folders: Path) -> Path:
    """Find a file in the first folder that has it. A name is never a command or a URL."""
    for folder in folders:
        if (path := folder / name.replace("\\", "/")).is_file():
            return path
    raise ValueError(f"no audio file at {name!r}")


def recipe_folders(folder: Path) -> list[Path]:
    """Where Kaldi's and Lhotse's paths may start. A recipe's folder is usually two above."""
    return [folder, Path(), *folder.resolve().parents[:3]]
