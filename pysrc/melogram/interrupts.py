"""Ctrl-C as a plain KeyboardInterrupt, raised only where that is safe.

Python raises KeyboardInterrupt in whatever code happens to run. That may be a callback from LLVM,
or from a kernel that is building its result, which would lose the exception, wrap it in another or
crash; or an import, which would be left half done. There the exception is put off until the next
call of a function of melogram's.
"""

import inspect
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

EXIT_STATUS = 130
_GRACE_SECONDS = 1.0
_SHOW_CURSOR = b"\x1b[?25h\n"
# A kernel builds a named tuple by calling its constructor, whose module is namedtuple_<name>.
_FRAGILE_MODULES = ("numba", "llvmlite", "namedtuple_", "importlib._bootstrap")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_fragile(frame: FrameType | None) -> bool:
    """Return whether an exception would be unsafe in this frame.

    It is unsafe if any frame below melogram's innermost one belongs to a fragile module or to a
    finaliser.
    """
    while frame and not _module(frame).startswith("melogram"):
        if _module(frame).startswith(_FRAGILE_MODULES) or frame.f_code.co_name == "__del__":
            return True
        frame = frame.f_back
    return False


def _raise_in_own_code(frame: FrameType, event: str, _: object) -> None:
    """Raise the deferred KeyboardInterrupt at the next call of one of melogram's functions.

    This is a profile function, which Python removes once it has raised. Generators are skipped,
    since one may be resumed only to be discarded.
    """
    in_melogram = _module(frame).startswith("melogram") and _module(frame) != __name__
    if event == "call" and in_melogram and not frame.f_code.co_flags & inspect.CO_GENERATOR:
        raise KeyboardInterrupt


@contextmanager
def handled() -> Iterator[None]:
    """After Ctrl-C, leave the block with KeyboardInterrupt, whatever a library has made of it.

    This does nothing off the main thread, or where SIGINT already has a handler of its own.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed = False

    def handle(_: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = True
        if not _is_fragile(frame):
            _withdraw()
            raise KeyboardInterrupt
        sys.setprofile(_raise_in_own_code)

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    except Exception:
        if not pressed:
            raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _withdraw()
    if pressed:
        raise KeyboardInterrupt


def _withdraw() -> None:
    """Cancel a deferred KeyboardInterrupt, if there is one."""
    if sys.getprofile() is _raise_in_own_code:
        sys.setprofile(None)


def exit_promptly() -> None:
    """End this process a moment after Ctrl-C, if it has not ended by then. For commands only.

    Python handles a signal only once a kernel returns, which on a long melody takes many seconds.
    But it writes the signal's number to the wakeup socket at once, where a thread can see it.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while signal.SIGINT not in reader.recv(1):
            pass
        time.sleep(_GRACE_SECONDS)
        if os.isatty(2):
            # A progress bar may have hidden it.
            os.write(2, _SHOW_CURSOR)
        os._exit(EXIT_STATUS)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def withheld_from_children() -> Iterator[None]:
    """Block SIGINT inside the block, so that processes started there inherit the blocked signal.

    A terminal sends Ctrl-C to every process in its group, and only the parent should act on it.
    """
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    # Starting this helper unblocks the signal, so it must not be started with the first worker.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
