"""The one way in which kernels are compiled: on first use, kept on disk, run without the GIL."""

import functools
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from melogram import runtime
from melogram.arrays import Function


@functools.cache
def _stamp(folder: Path) -> str:
    """Return a checksum of the source files in a folder that import this module."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"{zlib.crc32(b''.join(text for text in sources if b'melogram.compiled' in text)):x}"


def _cached(function: Function, **options: object) -> Function:
    # numba's cache notices a change to a kernel's own file, but not to a kernel that it calls.
    # Cache files are named after the function, so the name takes in its neighbours' source.
    function.__qualname__ += "_" + _stamp(Path(function.__code__.co_filename).parent)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    # It keeps them beside the source, or else in the user's cache. With neither, it compiles anew.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function with numba, in nopython mode and with NumPy's rules for division."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """Compile a kernel without reference counting, which is faster. It may allocate nothing."""
    return _cached(function, _nrt=False)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be regrouped, so that its loops vectorise.

    Call it from Python alone. A kernel that called it would group the sums in one way when newly
    compiled and in another when cached, and the last digits of its results would differ.
    """
    return _cached(function, fastmath={"reassoc", "contract"})


def inline(function: Function) -> Function:
    """Mark a small helper, which may allocate nothing, to be inlined into its callers."""
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user, once, that kernels are being compiled."""

    shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("melogram."):
            self.shown = True
            runtime.notice("Compiling the fast routines for this machine (first run only).")

    def on_end(self, ended: Any) -> None:
        pass


class _CompileCheckpoint(event.Listener):  # type: ignore[misc]
    """Ends a compilation between two passes once its job has been interrupted.

    numba would take any ordinary exception for an error of typing, and remember it.
    """

    def on_start(self, started: Any) -> None:
        if runtime.abandoned():
            raise KeyboardInterrupt

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
event.register("numba:run_pass", _CompileCheckpoint())
