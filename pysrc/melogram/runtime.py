"""What a running job shares with its parts: cores, a progress display and a way to stop.

Compiled kernels release the GIL, so threads are enough to fill the cores. Work is always split in
the same way and gathered in the same order, so a result never depends on the number of cores.
Work that holds the GIL goes to processes, none of which outlives this one.
"""

import contextvars
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from melogram import interrupts
from melogram.exceptions import MelogramError

Item = TypeVar("Item")
Result = TypeVar("Result")

_WATCH_SECONDS = 0.1


class WorkerDiedError(MelogramError):
    """A worker process ended before it gave its result."""


class Display:
    """Shows nothing. `melogram.drawing.progress` has the one that draws."""

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[Callable[[], None]]:
        """Show a piece of work while it lasts; the function given marks one step done."""
        yield lambda: None

    def notice(self, text: str) -> None:
        """Say why the user is waiting."""


@dataclass(frozen=True)
class _Run:
    jobs: int = 1
    display: Display = field(default_factory=Display)
    pool: ThreadPoolExecutor | None = None
    # One for the whole job, and one more for each call of `parallel` that this work is within.
    stops: tuple[threading.Event, ...] = ()


_SERIAL = _Run()
_run = contextvars.ContextVar("run", default=_SERIAL)


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def running(jobs: int | None = None, display: Display | None = None) -> Iterator[None]:
    """Let the work inside use `jobs` cores (all by default) and report to `display`."""
    if jobs is not None and jobs < 1:
        raise MelogramError(f"jobs must be 1 or more, not {jobs!r}")
    count = jobs or available_cores()
    with interrupts.handled(), ThreadPoolExecutor(count, thread_name_prefix="melogram") as pool:
        stop = threading.Event()
        token = _run.set(_Run(count, display or Display(), pool, (stop,)))
        try:
            yield
        finally:
            stop.set()
            _run.reset(token)


def is_running() -> bool:
    """Tell whether this thread is already within `running`."""
    return _run.get() is not _SERIAL


def jobs() -> int:
    """How many cores the running job may use."""
    return _run.get().jobs


def notice(text: str) -> None:
    """Tell the user what the job is waiting for."""
    _run.get().display.notice(text)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show the progress of a piece of work. Call the function given after each step."""
    with _run.get().display.task(description, total) as advance:
        yield advance


def checkpoint() -> None:
    """End a long loop if the job has been interrupted, or has failed on another thread."""
    if any(stop.is_set() for stop in _run.get().stops):
        raise CancelledError


def abandoned() -> bool:
    """Whether the job that this thread works for has ended, so that nobody awaits its result."""
    return any(stop.is_set() for stop in _run.get().stops[:1])


def interruptible(function: Callable[[], Result]) -> Result:
    """Wait for a long library call that has no checkpoint. If interrupted, leave it to run out."""
    outcome = Future[Result]()

    def call() -> None:
        try:
            outcome.set_result(function())
        except Exception as failure:
            outcome.set_exception(failure)

    threading.Thread(target=call, daemon=True).start()
    while wait([outcome], timeout=0.1).not_done:
        checkpoint()
    return outcome.result()


def parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map `function` over `items` on the job's cores.

    The caller works through the items too, and never waits for a helper that has not begun. So
    calls may nest: an inner one takes up whichever cores the outer one leaves idle.
    """
    run = _run.get()
    if run.pool is None or run.jobs == 1 or len(items) < 2:
        return [function(item) for item in items]
    queue = iter(range(len(items)))
    results: dict[int, Result] = {}
    failures: list[Exception] = []
    stop = threading.Event()

    def work() -> None:
        _run.set(replace(run, stops=(*run.stops, stop)))
        try:
            for index in queue:
                checkpoint()
                results[index] = function(items[index])
        except Exception as failure:
            failures.append(failure)
            stop.set()

    helpers = [
        run.pool.submit(contextvars.copy_context().run, work)
        for _ in range(min(run.jobs, len(items)) - 1)
    ]
    contextvars.copy_context().run(work)
    wait([helper for helper in helpers if not helper.cancel()])
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, CancelledError))
    return [results[index] for index in range(len(items))]


def _end_with(parent: int) -> None:
    """Make this worker exit once its parent has gone, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _cancel(results: Generator[Any]) -> None:
    """Stop the calls that are left, without joblib's warning that they were not used."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        results.close()


def in_processes(
    function: Callable[..., Result],
    calls: Iterable[tuple[Any, ...]],
    count: int,
    *,
    ordered: bool = True,
) -> Generator[Result]:
    """Call `function` with each tuple of arguments, in `count` worker processes.

    Results come in the order of the calls, or else as they are ready. Closing the generator stops
    the work. Workers are kept for the next call, in the folder and the environment that they
    started in, so paths must be absolute.
    """
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pool = Parallel(
        count,
        backend="loky",
        return_as="generator" if ordered else "generator_unordered",
        batch_size="auto" if ordered else 1,
        max_nbytes=None,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    with pool, ExitStack() as cleanup:
        with interrupts.withheld_from_children():
            results = pool(delayed(function)(*arguments) for arguments in calls)
            cleanup.callback(_cancel, results)
        try:
            # With `yield from`, the results would be closed before `_cancel` could do it quietly.
            for result in results:  # noqa: UP028
                yield result
        except TerminatedWorkerError:
            raise WorkerDiedError("a worker process died, perhaps for want of memory") from None
