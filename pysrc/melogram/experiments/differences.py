"""Comparing each cell of an experiment with the best comparable one, by a paired bootstrap."""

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


class Metric(NamedTuple):
    """How a task's headline result is computed from the rows of its pieces.

    It is the sum of the column `amount`, divided by the sum of the column `size`, or by the number
    of pieces if `size` is None.
    """

    name: str
    amount: str
    size: str | None
    more_is_better: bool


# The keys are tasks, except that `compare` has two metrics, and the option `measure` picks one.
METRICS = {
    "bits_per_note": Metric("bits_per_note", "bits", "notes", False),
    "chapter_bits_per_note": Metric("chapter_bits_per_note", "chapter_bits", "notes", False),
    "evaluate": Metric("head_accuracy", "head_accuracy", None, True),
    "compress": Metric("ratio", "size", "length", False),
    "errors": Metric("f_measure", "f_measure", None, True),
    "classify": Metric("accuracy", "correct", None, True),
    "patterns": Metric("establishment_f1", "establishment_f1", None, True),
}
_ALSO_EVALUATED = [
    Metric("span_accuracy", "span_accuracy", None, True),
    Metric("f1", "right", "mean_ends", True),
]
# Two cells can be compared only if they agree in their corpus and in these.
TERMS = [*comparison.TERMS, "labels", "annotations"]
COLUMNS = ["task", "terms", "setting", "figure", "value", "low", "high", "difference"]
COLUMNS += ["difference_low", "difference_high", "pieces"]


def rows(task: str, results: Sequence[CellResult], measure: str) -> Iterator[Row]:
    """Yield a row of the table of differences for each cell that reports a metric of the task.

    Cells are grouped by corpus and by the settings in TERMS, and are ranked within each group.
    """
    metrics = [METRICS[measure if task == "compare" else task]]
    for metric in metrics + _ALSO_EVALUATED * (task == "evaluate"):
        yield from _rows(task, results, metric)


def _rows(task: str, results: Sequence[CellResult], metric: Metric) -> Iterator[Row]:
    cells = [
        (it.cell.settings | it.row, it) for it in results if it.row.get(metric.name) is not None
    ]
    keys = [key for key in KEYS[task] if any(row[key] is not None for row, _ in cells)]
    varying = [key for key in (*keys, "codes") if len({row.get(key) for row, _ in cells}) > 1]
    terms = ["corpus", *(key for key in varying if key in TERMS)]
    settings = [key for key in varying if key not in terms] or keys[-1:]
    groups: dict[str, list[tuple[Row, CellResult]]] = defaultdict(list)
    for row, result in cells:
        groups[_words(row, terms)].append((row, result))
    for words, group in groups.items():
        for at, figures in _ranked([result for _, result in group], metric):
            names = {"task": task, "terms": words, "setting": _words(group[at][0], settings)}
            yield names | {"figure": metric.name} | figures


def _ranked(group: list[CellResult], metric: Metric) -> Iterator[tuple[int, Row]]:
    """Yield each cell's index in the group and its statistics, best first.

    Values and confidence intervals are computed over the pieces that all the cells have.
    """
    tables = [
        {
            (it["piece"], it.get("voice") or 0): it
            for it in cell.pieces
            if it[metric.amount] is not None
        }
        for cell in group
    ]
    shared = sorted(set(tables[0]).intersection(*tables))

    def column(name: str | None) -> Floats:
        values = [[table[piece][name] if name else 1 for piece in shared] for table in tables]
        return np.array(values, np.float64)

    amounts, sizes = column(metric.amount), column(metric.size)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = amounts.sum(axis=1) / sizes.sum(axis=1)
    # A cell that keeps all its pieces uses its reported value, as its bits by piece may be NaN.
    whole = [len(table) == len(shared) for table in tables]
    values = np.where(whole, [cell.row[metric.name] for cell in group], values)
    order = np.argsort(-values if metric.more_is_better else values, kind="stable")
    intervals = (
        bootstrap.intervals(amounts[order], sizes[order], 0) if shared else [{}] * len(group)
    )
    for at, interval in zip(order.tolist(), intervals, strict=True):
        estimates = {"value": values[at], "difference": values[at] - values[order[0]]}
        yield at, estimates | interval | {"pieces": len(shared)}


def _words(row: Row, keys: list[str]) -> str:
    """Describe some settings of a row in one line, such as 'chorales185 unit=phrase'."""
    bare = ("corpus", "model", "method", "viewpoint")
    return " ".join(
        f"{key}=" * (key not in bare) + str(row[key]) for key in keys if row[key] is not None
    )
