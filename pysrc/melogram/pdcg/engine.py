"""Prolog engines, each in a process of its own, so that no grammar can take Python down."""

import atexit
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from melogram import locations, runtime
from melogram.exceptions import PrologMissingError
from melogram.pdcg.terms import quoted

Records = list[list[str]]
Answer = Callable[[list[str]], str]

HOW_TO_INSTALL = (
    "Install it with `sudo apt-get install swi-prolog-nox` (Debian, Ubuntu), "
    "`sudo dnf install pl` (Fedora), `brew install swi-prolog` (macOS) "
    "or from https://www.swi-prolog.org/download/stable"
)
_START_SECONDS = 60.0


class EngineError(Exception):
    """The engine ended, or was stopped for taking too long. The message says which."""


class _Engine:
    """One worker process, with a thread that queues the lines that it writes."""

    def __init__(self) -> None:
        worker = Path(__file__).with_name("worker.py")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(worker), quoted(str(locations.PROLOG / "service.pl"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C is for the parent, which kills the engine.
            start_new_session=True,
        )
        self._replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._ready = False
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._replies.put(line)
        self._replies.put("")

    def _receive(self, seconds: float, answer: Answer | None = None) -> Records:
        """Wait up to `seconds` for a reply, answering any questions that the engine asks first.

        The reply is returned as records, each a list of fields.
        """
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            runtime.checkpoint()
            with suppress(queue.Empty):
                line = self._replies.get(timeout=0.05)
                if not line:
                    raise EngineError("SWI-Prolog halted, or ran out of memory")
                reply = json.loads(line)
                if isinstance(reply, str):
                    return [record.split("\t") for record in reply.split("\n") if record]
                self._send(answer(reply[0].split("\t")) if answer else "[]")
        raise EngineError(f"SWI-Prolog was stopped after {seconds:g} seconds")

    def _await_start(self) -> None:
        try:
            status, *cause = self._receive(_START_SECONDS)[0]
        except EngineError as error:
            status, cause = "missing", [str(error)]
        if status != "ready":
            raise PrologMissingError(
                f"probabilistic grammars need SWI-Prolog, which did not start ({cause[0]}). "
                + HOW_TO_INSTALL
            )
        self._ready = True

    def _send(self, line: str) -> None:
        with suppress(BrokenPipeError):
            print(line, file=self._process.stdin, flush=True)

    def ask(self, request: str, seconds: float, answer: Answer | None) -> Records:
        if not self._ready:
            self._await_start()
        self._send(request)
        return self._receive(seconds, answer)

    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        assert self._process.stdin is not None
        if sys.platform != "win32" and self.alive():
            # The group holds whatever a trusted grammar has started.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._process.stdin.close()


_idle: list[_Engine] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def warm_up() -> None:
    """Start an engine in the background, so that it is ready when it is needed."""
    if not _idle:
        _idle.append(_Engine())


@atexit.register
def shut_down() -> None:
    """Stop all idle engines."""
    while _idle:
        _idle.pop().stop()


def _take() -> _Engine:
    """Return an idle engine that is still running, or else a new one."""
    with suppress(IndexError):
        while not (engine := _idle.pop()).alive():
            engine.stop()
        return engine
    return _Engine()


def ask(
    request: str, *, seconds: float, reuse: bool = True, answer: Answer | None = None
) -> Records:
    """Send a request to `service:serve/2`, and return the reply's records. This is thread-safe.

    `answer` turns the fields of a question from the engine into a Prolog term. Without `reuse`, the
    request gets a new engine, which is stopped afterwards. Code that is not sandboxed needs that,
    since it could see what ran before it and could leave state behind. Raises EngineError if the
    engine halts, or takes longer than `seconds`.
    """
    engine = _take() if reuse else _Engine()
    try:
        records = engine.ask(request, seconds, answer)
    except BaseException:
        engine.stop()
        raise
    if reuse:
        _idle.append(engine)
    else:
        engine.stop()
    return records


def version() -> str:
    """The version of SWI-Prolog, such as '9.0.4'."""
    number = int(ask("version", seconds=_START_SECONDS)[0][1])
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}"
