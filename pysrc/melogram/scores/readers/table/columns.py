"""The text of a note list as columns, and the names that people and data sets give them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from melogram.scores.readers import cells
from melogram.scores.score import ReadError

# The column "note", where it counts the notes. No file has this heading.
NOTE_NUMBER = "note_number"
# The headings that each column goes by, the best first. Spaces and punctuation do not count.
_HEADINGS = {
    "pitch": "pitch midi midipitch midinote midinumber midinotenumber midinum notenumber notenum "
    "pitchmidi mnn cpitch pitches notename note notes namewithoctave",
    "chord": "chord chords chordsymbol harmony romannumeral numeral symbol",
    "piece": "piece pieces pieceid tune song melody melid melodyid tuneid songid",
    "collection": "piecename songname tunename title work workid movement fname filename file "
    "corpus",
    "voice": "voice voices voiceid voicenumber",
    "staff": "staff staffnumber staffid staffno stave",
    "part": "part track partid partname trackid trackname",
    "instrument": "instrument channel hand",
    "phrase": "phrase phrases phraseid",
    "name": "name spelling notename namewithoctave",
    "fifths": "tpc",
    "morphetic": "morpheticnumber morpheticpitch morphetic mpn",
    "letter": "step",
    "tie": "tied tie",
    "silent": "gracenote grace isgrace isdrum",
    "rest": "isrest",
    "octave": "octave",
    "key": "key",
    "signature": "ksfifths keysig",
    "metre": "metre meter timesig timesignature ts",
    "bar": "bar measure mn barnumber measurenumber",
    "beat": "beat",
    "parent": "parent",
    "number": NOTE_NUMBER,
    "resolution": "divspq ticksperquarter ticksperbeat ppq tpq",
}
_TIMES = {
    "onset": r"onset ?time|onsets?|ontime|start ?time|start|note on|time",
    "duration": r"durations?|dur|length",
    "end": r"end ?time|end|offset ?time|offset|offtime|note off",
}
_UNITS = {
    "quarters": r"quarters?( notes?| ?lengths?| ?beats?)?|crotchets?|q[bln]",
    "beats": r"beats?",
    "seconds": r"sec(ond)?s?|\bs",
    "milliseconds": r"millisec(ond)?s?|\bms(ec)?",
    "ticks": r"ticks?|divs?|divisions|pulses",
    "other": r"samples?|frames?|steps?|tatums?|bars?|measures?|whole notes?|min(utes)?",
}
_TIME = re.compile(
    "(?:note )?(?:{})(?: in)? ?(?:{})?".format(
        *("|".join(f"(?P<{name}>{it})" for name, it in group.items()) for group in (_TIMES, _UNITS))
    )
)
_WHOLE_TIMES = {
    "quarterbeats": ("onset", "quarters"),
    "quarterlength": ("duration", "quarters"),
    "seconds": ("onset", "seconds"),
    "tick": ("onset", "ticks"),
    "ticks": ("onset", "ticks"),
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_ROLES |= dict.fromkeys(_HEADINGS["pitch"].split(), "pitch")
_SEPARATORS = "\t;,| "
_HEADER_WITHIN = 50
# What `melogram notes` puts before a text that a spreadsheet would take for a formula.
_ESCAPE = re.compile(r"^'(?=[=+@-])")

Row = tuple[int, list[str]]


@dataclass
class Table:
    """Each row's line, and each column's cells under its heading.

    A heading is in lower case with no spaces. That of a time is its kind and its unit, such as
    'onset seconds', or 'onset' if it names no unit. `written` has the headings as in the file.
    """

    lines: list[int]
    columns: dict[str, list[str]]
    written: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def headings(self, role: str) -> list[str]:
        """Return the headings of the non-empty columns that have a role, the preferred first."""
        return [it for it in _HEADINGS[role].split() if any(self.columns.get(it, ()))]

    def cells(self, role: str) -> list[str]:
        """Return the cells of the preferred column for a role, or blanks if there is none."""
        found = self.headings(role)
        return self.columns[found[0]] if found else [""] * len(self.lines)

    def full(self, heading: str, name: str) -> list[tuple[int, str]]:
        """Return the line and the cell of each row in a column, and refuse a blank cell."""
        column = self.columns[heading]
        if "" in column:
            raise ReadError(f"line {self.lines[column.index('')]}: the {name} is empty")
        return list(zip(self.lines, column, strict=True))

    def numbers(self, heading: str, name: str = "") -> list[float]:
        """A column of numbers, which messages call by `name` or else by its heading."""
        name = name or self.written.get(heading, heading)
        return cells.numbers(name, self.full(heading, name))

    def has(self, *headings: str) -> bool:
        return all(any(self.columns.get(heading, ())) for heading in headings)

    def put(self, heading: str, values: Sequence[object]) -> None:
        self.columns[heading] = list(map(str, values))

    def keep(self, rows: Sequence[int]) -> None:
        """Keep only these rows."""
        self.lines = [self.lines[row] for row in rows]
        self.columns = {it: [own[row] for row in rows] for it, own in self.columns.items()}


def role_of(heading: str) -> str | None:
    """What a column is for, or None if we do not know it."""
    kind = heading.partition(" ")[0]
    return kind if kind in _TIMES else _ROLES.get(heading)


def _heading(cell: str) -> str:
    whole, bare = (
        " ".join(re.sub(r"[\W_]", " ", text).split())
        for text in (cell.lower(), re.sub(r"[(\[].*", "", cell.lower()))
    )
    if found := _TIME.fullmatch(whole) or _TIME.fullmatch(bare):
        return " ".join(name for name in (*_TIMES, *_UNITS) if found[name])
    bare = bare.replace(" ", "")
    return " ".join(_WHOLE_TIMES.get(bare, [bare]))


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            row = [cell.strip() for cell in row]
            if any(row) and not row[0].startswith("# "):
                yield reader.line_num, row
    except csv.Error:
        raise ReadError(
            f"line {reader.line_num}: a value is too long, or a quotation mark is not closed"
        ) from None


def _header(text: str) -> tuple[int, str, list[str]]:
    """Find the row that names the most columns, and return its line, separator and cells.

    There are no cells if no row names a pitch or a chord column.
    """
    best: tuple[tuple[int, int], str, list[str]] = ((0, 0), ",", [])
    for separator in _SEPARATORS:
        for line, row in islice(_rows(text, separator), _HEADER_WITHIN):
            roles = {role_of(_heading(cell)) for cell in set(row)} - {None}
            if roles & {"pitch", "chord"} and (merit := (len(roles), line)) > best[0]:
                best = (merit, separator, row)
    return best[0][1], best[1], best[2]


def has_header(text: str, role: str | None = None) -> bool:
    """Whether some text is a table of notes or chords, with a column in some role if given."""
    try:
        header = _header(text)[2]
    except ReadError:
        return False
    return role in map(role_of, map(_heading, header)) if role else bool(header)


def table_in(text: str) -> Table | None:
    """The table in some text, if it has a header."""
    header_line, separator, header = _header(text)
    if not header:
        return None
    lines, rows = [], []
    for line, row in _rows(text, separator):
        if line > header_line and row != header:
            if any(row[len(header) :]):
                raise ReadError(
                    f"line {line}: {len(row)} values under {len(header)} headings. "
                    "If numbers have decimal commas, quote them or separate with semicolons"
                )
            lines.append(line)
            rows.append(row + [""] * (len(header) - len(row)))
    if not rows:
        raise ReadError("it has a header but no notes")
    table = Table(lines, {})
    # Of two headings for the same time, such as 'onset' and 'time', the plainer one counts.
    for index, cell in sorted(enumerate(header), key=lambda it: _heading(it[1]) != it[1].lower()):
        heading, column = _heading(cell), [row[index] for row in rows]
        if heading not in table.columns:
            table.columns[heading] = [_ESCAPE.sub("", it) if "'" in it else it for it in column]
            table.written[heading] = cell
        elif role_of(heading) and cell.lower() == table.written[heading].lower():
            raise ReadError(f"the header has two columns named {cell.lower()!r}")
    return table


def _bare_cells(text: str) -> list[tuple[int, str]]:
    """Return each cell's line and text, if the text is a single row or a single column."""
    rows = list(_rows(re.sub(r"[\t;,]", " ", text), " "))
    values = [(line, cell) for line, row in rows for cell in row if cell]
    return values if len(rows) in (1, len(values)) else []


def is_pitch_list(text: str) -> bool:
    """Whether some text is one row or one column of pitches, with no header."""
    values = _bare_cells(text)
    return bool(values) and all(cells.is_pitch(cell) for _, cell in values)


def bare_pitches(text: str) -> Table:
    """A row or a column of pitches, as a table."""
    values = _bare_cells(text)
    if not (values and cells.is_pitch(values[0][1])):
        raise ReadError(
            "found no header row with a 'pitch' or a 'chord' column "
            "(the others may be onset, duration, piece, staff, voice, phrase, key and metre)"
        )
    return Table([line for line, _ in values], {"pitch": [cell for _, cell in values]})
