"""The subjects of twelve fugues, as David Meredith encoded them from Algomus's analyses."""

import re

import numpy as np

import melogram as mg
from melogram.tasks.patterns.exchange import points


def _points(path):
    """Rows of onset in tatums, pitch and duration."""
    rows = []
    for onset, letter, sign, octave, duration in re.findall(
        r"\((\d+) ([A-G])(\w*?)(\d) (\d+)", path.read_text()
    ):
        alter = sign.lower().count("s") - sign.lower().count("f")
        rows.append((onset, "C.D.EF.G.A.B".index(letter) + alter + 12 * int(octave) + 12, duration))
    return np.array(rows, float)


def fugues(data):
    """Fugues 1 to 12 of Book I, and their patterns by name. The subject is S."""
    for number, folder in enumerate(sorted(data.glob("wtc/subject-notes/bwv*")), 1):
        piece = mg.load(data / f"wtc/fugues/wtc1f{number:02}.krn", progress=False)[0]
        whole, onsets = _points(next(folder.glob("*.opnd"))), np.unique(piece.notes["onset"])
        tatums = np.unique(whole[:, 0])
        scale = (onsets[8] - onsets[0]) / (tatums[8] - tatums[0])
        first = points(piece, np.arange(len(piece)))[0][0]
        patterns = {
            kind.name: [
                [(first + scale * (it[0] - tatums[0]), it[1]) for it in _points(path)]
                for path in sorted(kind.glob("*.opnd"))
            ]
            for kind in sorted(folder.iterdir())
            if kind.is_dir() and "-alt-" not in kind.name
        }
        yield piece.name, piece, patterns
