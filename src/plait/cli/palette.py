"""Transcripts in the terminal: text coloured by language, and notices."""

from collections import Counter

from rich.text import Text

from plait.cli.terminal import messages
from plait.formats.txt import GLOSS_MARK
from plait.text.languages import language_name
from plait.types.transcript import Notice, NoticeKind, Segment, clock, space_between

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")
_MAX_OF_A_KIND = 5
# These tell of a fault that the user may want to mend while the run goes on.
_ALWAYS_SHOWN = (NoticeKind.LOST_AUDIO, NoticeKind.TRANSLATION_FAILED)


class Palette:
    """Gives each language a colour, in the order they turn up."""

    def __init__(self, languages: tuple[str, ...] = ()) -> None:
        self._order = list(languages)

    def paint(self, text: str, language: str) -> Text:
        if language not in self._order:
            self._order.append(language)
        return Text(text, style=_COLOURS[self._order.index(language) % len(_COLOURS)])

    def segment(self, segment: Segment) -> Text:
        line = Text(f"{segment.voice}: " if segment.voice else "")
        for index, word in enumerate(segment.words):
            if index:
                line.append(space_between(segment.words[index - 1], word))
            for piece in word.parts or [word]:
                line.append(self.paint(piece.text, piece.language))
        return line

    def gloss(self, segment: Segment) -> Text:
        return Text(f"{GLOSS_MARK}{segment.gloss}", style="italic")

    def legend(self, languages: tuple[str, ...]) -> Text:
        names = (self.paint(f"{language_name(code)} ({code})", code) for code in languages)
        return Text(", ").join(names)


def report(notice: Notice, label: str = "") -> None:
    span = f"{clock(notice.start)}-{clock(notice.end)}"
    messages.print(f"{label}{span} {notice.message}", style="yellow")


class NoticeReport:
    """Prints the first few notices of each kind, and at the end a count of the rest."""

    def __init__(self, label: str = "") -> None:
        self._label = label
        self._counts: Counter[NoticeKind] = Counter()

    def add(self, notice: Notice) -> None:
        if notice.kind not in _ALWAYS_SHOWN:
            self._counts[notice.kind] += 1
        if self._counts[notice.kind] <= _MAX_OF_A_KIND:
            report(notice, self._label)

    def finish(self) -> None:
        for kind, count in self._counts.items():
            if count > _MAX_OF_A_KIND:
                rest = f"and {count - _MAX_OF_A_KIND} more for {kind.replace('_', ' ')}"
                messages.print(f"{self._label}{rest}; the JSON format has them all", style="yellow")
