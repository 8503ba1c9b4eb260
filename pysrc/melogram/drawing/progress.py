"""Progress bars and notices, on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from melogram.drawing.tables import printable
from melogram.runtime import Display

if TYPE_CHECKING:
    from rich.progress import Progress


class ConsoleDisplay(Display):
    """Prints each notice once, and shows temporary progress bars if stderr is a terminal."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._bars: Progress | None = None
        self._lock = threading.Lock()

    def notice(self, text: str) -> None:
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                print(printable(text), file=sys.stderr, flush=True)

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[Callable[[], None]]:
        if not sys.stderr.isatty() and self._bars is None:
            yield lambda: None
            return
        with self._lock:
            bars = self._bars = self._bars or _start_bars()
            task = bars.add_task(printable(description), total=total)
        try:
            yield lambda: bars.advance(task)
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _start_bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed}/{task.total}"),
        progress.TimeElapsedColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars
