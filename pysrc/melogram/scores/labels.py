"""Labels files: rows of piece and label."""

import csv
import io
import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from melogram.exceptions import MelogramWarning, ScoreError
from melogram.scores import files
from melogram.scores.corpus import Corpus
from melogram.scores.piece import Piece

Labels = str | os.PathLike[str] | Mapping[str, object] | None


def with_labels(corpus: Corpus, labels: Labels) -> list[Piece]:
    """The pieces, with labels from a file or a mapping in place of their own."""
    if labels is None:
        return list(corpus)
    if isinstance(labels, str | os.PathLike):
        found = read_labels(Path(labels), corpus.names)
    else:
        found = {str(name): str(it) for name, it in labels.items() if it is not None and it == it}
    spellings = sorted(set(found.values()), key=str.lower)
    for one, other in pairwise(spellings):
        if one.lower() == other.lower():
            message = f"the labels {one!r} and {other!r} are taken to be two families"
            warnings.warn(message, MelogramWarning, stacklevel=3)
    return [replace(piece, label=found.get(piece.name)) for piece in corpus]


def read_labels(path: Path, names: list[str]) -> dict[str, str]:
    """The labels of some pieces, which the file may call by their files' names.

    The piece comes first and the label second, unless a header names the columns `piece` and
    `label`. A title, a header and rows for other pieces name none of these, and are passed over.
    """
    text = files.read_text(path)
    known = {name.lower(): name for name in names} | {name: name for name in names}
    labels: dict[str, str] = {}
    for line, name, label in max((_rows(text, it, known) for it in ",;\t|"), key=len):
        if labels.setdefault(name, label) != label:
            raise ScoreError(f"{path}, line {line}: {name} already has the label {labels[name]!r}")
    return labels


def _rows(text: str, separator: str, known: dict[str, str]) -> list[tuple[int, str, str]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    found, piece, label = [], 0, 1
    for row in ([cell.strip() for cell in row] for row in reader):
        headings = [cell.lower() for cell in row]
        if "piece" in headings and "label" in headings:
            piece, label = headings.index("piece"), headings.index("label")
        elif len(row) > max(piece, label) and row[label]:
            stem = re.sub(r"\.[A-Za-z]+$", "", row[piece])
            spellings = (row[piece], row[piece].lower(), stem, stem.lower())
            if name := next((known[it] for it in spellings if it in known), None):
                found.append((reader.line_num, name, row[label]))
    return found
