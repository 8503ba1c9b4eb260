"""The command line: argument parsing and printing only."""

import atexit
import gc
import signal
import sys
import warnings

from melogram import interrupts
from melogram.exceptions import MelogramError, MelogramWarning


def _complain(kind: str, message: object) -> None:
    from melogram.drawing.tables import printable

    print(f"{kind}: {printable(str(message))}", file=sys.stderr)


def _show_warning(message: Warning | str, *_: object) -> None:
    _complain("warning", message)


def main() -> None:
    """The program. Its libraries make a million objects that last, so collect garbage seldom."""
    interrupts.exit_promptly()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        run(sys.argv[1:])
    finally:
        # All that is left is to exit, which another Ctrl-C would only break with a traceback.
        signal.signal(signal.SIGINT, lambda *_: None)


def run(arguments: list[str]) -> None:
    """Run one command. A user's mistake exits with 2 and Ctrl-C with 130, with no traceback."""
    with warnings.catch_warnings(action="always", category=MelogramWarning):
        warnings.showwarning = _show_warning  # type: ignore[assignment]
        try:
            with interrupts.handled():
                from melogram.cli.commands import application

                try:
                    chosen = next((word for word in arguments if not word.startswith("-")), None)
                    application(chosen)(arguments, prog_name="melogram")
                finally:
                    sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(interrupts.EXIT_STATUS)
        except MelogramError as error:
            _complain("error", error)
            sys.exit(2)
        except OSError as error:
            _complain("error", f"{error.filename or 'standard output'}: {error.strerror or error}")
            # What is still in the buffer would fail again as the program exits.
            sys.stdout = None
            sys.exit(2)
