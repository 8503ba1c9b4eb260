"""A piece as MusicXML, with a staff for each voice.

Note `k` of the piece has the id `nk`; where it is written as tied notes, the later ones are `nk-1`
and so on. music21's writer has no such ids, and takes a hundred times as long.
"""

import bisect
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from xml.sax.saxutils import escape

from melogram.drawing.bars import Bar, bars_of, written_times
from melogram.exceptions import LimitError
from melogram.scores import pitch
from melogram.scores.metre import beat_length
from melogram.scores.piece import Piece

_TYPES = ["breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th"]
_TYPES += ["512th", "1024th"]
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_QUARTER = _TYPES.index("quarter")
_BASS_BELOW = 59


@dataclass(slots=True)
class _Item:
    """One written rest, note or chord.

    `notes` holds indices into the piece, and is empty for a rest. `kind` is an index into `_TYPES`.
    `tuplet` is the tuplet's number, such as 3 in a triplet, or 1 outside a tuplet.
    """

    start: Fraction
    length: Fraction
    notes: list[int]
    kind: int
    dotted: bool
    tuplet: int
    bracket: tuple[str, ...] = ()
    beam: str = ""


def text(raw: str) -> str:
    """Escape text for XML, replacing the characters that XML forbids."""
    return escape(_NOT_XML.sub("\ufffd", raw))


def musicxml(piece: Piece, colours: Mapping[int, str] | None = None) -> bytes:
    """Return a piece as a MusicXML document. `colours` maps note indices to their colours."""
    starts, ends = written_times(piece)
    bars = bars_of(piece, max(ends))
    times = {*starts, *ends, *(bar.start for bar in bars)}
    staff = _Staves(piece, starts, ends, math.lcm(*{it.denominator for it in times}), colours or {})
    names = "".join(
        f'<score-part id="P{at}"><part-name>{text(name)}</part-name></score-part>'
        for at, name in enumerate(piece.voices.values(), 1)
    )
    parts = (
        f'<part id="P{at}">\n{"".join(staff.measures(voice, bars))}</part>\n'
        for at, voice in enumerate(piece.voices, 1)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<score-partwise version="4.0">\n'
        f"<movement-title>{text(piece.title or piece.name)}</movement-title>\n"
        f"<part-list>{names}</part-list>\n{''.join(parts)}</score-partwise>\n"
    ).encode()


def _normal_notes(tuplet: int) -> int:
    """Return the number of normal notes whose time a tuplet takes, such as 2 for a triplet."""
    return 1 << (tuplet.bit_length() - 1)


def _values(start: Fraction, length: Fraction, notes: list[int]) -> Iterator[_Item]:
    """Split a length of time into note values, always taking the longest that fits."""
    tuplet = length.denominator // (length.denominator & -length.denominator)
    ratio = Fraction(_normal_notes(tuplet), tuplet)
    while length:
        kind = 0
        while (value := ratio * 8 / 2**kind) > length:
            kind += 1
        value *= Fraction(3, 2) if (dotted := 3 * value <= 2 * length) else 1
        yield _Item(start, value, notes, min(kind, len(_TYPES) - 1), dotted, tuplet)
        start, length = start + value, length - value


