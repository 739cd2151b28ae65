"""Gather the utterances of an import, and all that is wrong with them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from plait.corpus.manifest import Utterance, report_problems
from plait.errors import FileError, LanguageError
from plait.files import read_text


@dataclass(frozen=True)
class Choices:
    tiers: tuple[str, ...] = ()  # names, or patterns such as `text@*`
    unintelligible: tuple[str, ...] = ()  # marks beyond the usual ones
    columns: dict[str, str] = field(default_factory=dict)  # the table's names, by ours


class Collector:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.left_out: Counter[str] = Counter()  # by the reason
        self._utterances: list[Utterance] = []
        self._places: dict[str, str] = {}
        self._files: dict[str, Path] = {}
        self._problems: list[str] = []
        self._place = ""

    @contextmanager
    def at(self, path: Path, line: int | None = None) -> Iterator[None]:
        """An error inside is put down to this place, and the import goes on to find the rest."""
        self._place = f"{path}: line {line}" if line else str(path)
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            self._problems.append(f"{self._place}: {cause}")
        except FileError as error:
            self._problems.append(str(error))
        except (ValueError, LanguageError, OSError) as error:
            self._problems.append(f"{self._place}: {error}")

    def add(self, utterance: Utterance) -> None:
        if utterance.id in self._places:
            raise ValueError(f"the id {utterance.id!r} is also at {self._places[utterance.id]}")
        self._places[utterance.id] = self._place
        if utterance.end is not None and utterance.end <= utterance.start:
            raise ValueError(f"it ends at {utterance.end} s, and starts at {utterance.start} s")
        if utterance.tags and len(utterance.tags) != len(utterance.text.split()):
            raise ValueError(f"{len(utterance.tags)} tags for {len(utterance.text.split())} words")
        self._utterances.append(utterance)

    def free_id(self, name: str, audio: Path) -> str:
        """For a layout without ids. Clips of one name in several folders gain their folder's."""
        return (
            f"{audio.parent.name}-{name}" if self._files.setdefault(name, audio) != audio else name
        )

    def finish(self, source: Path) -> list[Utterance]:
        if not (self._utterances or self._problems):
            left_out = "".join(f"; {count} {reason}" for reason, count in (+self.left_out).items())
            self._problems.append(f"{source}: has no utterances{left_out}")
        report_problems(source, self._problems)
        return self._utterances


def find_audio(name: str, *folders: Path) -> Path:
    """The first folder that has it. A name is only ever a file's, never a command or a URL."""
    for folder in folders:
        if (path := folder / name.replace("\\", "/")).is_file():
            return path
    raise ValueError(f"no audio file at {name!r}")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(read_text(path).split("\n"), start=1)
    return ((number, line.strip()) for number, line in lines if line.strip())
