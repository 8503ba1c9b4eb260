"""What `analyse` gives: its tables, and the page that shows them."""

import os
from pathlib import Path

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.tasks.report.findings import Findings


class Study(Findings):
    """The parse trees and the straight-line grammars of some pieces, and how far they agree.

    `analyse` returns one. In a notebook it shows itself as the report.

    Attributes
    ----------
    pieces
        A record for each piece, with the ``piece``, the straight-line ``grammar`` of its intervals,
        and the ``voices`` that were analysed. Each of those has the `Parses` of its ``phrases``,
        and its ``bits`` by model.
    training
        What the models learned from, in words.
    codes
        A dict from each model's name to what its bits are a code for, such as "pitch". Two models'
        bits can be compared only if these are equal.
    comparison
        The table of `compare` for the models that code the same as ``slg``, or None if there is
        only one piece.
    parser
        The name of the model that gave the trees.

    Examples
    --------
    >>> import melogram as mg
    >>> tune = [60, 62, 64, 65, 67, 55] * 3
    >>> study = mg.analyse(tune, "gilbert2", train=[[60, 62, 64, 62, 60]])
    >>> study.rule_spans()[["rule", "first_note"]].values.tolist()
    [['R1', 1], ['R1', 7], ['R1', 13]]
    >>> study.save("report.html")
    """

    def to_html(self, *, pieces: int = 8) -> str:
        """Write the report as one HTML page, which works offline.

        Parameters
        ----------
        pieces
            For how many pieces the score is shown. They are the first ones of `index`.

        Returns
        -------
        str
            The text of the page.
        """
        from melogram.tasks.report.page import page

        if pieces < 0:
            raise MelogramError(f"pieces must be 0 or more, not {pieces!r}")
        return page(self, pieces)

    @staticmethod
    def check_path(path: str | os.PathLike[str]) -> None:
        """Raise `MelogramError` if `Study.save` would refuse a path for its suffix.

        Parameters
        ----------
        path
            The path to check.
        """
        saving.check_suffix(Path(path), (".html", ".htm"), "the report")

    def save(self, path: str | os.PathLike[str], *, pieces: int = 8) -> None:
        """Write the report to a file, as `to_html` gives it.

        Parameters
        ----------
        path
            The file to write, which must have the suffix .html or .htm.
        pieces
            For how many pieces the score is shown. They are the first ones of `index`.
        """
        self.check_path(path)
        saving.write(Path(path), self.to_html(pieces=pieces).encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<Study of {len(self.pieces)} piece(s)>"

    def _repr_html_(self) -> str:
        from melogram.tasks.report.page import framed

        return framed(self.to_html(pieces=2))
