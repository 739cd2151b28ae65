"""Live text in the terminal: final lines scroll up, and the partial one is redrawn below them."""

from collections import deque
from typing import Self

from rich.live import Live
from rich.text import Text

from plait.cli.palette import NoticeReport, Palette
from plait.cli.terminal import console, messages
from plait.pipeline.live.transcription import Update
from plait.pipeline.translate import is_failure
from plait.types.transcript import Segment, Word, text_of

_BEHIND = 5.0  # seconds of lag that are worth a word


class Captions:
    """With `prints`, final text goes to standard output too, if that is not the same terminal."""

    def __init__(self, languages: tuple[str, ...], *, prints: bool, translates: bool) -> None:
        self._palette = Palette(languages)
        self._languages = languages
        results = console(stderr=False)
        self._consoles = [messages] if messages.is_terminal else []
        if prints and not (messages.is_terminal and results.is_terminal):
            self._consoles.append(results)
        self._line = Live(
            console=messages, transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._translates = translates
        self._waiting: deque[Segment] = deque()  # for their translations, which come in order
        self._unfinished: tuple[Word, ...] = ()  # final, but a line is a whole sentence
        self._reported_lag = 0.0
        self._reported: set[tuple[float, str]] = set()
        self._notices = NoticeReport()

    def __enter__(self) -> Self:
        if messages.is_terminal:
            if self._languages:
                messages.print(self._palette.legend(self._languages))
            self._line.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._line.stop()
        for segment in self._waiting:
            self._print(segment)
        if self._unfinished:
            self._print(Segment(self._unfinished))
        self._notices.finish()

    def show(self, update: Update) -> None:
        self._waiting += self._sentences(update)
        while self._waiting and not self._translates:
            self._print(self._waiting.popleft())
        if update.translated or any(map(is_failure, update.notices)):
            untranslated = self._waiting.popleft()
            self._print(update.translated[0] if update.translated else untranslated)
        for notice in update.notices:
            if (notice.start, notice.message) not in self._reported:  # else it has only grown
                self._reported.add((notice.start, notice.message))
                self._notices.add(notice)

        behind = f"{update.lag:.0f} s behind" if update.lag >= _BEHIND else ""
        if messages.is_terminal:
            sentence = self._palette.segment(Segment(self._unfinished + update.partial))
            sentence.stylize("dim", len(text_of(self._unfinished)))
            line = Text(" ").join(
                filter(None, [sentence, Text(behind and f"({behind})", "yellow")])
            )
            line = Text("\n").join([*map(self._palette.segment, self._waiting), line])
            line.no_wrap, line.overflow = False, "fold"
            self._line.update(line, refresh=True)
        elif behind and update.lag >= 2 * self._reported_lag:
            self._reported_lag = update.lag
            messages.print(f"plait: {behind}; nothing is dropped")

    def _sentences(self, update: Update) -> list[Segment]:
        """The sentences that end with this update."""
        first, *rest = [segment.words for segment in update.final] or [()]
        ended = [self._unfinished + first, *rest]
        self._unfinished = ended.pop() if update.mid_sentence else ()
        return [Segment(words) for words in ended if words]

    def _print(self, segment: Segment) -> None:
        for output in self._consoles:
            output.print(self._palette.segment(segment))
            if segment.gloss:
                output.print(self._palette.gloss(segment))
