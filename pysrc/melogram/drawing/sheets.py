"""Combining a piece's staves with the analyses that are drawn above and below them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.drawing import engraving, overlays
from melogram.drawing.engraving import MARGIN
from melogram.drawing.overlays import Band
from melogram.drawing.shapes import FAINT, PALETTE, Bracket, Drawing, Group, Label, svg
from melogram.drawing.trees import Tree
from melogram.exceptions import MelogramError, unknown
from melogram.scores.piece import Piece

Over = Literal["notation", "roll"]
WIDTH = 1000.0
_GAP = 4.0
# A notebook shows the beginning of a longer piece.
_SHOWN_NOTES = 1500


class Sheet:
    """A piece laid out in systems, to which trees, brackets and bar charts can be added.

    Analyses refer to the notes of `piece`. If `with_chords` is given, it is drawn instead: it is
    the same score, read with every note of its chords.
    """

    def __init__(
        self,
        piece: Piece,
        with_chords: Piece | None = None,
        over: Over = "notation",
        width: float = WIDTH,
    ) -> None:
        if over not in get_args(Over):
            raise MelogramError(unknown("thing to draw over", over, get_args(Over)))
        self.piece, self.drawn, self.width = piece, with_chords or piece, width
        lay_out = engraving.notation if over == "notation" else engraving.piano_roll
        lay_out = lay_out if piece.symbols is None else engraving.symbol_rows
        self.systems, self._numbered = lay_out(self.drawn, width), over == "notation"
        self._places = overlays.Places(self.systems)
        self._notes = piece.places_in(with_chords) if with_chords else np.arange(len(piece))
        self._above: dict[tuple[int, int], list[Band]] = defaultdict(list)
        self._below: dict[tuple[int, int], list[Band]] = defaultdict(list)

    def notes(self, voice: int) -> Ints:
        """Return the index of each of a voice's notes in the piece that is drawn."""
        return np.asarray(self._notes[self.piece.notes["voice"] == voice])

    def _add(
        self, side: dict[tuple[int, int], list[Band]], voice: int, bands: dict[int, Band]
    ) -> None:
        staff = int(self.drawn.notes["voice"][self.notes(voice)[0]])
        for system, band in bands.items():
            side[system, staff].append(band)

    def add_tree(
        self, parse: Tree, voice: int, first: int, kind: str = "", data: Mapping[str, object] = {}
    ) -> None:
        """Draw a tree above a voice, starting at its note `first`. Trees may overlap."""
        notes = self.notes(voice)[first : first + len(parse.melody)]
        self._add(self._above, voice, overlays.tree(parse, notes, self._places, kind, data))

    def add_brackets(self, brackets: Sequence[Bracket]) -> None:
        """Draw a bracket below the staff for each occurrence of a rule."""
        for voice in dict.fromkeys(it.voice for it in brackets):
            in_voice = [it for it in brackets if it.voice == voice]
            bands = overlays.brackets(in_voice, self.notes(voice), self._places)
            self._add(self._below, voice, bands)

    def add_strips(self, voice: int, bits: Mapping[str, Floats]) -> None:
        """Draw a bar chart below a voice for each model. `bits` has one value for each note."""
        for at, (name, values) in enumerate(bits.items()):
            colour = PALETTE[at % len(PALETTE)]
            bands = overlays.strip(name, values, self.notes(voice), self._places, colour)
            self._add(self._below, voice, bands)

    def drawings(self) -> list[Drawing]:
        """Return one drawing for each system."""
        return [self._drawing(at) for at in range(len(self.systems))]

    def _drawing(self, at: int) -> Drawing:
        staves, groups, y = {it.voice: it for it in self.systems[at].staves}, list[Group](), _GAP

        def place(some: list[Group], dy: float) -> None:
            groups.extend(group._replace(dy=dy) for group in some)

        notes = [note for staff in staves.values() for note in staff.places]
        if self._numbered and notes and (bar := self.drawn.notes["bar"][notes].min()) > 1:
            groups.append(Group([Label(f"bar {bar}", 0, 10, 9, FAINT, "start")]))
        for voice, name in self.drawn.voices.items():
            y -= min((band.height for band in self._above[at, voice]), default=0.0)
            for band in self._above[at, voice]:
                place(band.groups, y)
            if staff := staves.get(voice):
                if len(self.drawn.voices) > 1:
                    name = name if name.partition("/")[0] else f"voice {voice}"
                    short = name if len(name) <= 11 else name[:10] + "…"
                    label = Label(short, MARGIN - 5, staff.middle + 3, 9, FAINT, "end")
                    place([Group([label], title=name)], y - staff.top)
                place(staff.groups, y - staff.top)
                y += staff.bottom - staff.top + _GAP
            for band in self._below[at, voice]:
                place(band.groups, y)
                y += band.height
            y += _GAP * bool(staff)
        return Drawing(self.width, y, groups)

    def whole(self) -> Drawing:
        """Return one drawing of all the systems, stacked, and cropped to the width they use."""
        groups, y = list[Group](), 0.0
        for drawing in self.drawings():
            groups += [group._replace(dy=group.dy + y) for group in drawing.groups]
            y += drawing.height + 3 * _GAP
        return Drawing(min(max(it.right for it in self.systems) + 24, self.width), y, groups)


def tree_sheet(parse: Tree, over: Over = "notation", width: float = WIDTH) -> Sheet:
    """Lay out one melody with its tree above it, no wider than it needs."""
    melody = parse.melody
    needed = MARGIN + 60 + (45 if melody.symbols is None else 90) * len(melody)
    sheet = Sheet(melody, None, over, min(width, needed))
    sheet.add_tree(parse, melody.top, 0)
    return sheet


def excerpt_svg(piece: Piece, brackets: Sequence[Bracket] = ()) -> str:
    """Draw the beginning of a piece, perhaps with some brackets, for a notebook."""
    until = np.sort(piece.notes["onset"])[:_SHOWN_NOTES][-1]
    shown = piece.before(until)
    sizes = {line.top: len(line) for line in shown.lines}
    sheet = Sheet(shown)
    sheet.add_brackets([it for it in brackets if it.last < sizes.get(it.voice, 0)])
    width, height, groups = sheet.whole()
    if len(shown) < len(piece):
        rest = Label(
            f"and {len(piece) - len(shown):,} more notes", MARGIN, height, 11, FAINT, "start"
        )
        groups, height = [*groups, Group([rest])], height + 6
    return svg(Drawing(width, height, groups))
