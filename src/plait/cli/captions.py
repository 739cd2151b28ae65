"""Live text in the terminal: final lines scroll up, and the partial one is redrawn below them."""

from typing import Self

from rich.live import Live
from rich.text import Text

from plait.cli.terminal import Palette, console, messages, report
from plait.pipeline.live.transcription import Update
from plait.transcript import Segment

_BEHIND = 5.0  # seconds of lag that are worth a word


class Captions:
    """With `prints`, final text goes to standard output too, if that is not the same terminal."""

    def __init__(self, languages: tuple[str, ...], *, prints: bool) -> None:
        self._palette = Palette(languages)
        self._languages = languages
        results = console(stderr=False)
        self._consoles = [messages] if messages.is_terminal else []
        if prints and not (messages.is_terminal and results.is_terminal):
            self._consoles.append(results)
        self._line = Live(
            console=messages, transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._reported_lag = 0.0
        self._reported: set[tuple[float, str]] = set()

    def __enter__(self) -> Self:
        if messages.is_terminal:
            if self._languages:
                messages.print(self._palette.legend(self._languages))
            self._line.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._line.stop()

    def show(self, update: Update) -> None:
        lines = [self._palette.segment(segment) for segment in update.final]
        lines += [self._palette.gloss(segment) for segment in update.translated if segment.gloss]
        for line in lines:
            for output in self._consoles:
                output.print(line)
        for notice in update.notices:
            if (notice.start, notice.message) not in self._reported:  # else it has only grown
                self._reported.add((notice.start, notice.message))
                report(notice)

        behind = f"{update.lag:.0f} s behind" if update.lag >= _BEHIND else ""
        if messages.is_terminal:
            partial = self._palette.segment(Segment(update.partial))
            partial.stylize("dim")
            line = Text(" ").join(filter(None, [partial, Text(behind and f"({behind})", "yellow")]))
            line.no_wrap, line.overflow = False, "fold"
            self._line.update(line, refresh=True)
        elif behind and update.lag >= 2 * self._reported_lag:
            self._reported_lag = update.lag
            messages.print(f"plait: {behind}; nothing is dropped")
