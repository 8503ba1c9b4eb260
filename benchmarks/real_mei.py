"""The 53 sample pieces of the Music Encoding Initiative, against verovio's MIDI.

A note is an onset and a pitch. Where the two readings differ, the file is edited so as to take
away one cause at a time, and verovio plays it again; melogram always reads the file as published.
A cause is named if some notes that differed agree after its edit. Any note that still differs after
all the edits, which are in mei_peer.py, is unexplained and fails the benchmark.
"""

import warnings
from pathlib import Path
from xml.etree import ElementTree

import melogram as mg
from mei_peer import EDITS, MEI, TOLERANCE, parts_as_score, played


def differences(ours, theirs):
    """The notes of either reading that the other does not have."""

    def unmatched(notes, others):
        onsets = {}
        for onset, pitch in others:
            onsets.setdefault(pitch, []).append(onset)
        return {
            (onset, pitch)
            for onset, pitch in notes
            if not any(abs(onset - other) < TOLERANCE for other in onsets.get(pitch, ()))
        }

    return unmatched(ours, theirs) | unmatched(theirs, ours)


def trace(path):
    """How many notes a piece has, how many differ from verovio's, and the causes."""
    with warnings.catch_warnings(action="ignore"):
        (piece,) = mg.load(path, chords="spell")
    ours = set(piece.notes[["onset", "pitch"]].tolist())
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{MEI}}}")
    music, causes = root.find("music"), []
    # Verovio crashes on parts, so it gives none of the notes of such a file as it stands.
    if in_parts := music.find(".//parts") is not None:
        parts_as_score(music)
        causes.append(parts_as_score.__doc__)
    differing = differences(ours, played(music))
    count = len(ours if in_parts else differing)
    for edit in EDITS:
        if not differing:
            break
        before = ElementTree.tostring(music)
        edit(music)
        if ElementTree.tostring(music) != before:
            remaining = differences(ours, played(music))
            causes += [edit.__doc__] * bool(differing - remaining)
            differing = remaining
    if differing:
        count, causes = len(differing), []
    return {"piece": path.stem, "notes": len(ours), "differing": count, "causes": causes}


def compare(folder: Path) -> list[dict]:
    """A row for each MEI file in a folder: its notes, how many differ, and why."""
    return [trace(path) for path in sorted(folder.rglob("*.mei"))]
