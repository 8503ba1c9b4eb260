"""What `analyse` gives: its tables, and the page that shows them."""

import os
from pathlib import Path

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.tasks.report.findings import Findings


class Study(Findings):
    """What `analyse` found."""

    def to_html(self, *, pieces: int = 8) -> str:
        """One page that needs nothing else. It shows the scores of the index's first `pieces`."""
        from melogram.tasks.report.page import page

        if pieces < 0:
            raise MelogramError(f"pieces must be 0 or more, not {pieces!r}")
        return page(self, pieces)

    @staticmethod
    def check_path(path: str | os.PathLike[str]) -> None:
        """Refuse a path that `save` would refuse for its suffix."""
        saving.check_suffix(Path(path), (".html", ".htm"), "the report")

    def save(self, path: str | os.PathLike[str], *, pieces: int = 8) -> None:
        """Write `to_html`."""
        self.check_path(path)
        saving.write(Path(path), self.to_html(pieces=pieces).encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<Study of {len(self.pieces)} piece(s)>"

    def _repr_html_(self) -> str:
        from melogram.tasks.report.page import framed

        return framed(self.to_html(pieces=2))
