"""Which rows of a note list make each piece, and each staff of a piece."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import TypeVar

from melogram.scores.readers import cells
from melogram.scores.readers.table.columns import Table, role_of
from melogram.scores.score import ReadError

# Columns that describe a note, and so may sort notes into bands without naming staves or pieces.
_DESCRIPTIVE = re.compile(
    r"veloc|^vel$|dynamic|loud|pitch|^pc$|freq|alter|accid|dur|notevalue|scalar|beat|tatum"
    r"|div|onset|chord|tremolo|volta|^mc|section|segment|motif|pattern|lyric|artic|finger|parent"
)

Label = TypeVar("Label", bound=Hashable)


def grouped(rows: Iterable[int], labels: Sequence[Label]) -> dict[Label, list[int]]:
    """Some rows under each of their labels, in order of first appearance."""
    groups = defaultdict(list)
    for row in rows:
        groups[labels[row]].append(row)
    return groups


def labels_in(table: Table, roles: Sequence[str], optional: str = "") -> list[tuple[str, ...]]:
    """Return each row's values in the columns that have some roles.

    The preferred column is always used, and another only if it divides the rows further. A column
    with the `optional` role is never the preferred one, so it does not name a lone piece or voice.
    """
    labels: list[tuple[str, ...]] = [()] * len(table.lines)
    for role in (*roles, optional) if optional else roles:
        for heading in table.headings(role):
            if best := role != optional and not labels[0]:
                table.full(heading, role)
            column = map(cells.label, table.columns[heading])
            finer = [(*label, cell) for label, cell in zip(labels, column, strict=True)]
            if best or len(set(finer)) > len(set(labels)):
                labels = finer
    return labels


def refuse_unknown_groups(
    table: Table, voices: list[list[int]], onsets: list[float], durations: list[float]
) -> None:
    """Refuse a table in which an unknown column divides a voice into pieces or staves."""
    for index, (heading, column) in enumerate(table.columns.items()):
        if role_of(heading) or _DESCRIPTIVE.search(heading) or "" in column:
            continue
        may_name_pieces = not index or heading.endswith(("id", "name"))
        affected = 0
        for rows in voices:
            groups = list(grouped(rows, column).values())
            if not 1 < len(groups) <= len(rows) / 2:
                continue
            blocks = len(list(groupby(rows, column.__getitem__))) == len(groups)
            if not onsets:
                found = may_name_pieces and blocks and 3 * len(groups) <= len(rows)
            elif blocks and _start_again(groups, onsets):
                found = True
            else:
                found = _run_together(groups, onsets, durations)
            affected += found * len(rows)
        # In a large table, a short voice may meet the test by chance.
        if 4 * affected >= len(table.lines):
            raise ReadError(
                f"the column {table.written.get(heading, heading)!r} seems to tell pieces or "
                "staves apart: name it 'piece', 'staff' or 'voice', or else remove it"
            )


def _start_again(blocks: list[list[int]], onsets: list[float]) -> bool:
    """Whether time goes forwards within each block of rows, and back between two of them."""
    forwards = all(onsets[a] <= onsets[b] for block in blocks for a, b in pairwise(block))
    return forwards and any(onsets[b[0]] < onsets[a[-1]] for a, b in pairwise(blocks))


def _run_together(groups: list[list[int]], onsets: list[float], durations: list[float]) -> bool:
    """Whether each group sounds for most of its span, and they often sound at the same time."""
    rows = [row for group in groups for row in group]
    starts = sorted({onsets[row] for row in rows})
    following = dict(pairwise([*starts, starts[-1] + 1]))
    ends = {at: onsets[at] + durations[at] if durations else following[onsets[at]] for at in rows}

    def sounding(group: list[int]) -> float:
        total, reached = 0.0, starts[0]
        for row in sorted(group, key=onsets.__getitem__):
            total += max(ends[row] - max(onsets[row], reached), 0)
            reached = max(reached, ends[row])
        return total

    apart = sum(map(sounding, groups))
    spans = sum(max(map(ends.__getitem__, it)) - min(map(onsets.__getitem__, it)) for it in groups)
    return 2 * apart >= spans and apart > 1.25 * sounding(rows)
