"""Grammar files on disk, and the texts of those that a grammar takes with `use_grammar`."""

from pathlib import Path
from typing import NamedTuple

from melogram import locations
from melogram.exceptions import GrammarError, unknown

MAX_GRAMMAR_BYTES = 16 << 20
MAX_USES = 100


class Used(NamedTuple):
    """One call of `use_grammar(name)`, with the text of the file that it names.

    Attributes
    ----------
    user
        The file that makes the call: 0 for the main file, and otherwise 1 plus the index in
        `Program.used` of that file's first use.
    origin
        The name of the used file in messages.
    """

    user: int
    name: str
    origin: str
    text: str


def shipped() -> dict[str, Path]:
    """The grammars that come with melogram, by name."""
    return {path.stem: path for path in sorted(locations.MODELS.glob("*.pl"))}


def trained() -> dict[str, Path]:
    """The saved models of the grammars that come trained, by name."""
    return {path.stem: path for path in sorted(locations.MODELS.glob("*.json"))}


def find(name: str, user: Path) -> tuple[Path, str]:
    """Return the path that `use_grammar(name)` means in the file `user`, and its name in messages.

    A file in the same folder as `user` is preferred to a shipped grammar, or to one of the shipped
    files of definitions.
    """
    beside = {path.stem: path for path in sorted(user.parent.glob("*.pl")) if path.is_file()}
    if name in beside and user.parent != locations.MODELS:
        return beside[name], str(beside[name])
    known = shipped() | {path.stem: path for path in locations.MODELS.glob("library/*.pl")}
    if name in known:
        return known[name], name
    raise GrammarError(unknown("grammar", name, beside | known))


def read(path: Path) -> str:
    """The text of a grammar file."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_GRAMMAR_BYTES + 1)
    except OSError as error:
        raise GrammarError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_GRAMMAR_BYTES:
        raise GrammarError(f"{path}: it is larger than the limit of {MAX_GRAMMAR_BYTES >> 20} MB")
    return text
