"""The readers of file formats. Each has a function `read(data: bytes) -> list[Score]`."""

import importlib
from pathlib import Path

from melogram.scores.score import ReadError, Score

MAX_BYTES = 64 << 20

# The module that reads each suffix.
FORMATS = {
    ".abc": "abc.reader",
    **dict.fromkeys((".krn", ".kern"), "kern"),
    ".mei": "mei.reader",
    **dict.fromkeys((".mid", ".midi"), "midi.reader"),
    **dict.fromkeys((".musicxml", ".mxl", ".xml"), "musicxml.reader"),
    **dict.fromkeys((".csv", ".tsv"), "table.reader"),
    ".tree": "brackets.reader",
}
MUSESCORE = (".mscz", ".mscx")
# The root elements of the GTTM database's files: that of the trees, and those that are not read.
TIME_SPANS = "tstree"
OTHER_ANALYSES = {
    "GPR": "grouping",
    "MPR": "metrical",
    "prtree": "prolongational",
    "region": "harmonic",
}


def is_note_list(path: Path) -> bool:
    """Whether a file's suffix is that of a table of notes."""
    return FORMATS.get(path.suffix.lower()) == "table.reader"


def names_its_pieces(path: Path) -> bool:
    """Whether a file may give its pieces names that have nothing to do with its own."""
    return is_note_list(path) or path.suffix.lower() in (".tree", ".txt")


def read(data: bytes, suffix: str) -> list[Score]:
    """Read the scores in a file's content. The suffix chooses the reader, which is imported now."""
    suffix = suffix.lower()
    if suffix in MUSESCORE:
        raise ReadError(
            "it is in MuseScore's own format: export it as MusicXML, with File > Export or with "
            f"'mscore -o NAME.musicxml NAME{suffix}'"
        )
    # A folder's .txt files are seldom music, so they are not among the FORMATS that are looked for.
    if not (reader := "text" if suffix == ".txt" else FORMATS.get(suffix)):
        raise ReadError(f"its suffix is not one of {', '.join(FORMATS)}")
    if not data.strip():
        raise ReadError("the file is empty")
    scores: list[Score] = importlib.import_module(f"{__name__}.{reader}").read(data)
    return scores


def text_of(data: bytes) -> str:
    """Decode a text file. A byte that is not UTF-8 becomes an escape, so names stay distinct."""
    if b"\0" in data:
        raise ReadError("it is not UTF-8 text: save it as UTF-8")
    return data.decode("utf-8-sig", errors="backslashreplace")
