"""What a command shows: results on standard output; progress, warnings and faults on standard error."""

import io
import sys
from collections.abc import Sequence
from types import TracebackType

import click

from recognition import InputError


def print_any_name() -> None:
    """Files and pipes get UTF-8, where Windows would choose a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


class Terminal:
    """As a context, it ends the command with status 1 if there was a fault. Names are never read as markup."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self.faults: list[str] = []
        self._errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            console=self._errors, transient=True, disable=not self._errors.is_terminal, redirect_stdout=False
        )
        self._task = self._bar.add_task("Starting", total=None)

    def __enter__(self) -> "Terminal":
        self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._bar.live.stop()
        if isinstance(error, InputError | OSError) and not isinstance(error, BrokenPipeError):
            raise click.ClickException(str(error))
        if error is None and self.faults:
            raise click.exceptions.Exit(1)

    def progress(self, stage: str, done: float) -> None:
        self._bar.update(self._task, description=stage, completed=done, total=1)

    def note(self, text: str) -> None:
        """For people, where standard output is for programs."""
        self._errors.print(text)

    def warn(self, message: str) -> None:
        self._errors.print(f"Warning: {message}", style="yellow")

    def fault(self, error: InputError) -> None:
        self.faults.append(str(error))
        self._errors.print(f"Error: {error}", style="red")

    def say(self, text: str) -> None:
        # The bar steps aside, since both streams usually share one screen.
        self._bar.live.stop()
        click.echo(click.format_filename(text))
        self._bar.start()

    def table(self, title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """The first and last columns hold text, and the others numbers."""
        lines = [title]
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        for first, *numbers, last in [headings, *rows] if rows else []:
            cells = (cell.rjust(width) for cell, width in zip(numbers, widths[1:], strict=False))
            lines.append("  ".join(["", first.ljust(widths[0]), *cells, last]).rstrip())
        self.say("\n".join(lines))
