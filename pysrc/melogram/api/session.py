"""The setting in which a public function does its work."""

from contextlib import AbstractContextManager

from melogram import runtime
from melogram.render.progress import ConsoleDisplay


def working(jobs: int | None, progress: bool) -> AbstractContextManager[None]:
    """Use `jobs` cores, or all of them, and show progress or stay quiet."""
    return runtime.running(jobs, ConsoleDisplay() if progress else None)
