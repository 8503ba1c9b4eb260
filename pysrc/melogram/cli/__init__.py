"""The command line: argument parsing and printing only."""

import atexit
import gc
import sys
import warnings

from melogram.cli.commands import app
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.render.tables import printable


def _show_warning(message: Warning | str, *_: object) -> None:
    print(f"warning: {printable(str(message))}", file=sys.stderr)


def main() -> None:
    """The program. Its libraries make a million objects that last, so collect garbage seldom."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Run one command. A user's mistake exits with 2, a message and no traceback."""
    with warnings.catch_warnings(action="always", category=MelogramWarning):
        warnings.showwarning = _show_warning  # type: ignore[assignment]
        try:
            app(arguments, prog_name="melogram")
        except MelogramError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(2)
