"""The sounding notes of an MEI part: accidentals, octave lines, transposition, ties, fermatas."""

import bisect
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from xml.etree.ElementTree import Element

from melogram.scores import pitch
from melogram.scores.readers import markup, notation
from melogram.scores.readers.mei.edition import ID, targets
from melogram.scores.readers.mei.part import Part
from melogram.scores.readers.mei.rhythm import NEAR, Bar, Item, value_of
from melogram.scores.readers.mei.staves import Staff, alteration, octaves
from melogram.scores.score import FERMATA, REST, TIE_START, TIE_STOP, UNSPELLED, Event, ReadError

_TIES = {"i": TIE_START, "m": TIE_START | TIE_STOP, "t": TIE_STOP}
_RESTS = ("rest", "mRest", "multiRest")


@dataclass(eq=False, slots=True)
class _Notehead:
    """One note of a chord, a single note, a rest or a sign.

    `shown` is the staff on which it is written, which for a cross-staff note is not its voice's.
    `written` is its written diatonic pitch, and `octaves` what an octave line adds to that.
    `tied_in_bar` says that a tie from it ends within its own bar.
    """

    element: Element
    item: Item
    bar: Bar
    voice: tuple[str, str]
    shown: str
    onset: Fraction
    end: Fraction
    marks: int = 0
    tied_in_bar: bool = False
    octaves: int = 0
    written: int = UNSPELLED
    alter: float = 0
    pitch: int = REST
    step: int = UNSPELLED


