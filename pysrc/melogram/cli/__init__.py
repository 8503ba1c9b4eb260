"""The command line: argument parsing and printing only."""

import sys
import warnings

from melogram.cli.commands import app
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.render.tables import printable


def _show_warning(message: Warning | str, *_: object) -> None:
    print(f"warning: {printable(str(message))}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run one command. A user's mistake exits with 2, a message and no traceback."""
    with warnings.catch_warnings(action="always", category=MelogramWarning):
        warnings.showwarning = _show_warning  # type: ignore[assignment]
        try:
            app(arguments, prog_name="melogram")
        except MelogramError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(2)
