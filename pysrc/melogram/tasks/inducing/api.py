"""Learning a grammar's structure."""

import os
from dataclasses import dataclass
from pathlib import Path

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models.message import Message, Unit
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.inducing.induction import Induction
from melogram.tasks.options import documented
from melogram.tasks.session import check_output, corpus_of, working


@dataclass(frozen=True, repr=False)
class Induced:
    """A grammar that `induce` has grown, with the steps of the search.

    Attributes
    ----------
    text
        The grammar, as the text of a .pl file.
    steps
        A DataFrame with a row for the starting grammar and for each ``change`` that was tried. It
        says whether the change was ``kept``, and gives the ``bits_per_note``, ``bits`` and
        ``side_bits`` of the grammar with that change. The side bits include the description of the
        grammar's changes.

    Examples
    --------
    >>> import melogram as mg
    >>> induced = mg.induce([[60, 67, 65, 69, 60], [62, 69, 67, 71, 62]] * 9, tries=1)
    >>> induced.save("mine.pl")
    >>> mg.fit([60, 67, 65, 69, 60], "mine.pl").training.notes
    5
    """

    text: str
    steps: "pd.DataFrame"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the grammar to a file, whose path can then be given as a model.

        Parameters
        ----------
        path
            The file to write, which must have the suffix .pl.
        """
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

    A change is kept only if the source then takes fewer bits, with the description of the change
    included.

    Parameters
    ----------
    output
        Write the grammar to this .pl file.
    tries
        The greatest number of changes to try. Each needs a whole fit.

    Returns
    -------
    Induced
        The text of the grammar, and a table of the changes that were tried.

    Examples
    --------
    >>> import melogram as mg
    >>> induced = mg.induce([[60, 67, 65, 69, 60], [62, 69, 67, 71, 62]] * 9)
    >>> "[7, -2, 4, -9]" in induced.text
    True
    """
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
