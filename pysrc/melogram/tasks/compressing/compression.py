"""What `compress` gives: the rules, with their tables, texts and files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from melogram import saving
from melogram.slg import shares
from melogram.tasks.compressing import storage, text
from melogram.tasks.compressing.rules import Rules

if TYPE_CHECKING:
    import pandas as pd

_OCCURRENCE = "rule transform depth piece voice first_note last_note bar beat"


class Compression(Rules):
    """What `compress` found."""

    def occurrences(self) -> "pd.DataFrame":
        """A row for each use of a rule, nested ones too. Notes count from 1 within the voice."""
        import pandas as pd

        words, rows = list(self.transforms.values()), []
        for rule, changes, depth, string, low, high in sorted(
            self.places(), key=lambda it: (it[0], *it[3:])
        ):
            strand, transform = self.strands[string], "; ".join(words[it] for it in changes)
            notes = (strand.first[low], strand.last[high]) if strand.first else (low, high)
            time = (strand.bar[low], strand.beat[low]) if strand.first else (None, None)
            where = (strand.piece, strand.voice, notes[0] + 1, notes[1] + 1, *time)
            rows.append((self.names[rule], transform, depth, *where))
        return pd.DataFrame(rows, columns=_OCCURRENCE.split())

    def motifs(self) -> "pd.DataFrame":
        """A row for each rule: those in most pieces first, and then those that cover most."""
        uses = self.occurrences().groupby("rule", sort=False)["piece"]
        table = uses.agg(pieces="nunique", occurrences="size").reset_index()
        words = dict(zip(self.names, self.words[self.grammar.strings :], strict=True))
        table["length"] = [len(words[rule]) for rule in table["rule"]]
        table["symbols"] = table["rule"].map(words)
        order = table.assign(cover=table["length"] * table["occurrences"])
        order = order.sort_values(["pieces", "cover"], ascending=False, kind="stable")
        return table.loc[order.index].reset_index(drop=True)

    def note_bits(self) -> "pd.DataFrame":
        """The code's bits, note by note. With each voice's `end_information` they add up to `bits`.

        A reference is shared by its notes, and a rule's body by the notes of all its uses.
        """
        import pandas as pd

        rows = []
        for strand, bits in zip(self.strands, shares.by_symbol(self.grammar), strict=True):
            # A symbol that leads from one note to another is paid by the later.
            notes = np.array(strand.last or range(len(bits) - 1), np.int64)
            own = np.bincount(notes, bits[:-1], 1).tolist()
            ends = [None] * (len(own) - 1) + [bits[-1]]
            rows += [
                (strand.piece, strand.voice, at + 1, own[at], end) for at, end in enumerate(ends)
            ]
        return pd.DataFrame(
            rows, columns=["piece", "voice", "note", "information", "end_information"]
        )

    def row(self) -> dict[str, Any]:
        """The fields that `melogram compress` prints."""
        names = ["piece", "length", "size", "bits", "seconds", "lower_bound", "rules", "transforms"]
        return {name: getattr(self, name) for name in names}

    def to_text(self) -> str:
        """The grammar in the form of the thesis's Appendix A."""
        return text.listing(self)

    def to_dcg(self) -> str:
        """A Prolog DCG, in which `phrase(s, X)` gives the input."""
        return text.dcg(self)

    def to_json(self) -> str:
        """All of this value, as `load_grammar` reads it."""
        return storage.dumps(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_json`, `to_dcg` or `to_text`, for the suffix .json, .pl or .txt."""
        writers = {".json": self.to_json, ".pl": self.to_dcg, ".txt": self.to_text}
        suffix = saving.check_suffix(Path(path), writers, "a grammar")
        saving.write(Path(path), writers[suffix]().encode(errors="backslashreplace"))

    def __repr__(self) -> str:
        return text.grammar_text(self)

    def _repr_svg_(self) -> str | None:
        from melogram.drawing.sheets import excerpt_svg

        return (
            excerpt_svg(self.source, self.brackets())
            if self.source and self.found.grammar
            else None
        )
