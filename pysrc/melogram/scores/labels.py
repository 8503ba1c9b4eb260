"""Reading labels, such as tune families, from a file with a row for each piece."""

import csv
import io
import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

from melogram.exceptions import MelogramWarning, ScoreError, unknown
from melogram.scores import files
from melogram.scores.corpus import Corpus
from melogram.scores.piece import Piece

Labels = str | os.PathLike[str] | Mapping[str, object] | None


class _Row(NamedTuple):
    line: int
    name: str
    label: str


def with_labels(corpus: Corpus, labels: Labels) -> list[Piece]:
    """Return the pieces with labels from a file or a mapping in place of their own.

    A label that names no piece is warned of, since a misspelt name would leave a tune unlabelled.
    """
    if labels is None:
        return list(corpus)
    if isinstance(labels, str | os.PathLike):
        found, strays = read_labels(Path(labels), corpus.names)
    else:
        found = {str(name): str(it) for name, it in labels.items() if it is not None and it == it}
        strays = sorted(set(found) - set(corpus.names))
    if strays and (bare := [name for name in corpus.names if name not in found]):
        message = (
            f"{len(strays):,} label(s) name no piece, and {len(bare):,} piece(s) have no label; "
            + unknown("piece", strays[0], bare)
        )
        warnings.warn(message, MelogramWarning, stacklevel=3)
    spellings = sorted(set(found.values()), key=str.lower)
    for one, other in pairwise(spellings):
        if one.lower() == other.lower():
            message = f"the labels {one!r} and {other!r} are taken to be two families"
            warnings.warn(message, MelogramWarning, stacklevel=3)
    return [replace(piece, label=found.get(piece.name)) for piece in corpus]


def read_labels(path: Path, names: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the label of each named piece, and the names in the file that match no piece.

    A piece may be named by its file. The piece comes first and the label second, unless a header
    names the columns `piece` and `label`. A title and a header are ignored.
    """
    text = files.read_text(path)
    known = {name.lower(): name for name in names} | {name: name for name in names}
    readings = (_rows(text, separator, known) for separator in ",;\t|")
    rows = max(readings, key=lambda rows: sum(row.name in known for row in rows))
    labels: dict[str, str] = {}
    for line, name, label in rows:
        if name in known and labels.setdefault(name, label) != label:
            raise ScoreError(f"{path}, line {line}: {name} already has the label {labels[name]!r}")
    families = set(labels.values())
    body = dropwhile(lambda row: row.label not in families, rows)
    return labels, [row.name for row in body if row.name not in known]


def _rows(text: str, separator: str, known: dict[str, str]) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    found, piece, label = [], 0, 1
    for row in ([cell.strip() for cell in row] for row in reader):
        headings = [cell.lower() for cell in row]
        if "piece" in headings and "label" in headings:
            piece, label = headings.index("piece"), headings.index("label")
        elif len(row) > max(piece, label) and row[label]:
            stem = re.sub(r"\.[A-Za-z]+$", "", row[piece])
            spellings = (row[piece], row[piece].lower(), stem, stem.lower())
            name = next((known[it] for it in spellings if it in known), row[piece])
            found.append(_Row(reader.line_num, name, row[label]))
    return found
