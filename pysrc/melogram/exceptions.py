"""The errors that melogram raises on purpose. The command line prints them and exits with 2."""

import difflib
from collections.abc import Iterable


class MelogramError(Exception):
    """Something in the input or the options is wrong; the message says what, and where."""


class ScoreError(MelogramError):
    """A source cannot be found or read."""


class GrammarError(MelogramError):
    """A grammar file has a mistake, or cannot derive a melody."""


class PrologMissingError(MelogramError):
    """SWI-Prolog is not installed, or does not start."""


class LimitError(MelogramError):
    """The input is past one of the stated limits."""


class MelogramWarning(UserWarning):
    """Part of the input was left out or repaired."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and offer the nearest one or else a few of them."""
    choices = list(known)
    spellings = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    if nearest:
        return f"unknown {kind} {name!r}: did you mean {spellings[nearest[0]]!r}?"
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return f"unknown {kind} {name!r}: " + (f"choose from {listed}" if choices else "there are none")
