"""Learning a grammar's structure."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.models.message import Message, Unit
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.inducing.induction import Induction
from melogram.tasks.options import documented
from melogram.tasks.session import check_output, corpus_of, working

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Induced:
    """`text` is the grammar file, and `steps` has a row for each change that was tried."""

    text: str
    steps: "pd.DataFrame"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, which is then a model like any other."""
        saving.check_suffix(Path(path), [".pl"], "a grammar")
        saving.write(Path(path), self.text.encode())

    def __repr__(self) -> str:
        first, *_, last = 2 * self.steps.query("kept")["bits_per_note"].tolist()
        return f"<Induced grammar: from {first:.3f} to {last:.3f} bits per note>"


@documented
def induce(
    source: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    tries: int = 40,
    unit: Unit = "melody",
    voice: Voice = "top",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Induced:
    """Grow a grammar from gilbert2, by splitting and merging nonterminals and adding rules.

    Parameters
    ----------
    output
        Write the grammar to this .pl file.
    tries
        The most changes to try. Each is a whole fit.

    Returns
    -------
    Induced
        The text of the grammar, and a table of the changes that were tried.

    Examples
    --------
    >>> "[7, -2, 4, -9]" in induce([[60, 67, 65, 69, 60], [62, 69, 67, 71, 62]] * 9).text
    True
    """
    import pandas as pd

    if output:
        saving.check_suffix(Path(output), [".pl"], "a grammar")
    if tries < 0:
        raise MelogramError(f"tries must be 0 or more, not {tries!r}")
    check_output(output, source)
    with working(jobs, progress):
        search = Induction(Message.of(corpus_of(source, voice), unit), seed, tries)
        search.run()
    found = Induced(search.design.text(), pd.DataFrame(search.steps))
    if output:
        found.save(output)
    return found