def _group(items: list[_Item], bar: Bar) -> None:
    """Bracket the tuplets of a bar, and beam its short notes by the beat."""
    groups, group, total = [], 0, Fraction(0)
    for at, item in enumerate(items):
        groups.append(group)
        if item.tuplet > 1:
            item.bracket, total = ("start",) * (not total), total + item.length
            after = items[at + 1].tuplet if at + 1 < len(items) else 1
            if total.denominator.bit_count() == 1 or after != item.tuplet:
                item.bracket, total = (*item.bracket, "stop"), Fraction(0)
                group += 1
        elif at + 1 < len(items) and items[at + 1].tuplet > 1:
            group += 1
    beat = Fraction(beat_length(*bar.metre)) if bar.metre[1] else Fraction(1)
    beat = beat if beat >= 1 else bar.full
    origin = bar.end - bar.full if bar.number == 0 else bar.start
    keys = [
        (number, (it.start - origin) // beat) if it.notes and it.kind > _QUARTER else None
        for it, number in zip(items, groups, strict=True)
    ]
    for key, members in groupby(zip(keys, items, strict=True), lambda pair: pair[0]):
        beamed = [item for _, item in members]
        for at, item in enumerate(beamed if key and len(beamed) > 1 else ()):
            item.beam = "begin" if at == 0 else "end" if at + 1 == len(beamed) else "continue"


class _Staves:
    """Writes the measures of each voice. `written` counts the tied parts of each note so far."""

    def __init__(
        self,
        piece: Piece,
        starts: list[Fraction],
        ends: list[Fraction],
        divisions: int,
        colours: Mapping[int, str],
    ) -> None:
        self.notes, self.starts, self.ends = piece.notes, starts, ends
        self.divisions, self.colours = divisions, colours
        self.spelled = piece.notes[["pitch", "step"]].tolist()
        self.written = [0] * len(piece)
        self.octaves = 0

    def _octaves_up(self, members: list[int]) -> int:
        """Return how many octaves to write a voice higher, since MusicXML has none below 0."""
        octaves = self.notes["step"][members] // 7 - 1
        shift = max(-int(octaves.min()), 0)
        if shift and octaves.max() + shift > 9:
            raise LimitError(
                "a voice spans more than the ten octaves of MusicXML: write it as MIDI"
            )
        return shift

    def measures(self, voice: int, bars: list[Bar]) -> Iterator[str]:
        members = (self.notes["voice"] == voice).nonzero()[0].tolist()
        cuts = {bar.start for bar in bars} | {bars[-1].end}
        times = sorted(cuts.union(*((self.starts[it], self.ends[it]) for it in members)))
        low = self.notes["pitch"][members].mean() < _BASS_BELOW
        clef = "<clef><sign>{}</sign><line>{}</line></clef>".format(*("F4" if low else "G2"))
        self.octaves = self._octaves_up(members)
        if self.octaves:
            clef += (
                "<transpose><diatonic>0</diatonic><chromatic>0</chromatic>"
                f"<octave-change>{-self.octaves}</octave-change></transpose>"
            )
        ahead, sounding, before = members[::-1], list[int](), None
        for bar in bars:
            items: list[_Item] = []
            within = slice(
                bisect.bisect_left(times, bar.start), bisect.bisect_right(times, bar.end)
            )
            for start, end in pairwise(times[within]):
                sounding = [note for note in sounding if self.ends[note] > start]
                while ahead and self.starts[ahead[-1]] <= start:
                    sounding.append(ahead.pop())
                items += _values(start, end - start, sounding)
            _group(items, bar)
            attributes = f"<divisions>{self.divisions}</divisions>" * (before is None)
            if before is None or bar.sharps != before.sharps:
                attributes += f"<key><fifths>{bar.sharps}</fifths></key>"
            if bar.metre[1] and (before is None or bar.metre != before.metre):
                count, unit = bar.metre
                attributes += f"<time><beats>{count}</beats><beat-type>{unit}</beat-type></time>"
            attributes += clef * (before is None)
            alters = dict(enumerate(pitch.signature(bar.sharps) * 12))
            yield (
                f'<measure number="{bar.number}"'
                + ' implicit="yes"' * (bar.end - bar.start != bar.full)
                + ">\n"
                + f"<attributes>{attributes}</attributes>\n" * bool(attributes)
                + "".join(element for item in items for element in self._elements(item, alters))
                + "</measure>\n"
            )
            before = bar

    def _elements(self, item: _Item, alters: dict[int, int]) -> Iterator[str]:
        """Yield the <note> elements of a rest, a note or a chord.

        `alters` maps each staff position to the alteration in force there, and is updated as
        accidentals are written.
        """
        duration = f"<duration>{item.length * self.divisions}</duration>"
        value = f"<type>{_TYPES[item.kind]}</type>" + "<dot/>" * item.dotted
        marks = "".join(f'<tuplet type="{it}"/>' for it in item.bracket)
        tail = (
            f"<time-modification><actual-notes>{item.tuplet}</actual-notes>"
            f"<normal-notes>{_normal_notes(item.tuplet)}</normal-notes></time-modification>"
        ) * (item.tuplet > 1) + f'<beam number="1">{item.beam}</beam>' * bool(item.beam)
        if not item.notes:
            notations = f"<notations>{marks}</notations>" * bool(marks)
            yield f"<note><rest/>{duration}{value}{tail}{notations}</note>\n"
        for rank, note in enumerate(item.notes):
            (midi, step), again = self.spelled[note], self.written[note]
            alter, accidental = midi - pitch.natural(step), ""
            if not again and alter != alters.get(step) and alter in _ACCIDENTALS:
                alters[step], accidental = alter, f"<accidental>{_ACCIDENTALS[alter]}</accidental>"
            ties = ["stop"] * bool(again) + ["start"] * (item.start + item.length < self.ends[note])
            notations = "".join(f'<tied type="{it}"/>' for it in ties) + marks * (not rank)
            self.written[note] += 1
            yield (
                f'<note id="n{note}{f"-{again}" * bool(again)}"'
                + (f' color="{self.colours[note]}">' if note in self.colours else ">")
                + "<chord/>" * bool(rank)
                + f"<pitch><step>{pitch.LETTERS[step % 7]}</step>"
                + f"<alter>{alter}</alter>" * bool(alter)
                + f"<octave>{step // 7 - 1 + self.octaves}</octave></pitch>{duration}"
                + "".join(f'<tie type="{it}"/>' for it in ties)
                + value
                + accidental
                + (tail.partition("<beam")[0] if rank else tail)
                + f"<notations>{notations}</notations>" * bool(notations)
                + "</note>\n"
            )
