"""Labels files: rows of piece and label."""

import csv
import io
import re
from pathlib import Path

from melogram.exceptions import ScoreError
from melogram.scores import files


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
