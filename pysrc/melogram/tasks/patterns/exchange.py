"""Reading and writing patterns in the file formats of MIREX and Dezrann."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from melogram.arrays import Ints
from melogram.exceptions import MelogramError
from melogram.scores import files
from melogram.scores.metre import beat_length
from melogram.scores.piece import Piece
from melogram.tasks.patterns.scoring import Annotations, Points

_NEAR = 1e-3


def points(piece: Piece, notes: Ints) -> Points:
    """Return the notes at some indices as sorted (onset, pitch) points.

    Onsets are in quarter notes. A pickup bar comes before time 0.
    """
    first = piece.notes[piece.notes["onset"].argmin()]
    (count, unit), origin = first["metre"].tolist(), 0.0
    if unit and first["bar"] == 0:
        origin = first["onset"] - (first["beat"] - 1) * beat_length(count, unit) + 4 * count / unit
    pairs = piece.notes[["onset", "pitch"]][notes].tolist()
    return sorted({(round(float(onset - origin), 7), float(pitch)) for onset, pitch in pairs})


def mirex(patterns: Annotations) -> str:
    """Format patterns as the text of the MIREX task Discovery of Repeated Themes and Sections."""
    lines = []
    for number, pattern in enumerate(patterns, 1):
        lines.append(f"pattern{number}\n")
        for count, occurrence in enumerate(pattern, 1):
            lines.append(f"occurrence{count}\n")
            lines += [f"{onset:.5f}, {pitch:.5f}\n" for onset, pitch in occurrence]
    return "".join(lines)


def dezrann(rows: list[dict[str, Any]]) -> str:
    """Format occurrences as Dezrann labels. A row with no voice is labelled over all the staves."""
    labels = [
        {"type": f"{row['kind']} {row['pattern']}", "start": row["onset"]}
        | {"duration": row["duration"], "tag": f"P{row['pattern']} {row['transform']}".strip()}
        | ({"staff": str(row["voice"])} if "voice" in row else {})
        for row in rows
    ]
    return '{"labels": [\n' + ",\n".join(f"  {json.dumps(it)}" for it in labels) + "\n]}\n"


def read(path: Path, piece: Piece | None) -> Annotations:
    """Read annotated patterns from a MIREX file, a Dezrann file (.dez) or a folder of JKUPDD.

    Dezrann labels give only times, so their notes are taken from `piece`.
    """
    text = _jkupdd_text(path) if path.is_dir() else files.read_text(path)
    is_dezrann = path.suffix.lower() == ".dez"
    patterns = _parse_dezrann(path, text, piece) if is_dezrann else _parse_mirex(path, text)
    patterns = [kept for pattern in patterns if (kept := [it for it in pattern if it])]
    if piece and not patterns:
        raise MelogramError(f"{path}: it has no pattern")
    return patterns


def _jkupdd_text(folder: Path) -> str:
    """Join the annotations of a JKUPDD folder that MIREX's polyphonic task uses, as MIREX text."""
    patterns = sorted(folder.glob("repeatedPatterns/*/*/occurrences/csv"))
    return "".join(
        "pattern\n"
        + "".join(f"occurrence\n{files.read_text(it)}\n" for it in sorted(pattern.glob("*.csv")))
        for pattern in patterns
        if pattern.parts[-4] not in ("barlowAndMorgenstern", "tomCollinsMisc")
    )


def _parse_mirex(path: Path, text: str) -> Annotations:
    patterns: list[list[list[tuple[float, float]]]] = []
    for number, line in enumerate(text.lower().splitlines(), 1):
        cells = re.findall(r"[^\s,;\"]+", line)
        if cells and cells[0].startswith("pattern"):
            patterns.append([])
        elif patterns and cells and cells[0].startswith("occurrence"):
            patterns[-1].append([])
        elif patterns and cells:
            try:
                onset, pitch = map(float, cells)
                patterns[-1][-1].append((onset, pitch))
            except (ValueError, IndexError):
                raise MelogramError(
                    f"{path}, line {number}: {line.strip()[:40]!r} is not an occurrence's "
                    "'onset, pitch'"
                ) from None
    return patterns


def _parse_dezrann(path: Path, text: str, piece: Piece | None) -> Annotations:
    """Return the notes of `piece` under each label, as one pattern for each type of label.

    A label's ioi reaches the onset of its last note, and its duration the end of that note. A label
    with no type is grouped by its tag.
    """
    if piece is None:
        return []
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise MelogramError(f"{path}, line {error.lineno}: it is not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        content = None
    labels = content.get("labels") if isinstance(content, dict) else None
    if not isinstance(labels, list) or not all(isinstance(label, dict) for label in labels):
        raise MelogramError(f"{path}: it is not a list of Dezrann labels")
    # In the earlier form of the format, which had actual-duration, a duration was an ioi.
    earlier = any("actual-duration" in label for label in labels)
    to_end, to_onset = ("actual-duration", "duration") if earlier else ("duration", "ioi")
    patterns, onsets = defaultdict(list), piece.notes["onset"]
    for number, label in enumerate(labels, 1):
        place = f"{path}, label {number}"
        start, staff = _time(place, label, "start"), str(label.get("staff", ""))
        lengths = [(to_end, -_NEAR), ("ioi", _NEAR), (to_onset, _NEAR)]
        ends = (start + _time(place, label, it) + edge for it, edge in lengths if label.get(it))
        within = (onsets >= start - _NEAR) & (onsets < next(ends, -np.inf))
        within &= piece.notes["voice"] == float(staff) if staff.isdecimal() else True
        kind = str(label.get("type") or label.get("tag") or "")
        patterns[kind].append(points(piece, np.flatnonzero(within)))
    return list(patterns.values())


def _time(place: str, label: dict[str, Any], field: str) -> float:
    try:
        return float(label[field])
    except (KeyError, ValueError, TypeError, OverflowError):
        raise MelogramError(f"{place}: its {field!r} must be a number of quarter notes") from None
