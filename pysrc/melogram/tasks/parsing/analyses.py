"""The parses of several melodies, as tables and as reductions."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, Literal, get_args

from melogram.exceptions import MelogramError, unknown
from melogram.libraries import pd
from melogram.models import trees
from melogram.models.message import content_of, place_of
from melogram.scores.listing import context_columns
from melogram.scores.piece import Piece
from melogram.tasks.parsing import reduction
from melogram.tasks.parsing.parses import Parses

Rows = Literal["parses", "notes", "nodes", "spans"]


class Analyses(list[Parses]):
    """A list that has the `Parses` of each of some melodies or phrases, in order.

    `parse` returns one.

    Examples
    --------
    >>> import melogram as mg
    >>> analyses = mg.parse([60, 62, 64], uniform=True, unit="melody")
    >>> analyses.table("notes")["role"].tolist()
    ['structural', 'passing', 'structural']
    """

    def table(self, rows: Rows = "parses") -> "pd.DataFrame":
        """Lay the parses out as a table.

        Parameters
        ----------
        rows
            What a row is: one of the best "parses"; one of the "notes" or "nodes" of such a parse;
            or one of the "spans" that are a constituent in any parse at all.

        Returns
        -------
        pandas.DataFrame
            Every row has its ``piece``, ``voice`` and ``phrase``. Notes count from 1 within the
            melody or phrase that was parsed. The other columns depend on ``rows``:

            - "parses" has the ``rank``, ``log2_probability``, ``posterior`` and
              ``relative_probability`` of the `Parse`; the ``parses`` and ``entropy`` of its
              `Parses`; and the ``tree`` as bracketed text.
            - "notes" has the parse's ``rank``, the number of the ``note``, its ``pitch`` or
              ``symbol``, its ``role``, its ``depth`` and the number of its ``parent``, which is 0
              if it has none. Its ``name``, ``onset``, ``duration``, ``bar``, ``beat``, ``metre``
              and ``key`` follow, so that the table can be corrected and read back as a treebank.
              To that end ``phrase`` has the marked phrases of a melody that is parsed whole.
            - "nodes" has the parse's ``rank``, the numbers of the ``node`` and of its ``parent``,
              its ``symbol``, the ``rule`` that expands it, the values that the rule ``draws``, its
              ``first_note`` and ``last_note``, its ``head_note`` if it has one, and its
              ``posterior``.
            - "spans" has the columns of `Parses.spans`.
        """
        if rows not in get_args(Rows):
            raise MelogramError(unknown("kind of row", rows, get_args(Rows)))
        table = pd.DataFrame([row for parses in self for row in _rows(parses, rows)])
        whole = [name for name in ("voice", "phrase", "parent") if name in table]
        return table.astype(dict.fromkeys(whole, "Int64"))

    def reductions(self) -> list[Piece]:
        """Make a score of each melody's reductions, from the best parse of each of its phrases.

        Returns
        -------
        list of Piece
            A piece for each melody, which `save` can write. Its first voice has every note, each
            further voice has one level of elaboration fewer, and the last has the structural notes
            alone.
        """
        scores = []
        for _, group in groupby(self, lambda it: (it.melody.name, place_of(it.melody)["voice"])):
            best = [parses[0] for parses in group]
            phrases = [parse.reductions()[-1] for parse in best]
            scores.append(
                reduction.stacked(phrases, [depth for it in best for _, depth in it.roles])
            )
        return scores

    def __repr__(self) -> str:
        return "\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(parses._repr_html_() for parses in self)


def _rows(parses: Parses, kind: Rows) -> Iterable[dict[str, Any]]:
    melody, place = parses.melody, place_of(parses.melody)
    if kind == "spans":
        yield from (place | row for row in parses.span_rows())
        return
    for parse in parses:
        ranked = place | {"rank": parse.rank}
        if kind == "parses":
            overall = {"parses": parses.parses, "entropy": parses.entropy}
            yield parse.figures() | overall | {"tree": parse.bracketed()}
        elif kind == "nodes":
            yield from (ranked | row for row in trees.node_rows(parse.root))
        else:
            what, values = content_of(melody)
            roles, depths = zip(*parse.roles, strict=True)
            columns = {"note": range(1, len(melody) + 1), what: values, "role": roles}
            columns |= {"depth": depths, "parent": parse.parents, **context_columns(melody)}
            if melody.part is None and melody.top in melody.marked:
                columns["phrase"] = melody.notes["phrase"].tolist()
            rows = zip(*columns.values(), strict=True)
            yield from (ranked | dict(zip(columns, row, strict=True)) for row in rows)
