"""The DCML note tables of Schumann's Kinderszenen, against their own columns."""

from collections import Counter
from fractions import Fraction
from pathlib import Path

import pandas as pd

import melogram as mg

FIELDS = ["onset", "pitch", "name", "duration", "bar", "beat"]


def stated_notes(table):
    """Each row's values for FIELDS, worked out from the table alone."""
    return Counter(
        (
            round(float(Fraction(row.quarterbeats_all_endings)), 6),
            int(row.midi),
            row.name,
            round(float(row.duration_qb), 6),
            int(row.mn),
            round(float(1 + Fraction(row.mn_onset) * int(row.timesig.split("/")[1])), 6),
        )
        for row in table.itertuples()
    )


def compare_table(path):
    """Every row but a grace note must be read, and merging ties must leave the struck notes."""
    table = pd.read_csv(path, sep="\t", dtype=str)
    tied_from_graces = ((table.duration == "0") & (table.tied == "1")).sum()
    table = table[table.duration != "0"]
    read = mg.notes(mg.load(path, ties="split", chords="spell"), voice="all").round(6)
    ours, theirs = Counter(map(tuple, read[FIELDS].values.tolist())), stated_notes(table)
    struck = (~table.tied.isin(["0", "-1"])).sum() + tied_from_graces
    differing = max((ours - theirs).total(), (theirs - ours).total())
    differing += abs(len(mg.load(path, chords="spell")[0]) - struck)
    return {"piece": path.stem, "notes": ours.total(), "differing": differing, "causes": []}


def compare(folder: Path) -> list[dict]:
    """A row for each table in a folder. No difference is expected, so none has a cause."""
    return [compare_table(path) for path in sorted(folder.rglob("*.tsv"))]
