"""Each cell of an experiment against the best one on the same terms, with paired intervals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats
from melogram.experiments.files import KEYS
from melogram.experiments.plans import Row
from melogram.experiments.running import CellResult
from melogram.tasks.comparing import comparison
from melogram.tasks.held_out import bootstrap


class Figure(NamedTuple):
    """A cell's figure is the sum of its pieces' `amount`, over their `size` or their number."""

    name: str
    amount: str
    size: str | None
    more_is_better: bool


# By task; but `compare` has two figures, of which the experiment's `measure` chooses one.
FIGURES = {
    "bits_per_note": Figure("bits_per_note", "bits", "notes", False),
    "chapter_bits_per_note": Figure("chapter_bits_per_note", "chapter_bits", "notes", False),
    "compress": Figure("ratio", "size", "length", False),
    "errors": Figure("f_measure", "f_measure", None, True),
    "classify": Figure("accuracy", "correct", None, True),
    "patterns": Figure("establishment_f1", "establishment_f1", None, True),
}
# Two cells can be compared only if they agree in their corpus and in these.
TERMS = [*comparison.TERMS, "labels", "annotations"]
COLUMNS = ["task", "terms", "setting", "figure", "value", "low", "high", "difference"]
COLUMNS += ["difference_low", "difference_high", "pieces"]


def rows(task: str, results: Sequence[CellResult], measure: str) -> Iterator[Row]:
    """Give a row for each cell that has the task's figure, in groups of the same terms."""
    figure = FIGURES[measure if task == "compare" else task]
    cells = [(it.cell.settings | it.row, it) for it in results if figure.name in it.row]
    keys = [key for key in KEYS[task] if any(row[key] is not None for row, _ in cells)]
    varying = [key for key in (*keys, "codes") if len({row.get(key) for row, _ in cells}) > 1]
    terms = ["corpus", *(key for key in varying if key in TERMS)]
    settings = [key for key in varying if key not in terms] or keys[-1:]
    groups: dict[str, list[tuple[Row, CellResult]]] = defaultdict(list)
    for row, result in cells:
        groups[_words(row, terms)].append((row, result))
    for words, group in groups.items():
        for at, figures in _ranked([result for _, result in group], figure):
            names = {"task": task, "terms": words, "setting": _words(group[at][0], settings)}
            yield names | {"figure": figure.name} | figures


def _ranked(group: list[CellResult], figure: Figure) -> Iterator[tuple[int, Row]]:
    """Give each cell's place in the group and its figures, best first.

    Values and intervals alike are over the pieces that every cell of the group has.
    """
    tables = [
        {it["piece"]: it for it in own.pieces if it[figure.amount] is not None} for own in group
    ]
    shared = sorted(set(tables[0]).intersection(*tables))

    def column(name: str | None) -> Floats:
        values = [[table[piece][name] if name else 1 for piece in shared] for table in tables]
        return np.array(values, np.float64)

    amounts, sizes = column(figure.amount), column(figure.size)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = amounts.sum(axis=1) / sizes.sum(axis=1)
    # A cell that has lost no piece has its own figure, even if its pieces have no share of that.
    whole = [len(table) == len(shared) for table in tables]
    values = np.where(whole, [own.row[figure.name] for own in group], values)
    order = np.argsort(-values if figure.more_is_better else values, kind="stable")
    intervals = (
        bootstrap.intervals(amounts[order], sizes[order], 0) if shared else [{}] * len(group)
    )
    for at, interval in zip(order.tolist(), intervals, strict=True):
        own = {"value": values[at], "difference": values[at] - values[order[0]]}
        yield at, own | interval | {"pieces": len(shared)}


def _words(row: Row, keys: list[str]) -> str:
    bare = ("corpus", "model", "method", "viewpoint")
    return " ".join(
        f"{key}=" * (key not in bare) + str(row[key]) for key in keys if row[key] is not None
    )
