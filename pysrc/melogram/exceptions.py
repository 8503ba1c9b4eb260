"""The errors that melogram raises on purpose. The command line prints them and exits with 2."""

import difflib
from collections.abc import Iterable


class MelogramError(Exception):
    """The base class of all the errors that melogram raises for bad input or options.

    The message says what is wrong, and where. This class is raised itself when none of its
    subclasses fits, as for an unknown option value.

    See Also
    --------
    ScoreError, GrammarError, LimitError, PrologMissingError

    Examples
    --------
    >>> import melogram as mg
    >>> try:
    ...     mg.compress([60, 62, 64], method="sequitor")
    ... except mg.MelogramError as error:
    ...     print(error)
    unknown method 'sequitor': did you mean 'sequitur'?
    """


class ScoreError(MelogramError):
    """A score, a corpus or another source of notes cannot be found or read.

    With ``strict=True``, ``load`` also raises this for a piece that it would otherwise skip or
    repair with a warning.

    Examples
    --------
    >>> import melogram as mg
    >>> try:
    ...     mg.load("no-such-tune.abc")
    ... except mg.ScoreError as error:
    ...     print(error)
    no-such-tune.abc: no such file or folder
    """


class GrammarError(MelogramError):
    """A probabilistic grammar cannot be read, has a mistake, or cannot derive a melody.

    For a mistake in a rule or a directive, the message names the file and the line.

    Examples
    --------
    >>> import melogram as mg
    >>> try:
    ...     mg.fit([60, 62, 64], "no-such-grammar.pl")
    ... except mg.GrammarError as error:
    ...     print(error)
    no-such-grammar.pl: No such file or directory
    """


class PrologMissingError(MelogramError):
    """SWI-Prolog is not installed, or does not start.

    Probabilistic grammars need it, but straight-line grammars do not. The message says how to
    install it.

    Examples
    --------
    >>> import melogram as mg
    >>> try:
    ...     model = mg.fit([60, 62, 64, 62, 60], "i1gram", progress=False)
    ... except mg.PrologMissingError:
    ...     model = None
    """


class LimitError(MelogramError):
    """The input is beyond one of melogram's limits on size or work.

    The message names the limit, and often a way to stay within it.

    Examples
    --------
    >>> import melogram as mg
    >>> try:
    ...     mg.compress([60, 62, 64, 65] * 500, method="exact", progress=False)
    ... except mg.LimitError as error:
    ...     print(str(error).split(", with")[0])
    exact takes at most 3,000 occurrences of repeats
    """


class MelogramWarning(UserWarning):
    """Part of the input was skipped, repaired or cut short, and the work went on without it.

    The standard ``warnings`` module can record these warnings, silence them, or turn them into
    errors.

    Examples
    --------
    An empty file in a folder of scores is skipped.

    >>> import pathlib, tempfile, warnings
    >>> import melogram as mg
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "good.abc").write_text("X:1\\nL:1/4\\nK:C\\nCDEF|")
    ...     _ = pathlib.Path(folder, "empty.abc").write_text("")
    ...     with warnings.catch_warnings(record=True, action="always") as caught:
    ...         corpus = mg.load(folder, progress=False)
    >>> len(corpus), caught[0].category is mg.MelogramWarning
    (1, True)
    """


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return a message that `name` is not a known `kind`, with the closest match or a list."""
    choices = list(known)
    spellings = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    if nearest:
        return f"unknown {kind} {name!r}: did you mean {spellings[nearest[0]]!r}?"
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return f"unknown {kind} {name!r}: " + (f"choose from {listed}" if choices else "there are none")