class Notes:
    """The notes of a part whose bars have their starts and lengths."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._heads: dict[Item, list[_Notehead]] = {}
        self._by_id = defaultdict[str, list[_Notehead]](list)
        self._in_bar = defaultdict[Bar, list[_Notehead]](list)
        self._last_octave: dict[tuple[str, str], str] = {}
        self._tied: dict[_Notehead, list[_Notehead]] = {}
        self._open_ties: dict[tuple[str, int], _Notehead] = {}
        for bar in part.bars:
            with markup.place(bar.name):
                self._collect(bar)
        self._starts = [bar.start for bar in part.bars]
        for index, bar in enumerate(part.bars):
            with markup.place(bar.name):
                for control in bar.controls:
                    self._apply_control(control, index)
        for bar in part.bars:
            with markup.place(bar.name):
                self._find_pitches(bar)

    def onset_of(self, control: Element, bar: Bar) -> Fraction:
        """Where a control event, such as a chord symbol or a tempo mark, begins."""
        if heads := self._named(control, "startid"):
            return heads[0].onset
        return bar.start + min(bar.offset_of(control.get("tstamp", "1")), bar.length)

    def events(self, first_staff: int) -> list[Event]:
        """Every note and rest. The part's staves are numbered from `first_staff`."""
        staves = {number: index for index, number in enumerate(self._part.names, first_staff)}
        voices = {voice for bar in self._part.bars for voice in bar.layers}
        order = sorted(voices, key=lambda voice: (len(voice[1]), voice[1]))
        ranks = {voice: rank for rank, voice in enumerate(order)}
        places = {voice: (staves[voice[0]], ranks[voice]) for voice in voices}
        events = []
        for bar in self._part.bars:
            for voice, items in bar.layers.items():
                if any(item.sounds for item in items):
                    # A layer keeps its place for the whole of its bar, gaps and all.
                    events.append(Event(*places[voice], float(bar.start), float(bar.length)))
                for item in items:
                    for head, onset, end, marks in self._spans(item, bar, last=item is items[-1]):
                        place = places[voice if item.original else head.voice]
                        times = float(onset), float(end - onset)
                        events.append(Event(*place, *times, head.pitch, head.step, marks))
        return events

    def _spans(
        self, item: Item, bar: Bar, *, last: bool
    ) -> Iterator[tuple[_Notehead, Fraction, Fraction, int]]:
        """The onset, end and marks of each note or rest of an item. `last` if it ends its layer."""
        onset, bar_end = bar.start + item.offset, bar.start + bar.length
        for head in self._heads[item.original or item]:
            end, marks = head.end, head.marks
            if item.original:
                # A repeat sign copies the ties within its passage, and no others.
                end, marks = end - head.onset + onset, marks & TIE_START * (not last)
            if head.element.tag in _RESTS:
                end = min(end, bar_end) if item.length else bar_end
            elif not (item.sounds and item.length):
                continue
            elif marks & TIE_START and last and not head.tied_in_bar:
                end = max(end, bar_end)
            if end > onset:
                yield head, onset, end, marks

    def _collect(self, bar: Bar) -> None:
        for voice, items in bar.layers.items():
            for item in items:
                if item.original:
                    continue
                outer, onset = item.element, bar.start + item.offset
                heads = self._heads[item] = []
                for element in outer.findall("note") if outer.tag == "chord" else [outer]:
                    differs = element.get("dur") != outer.get("dur") or "dots" in element.attrib
                    own = element is not outer and differs and value_of(element)
                    end = onset + (own * item.scale if own else item.length)
                    shown = (element.get("staff") or outer.get("staff") or voice[0]).split() or [""]
                    staff = shown[0] if shown[0] in bar.staves and len(shown) == 1 else voice[0]
                    head = _Notehead(element, item, bar, voice, staff, onset, end)
                    for holder in {element, outer}:
                        head.marks |= FERMATA * ("fermata" in holder.attrib)
                        for sign in holder.get("tie", "").split():
                            head.marks |= _TIES.get(sign[0], 0)
                        if name := holder.get(ID):
                            self._by_id[name].append(head)
                    heads.append(head)
                self._in_bar[bar] += heads

    def _named(self, control: Element, attribute: str) -> list[_Notehead]:
        return [head for link in targets(control, attribute) for head in self._by_id.get(link, ())]

    def _end_of(self, control: Element, index: int) -> Fraction | None:
        """The onset of the last note that a control event in the bar at `index` covers."""
        bars = self._part.bars
        if heads := self._named(control, "endid"):
            return heads[0].onset
        if stamp := re.fullmatch(r"(?:(\d{1,6})m\s*\+)?(.+)", control.get("tstamp2", "")):
            bar = bars[min(index + int(stamp[1] or 0), len(bars) - 1)]
            return bar.start + min(bar.offset_of(stamp[2]), bar.length - 2 * NEAR)
        if length := value_of(control):
            return self.onset_of(control, bars[index]) + length - 2 * NEAR
        return None

    def _between(self, control: Element, start: Fraction, stop: Fraction) -> list[_Notehead]:
        """Return the notes from `start` to `stop` on a control event's staves and layers."""
        staves = control.get("staff", "").split()
        staves = staves or [head.shown for head in self._named(control, "startid")]
        layers = control.get("layer", "").split()
        start, stop = start - NEAR, stop + NEAR
        low, high = (bisect.bisect_right(self._starts, time) for time in (start, stop))
        return [
            head
            for bar in self._part.bars[max(low - 1, 0) : high]
            for head in self._in_bar[bar]
            if (not staves or head.shown in staves)
            and (not layers or head.voice[1] in layers)
            and start <= head.onset <= stop
        ]

    def _apply_control(self, control: Element, index: int) -> None:
        """Apply a tie, a fermata or an octave line to the notes under it."""
        if control.tag not in ("tie", "fermata", "octave"):
            return
        bar, first = self._part.bars[index], self._named(control, "startid")
        placed = first or "tstamp" in control.attrib
        start = self.onset_of(control, bar)
        if control.tag == "fermata" and placed:
            # One that is not over the start of a note belongs to the note that is sounding.
            earlier = [] if first else self._between(control, bar.start, start)
            latest = max((head.onset for head in earlier), default=None)
            for head in first or (head for head in earlier if head.onset == latest):
                head.marks |= FERMATA
        elif control.tag == "tie":
            last = self._named(control, "endid")
            if not first and placed and "startid" not in control.attrib:
                first = self._between(control, start, start)
            if "endid" not in control.attrib and (stop := self._end_of(control, index)):
                last = self._between(control, stop, stop)
            for head in last:
                self._tied[head] = self._tied.get(head, []) + first
            for heads, mark in ((first, TIE_START), (last, TIE_STOP)):
                if len(heads) == 1:
                    heads[0].marks |= mark
        elif control.tag == "octave":
            stop = self._end_of(control, index) if placed else None
            if stop is not None and stop < start:
                stop = bar.start + bar.length - 2 * NEAR
                self._part.warnings.append(
                    f"{bar.name}: an octave line that ends before it begins was held for the bar"
                )
            self._shift(control, start, stop)

    def _shift(self, line: Element, start: Fraction, stop: Fraction | None) -> None:
        if stop is None or not line.get("dis") or not line.get("dis.place"):
            raise ReadError("an <octave> line does not give its start, end, size and direction")
        if "coll" in line.attrib:
            self._part.warnings.append(notation.DOUBLING)
            return
        first, last = self._named(line, "startid"), self._named(line, "endid")
        for head in self._between(line, start, stop):
            # A grace note has the onset of the note that it leads to.
            before = first and first[0].item.length and head.onset == start and not head.item.length
            after = last and not last[0].item.length and head.onset == stop and head.item.length
            if not (before or after):
                head.octaves = octaves(line.attrib)

    def _find_pitches(self, bar: Bar) -> None:
        """Find each note's pitch. A written accidental lasts to the end of the bar on its staff."""
        staves = dict(bar.staves)
        accidentals = defaultdict[str, dict[int, float]](dict)
        for head in sorted(self._in_bar[bar], key=lambda it: (it.onset, bool(it.item.length))):
            element = head.element
            if element.tag in ("clef", "keySig", "staffDef", "scoreDef"):
                staves[head.shown] = staves[head.shown].after(element)
            if element.tag in ("keySig", "barLine"):
                accidentals.pop(head.shown, None)
            elif element.tag == "note" and not staves[head.shown].percussion:
                self._pitch(head, staves[head.shown], accidentals[head.shown])

    def _pitch(self, head: _Notehead, staff: Staff, accidentals: dict[int, float]) -> None:
        note = head.element
        if (written := self._written(head, staff)) is None:
            if note.get("pnum"):
                head.pitch = markup.integer(note.get("pnum"), "@pnum", 0, 127)
            elif head.item.length:
                self._part.warnings.append(f"{head.bar.name}: a note with no pitch was left out")
            return
        holders = [note, *note.iterfind("accid")]
        shown, stated = (
            next((alteration(it.attrib[name]) for it in holders if it.get(name)), None)
            for name in ("accid", "accid.ges")
        )
        head.written, held = written, self._held(head, written)
        if held:
            held.tied_in_bar = held.bar is head.bar
        if shown is not None:
            accidentals[written] = shown
        head.alter = accidentals.get(written, staff.signature[written % 7])
        if stated is not None:
            head.alter = stated
        elif held and shown is None:
            head.alter = held.alter
        if held and held.alter == head.alter and held in self._tied.get(head, ()):
            held.marks |= TIE_START
            head.marks |= TIE_STOP
            if held.voice[0] != head.voice[0] and held.end == head.onset:
                # Ties are joined staff by staff, so the note stays where it was struck.
                head.voice = held.voice
        self._open_ties[head.voice[0], written] = head

        semitones, steps = staff.transposition
        step = written + 7 * head.octaves
        performed = _performed(note, step)
        if steps and performed != step and _is_transposed(note, performed - step - steps):
            # The gestural attributes have the staff's transposition in them already.
            if stated is not None:
                step, semitones, steps = step + steps, 0, 0
        else:
            if stated is None and (performed - step) % 7:
                head.alter = staff.signature[performed % 7]
            step = performed
        if head.alter % 1 and notation.MICROTONES not in self._part.warnings:
            self._part.warnings.append(notation.MICROTONES)
        if not (head.item.cue or note.get("cue") == "true"):
            head.pitch = pitch.natural(step) + math.floor(head.alter + 0.5) + semitones
            head.step = step + steps

    def _written(self, head: _Notehead, staff: Staff) -> int | None:
        """The written diatonic pitch. A note with no octave has that of the note before it."""
        note = head.element
        if name := note.get("pname") or note.get("pname.ges", "").replace("none", ""):
            octave = note.get("oct") or note.get("oct.ges") or staff.octave
            octave = self._last_octave[head.voice] = octave or self._last_octave.get(head.voice, "")
            if not octave:
                raise ReadError("a note has no octave (@oct)")
            return pitch.step_of(markup.letter(name), markup.integer(octave, "@oct", 0, 9))
        if "loc" in note.attrib and staff.bottom_line is not None:
            return staff.bottom_line + markup.integer(note.get("loc"), "@loc", -50, 50)
        if "tab.fret" in note.attrib and "pnum" not in note.attrib:
            raise ReadError("tablature is not read, only common Western notation")
        return None

    def _held(self, head: _Notehead, written: int) -> _Notehead | None:
        """The note that a tie joins to this one, and whose accidental it keeps."""
        for first in self._tied.get(head, ()):
            if first.written == written and first is not head:
                return first
        earlier = self._open_ties.get((head.voice[0], written))
        if earlier and head.marks & TIE_STOP:
            return earlier
        joined = earlier and earlier.voice == head.voice and earlier.end == head.onset
        return earlier if earlier and joined and earlier.marks & TIE_START else None


def _performed(note: Element, step: int) -> int:
    """A diatonic pitch, with the letter and the octave that @pname.ges and @oct.ges give it."""
    name, octave = note.get("pname.ges", "none"), note.get("oct.ges")
    if name != "none":
        # With no octave of its own it is the nearest such note: B sharp may be played as C.
        step += (pitch.LETTERS.index(markup.letter(name)) - step + 3) % 7 - 3
    return step % 7 + 7 * (markup.integer(octave, "@oct.ges", 0, 9) + 1) if octave else step


def _is_transposed(note: Element, apart: int) -> bool:
    """Whether the performed pitch, which is `apart` steps from the transposed one, is that one."""
    return not (apart if "oct.ges" in note.attrib else apart % 7)
