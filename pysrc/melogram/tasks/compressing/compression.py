"""What `compress` gives: the rules, with their tables, texts and files."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from melogram import saving
from melogram.libraries import pd
from melogram.slg import shares
from melogram.tasks.compressing import storage, text
from melogram.tasks.compressing.rules import Rules

_OCCURRENCE = "rule transform depth piece voice first_note last_note bar beat"


class Compression(Rules):
    """A straight-line grammar of some music or bytes, with the notes that its rules cover.

    `compress`, `compress_bytes` and `load_grammar` return one. The start rule is S, and the other
    rules are R1, R2 and so on. The methods lzw, bwt, gzip and xz give a `size` and `bits` but no
    grammar. Their `rules` are empty, and whatever needs a grammar raises `MelogramError`.

    Attributes
    ----------
    piece
        The name of the piece or file, or a text such as "3 pieces".
    viewpoint
        The name of the viewpoint that was compressed, or "bytes".
    method
        The name of the method that found the grammar.
    length
        The number of symbols in the input, with one separator between each two voices.
    seconds
        The wall time of the search.
    found
        The result of the search, from which `size`, `bits`, `lower_bound` and `grammar` are read.
    strands
        For each voice, where its symbols came from: the piece, the voice's number, and each
        symbol's notes, bar and beat.
    meanings
        The viewpoint's value for each of the integers in `grammar`. It is empty if the integers are
        the values themselves.
    source
        The `Piece` that was compressed, if there was just one, and otherwise None. It is not saved.

    Examples
    --------
    >>> import melogram as mg
    >>> grammar = mg.compress([60, 62, 64] * 3)
    >>> grammar.length, grammar.size
    (9, 8)
    >>> grammar.expand("R1")
    [60, 62, 64]
    >>> grammar.occurrences()[["rule", "first_note", "last_note"]].values.tolist()
    [['R1', 1, 3], ['R1', 4, 6], ['R1', 7, 9]]
    """

    def occurrences(self) -> "pd.DataFrame":
        """List every use of every rule, including the uses within other rules.

        Returns
        -------
        pandas.DataFrame
            A row for each use, in order of rule and then of place. The columns are:

            - ``rule``, and the ``transform`` that this use applies to it, in words, if any.
            - ``depth``, which is 1 for a use in S, 2 for a use within that one, and so on.
            - ``piece``, ``voice``, ``first_note`` and ``last_note``. Notes count from 1 within the
              voice.
            - ``bar`` and ``beat``, where the use begins.
        """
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
        """List the rules, with how widely each is used.

        Returns
        -------
        pandas.DataFrame
            A row for each ``rule``, with the number of ``pieces`` that use it, its number of
            ``occurrences``, its ``length`` and the ``symbols`` that it expands to. The rules that
            most pieces share come first, and among those the ones that cover most symbols.
        """
        uses = self.occurrences().groupby("rule", sort=False)["piece"]
        table = uses.agg(pieces="nunique", occurrences="size").reset_index()
        words = dict(zip(self.names, self.words[self.grammar.strings :], strict=True))
        table["length"] = [len(words[rule]) for rule in table["rule"]]
        table["symbols"] = table["rule"].map(words)
        order = table.assign(cover=table["length"] * table["occurrences"])
        order = order.sort_values(["pieces", "cover"], ascending=False, kind="stable")
        return table.loc[order.index].reset_index(drop=True)

    def note_bits(self) -> "pd.DataFrame":
        """Share the bits of the code among the notes.

        The bits of a reference are shared by the notes that it covers, and the bits of a rule's
        body by the notes of all its uses.

        Returns
        -------
        pandas.DataFrame
            A row for each note, with its ``piece``, its ``voice``, its number ``note`` from 1, and
            its ``information`` in bits. The last note of a voice also has the ``end_information``
            of stopping there. Those two columns together add up to `bits`.
        """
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
        """Summarise the grammar as the row that ``melogram compress --format json`` prints.

        Returns
        -------
        dict
            The values of ``piece``, ``length``, ``size``, ``bits``, ``seconds``, ``lower_bound``,
            ``rules`` and ``transforms``, by name.
        """
        names = ["piece", "length", "size", "bits", "seconds", "lower_bound", "rules", "transforms"]
        return {name: getattr(self, name) for name in names}

    def to_text(self) -> str:
        """Write the grammar in the form of Appendix A of Humphreys's thesis.

        Returns
        -------
        str
            The rules, of which r1 is the start rule; the transforms in use; and the grammar's size.
        """
        return text.listing(self)

    def to_dcg(self) -> str:
        """Write the grammar as a Prolog definite clause grammar.

        Returns
        -------
        str
            A program in which ``phrase(s, X)`` gives the input. A transformed reference is spelled
            out as a rule of its own.
        """
        return text.dcg(self)

    def to_json(self) -> str:
        """Write the grammar as JSON, in the form that `load_grammar` reads.

        Returns
        -------
        str
            The grammar, its figures and the places of its symbols, without the score itself.
        """
        return storage.dumps(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the grammar to a file.

        Parameters
        ----------
        path
            The file to write. The suffix .json chooses `to_json`, .pl chooses `to_dcg`, and .txt
            chooses `to_text`.
        """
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
