"""What a MusicXML part says besides its notes: transpositions, tempi, chord symbols and jumps.

music21 takes a transposition for the whole of a bar and of a part, and overlooks most of <sound>.
So these are read here, and taken out of the tree before music21 sees it.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from melogram.scores import pitch
from melogram.scores.readers import chord_symbols, markup, notation
from melogram.scores.readers.notation import Transposition
from melogram.scores.score import Kind, ReadError, Score, Sign

_VALUES = ["maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th"]
_VALUES += ["128th", "256th", "512th", "1024th"]
NOTE_VALUES = {name: Fraction(32, 2**index) for index, name in enumerate(_VALUES)}
_JUMPS = {
    "dacapo": Kind.DA_CAPO,
    "dalsegno": Kind.DAL_SEGNO,
    "tocoda": Kind.TO_CODA,
    "fine": Kind.FINE,
    "segno": Kind.SEGNO,
    "coda": Kind.CODA,
    "forward-repeat": Kind.FORWARD,
}


class _Place(NamedTuple):
    """A bar's index, and the quarter notes from its start."""

    bar: int
    offset: float


class Directions:
    """The directions of every part of a score. Jumps are those of the first part that has any."""

    def __init__(self) -> None:
        self._played: list[tuple[_Place, float]] = []
        self._marked: list[tuple[_Place, float]] = []
        self._modulations: dict[_Place, float] = {}
        self._chords: list[tuple[_Place, str]] = []
        self._jumps: list[tuple[_Place, Kind, tuple[int, ...]]] = []
        self._labels: dict[str, int] = {}
        self._warnings: set[str] = set()

    def begin_part(self) -> None:
        """Forget the state of the part before."""
        self._divisions, self._leads = Fraction(1), not self._jumps
        # By the staff's number; under '' is the transposition of all other staves.
        self._transpositions = {"": Transposition()}

    def take(self, measure: Element, index: int) -> None:
        """Note a measure's directions, and rewrite its notes and keys at sounding pitch."""
        jumps = len(self._jumps)
        timed = [(_Place(index, offset), child) for offset, child in self._timed(measure)]
        # A change in mid-bar holds from its time on, in voices that are written before it too.
        for place, child in sorted(timed, key=lambda it: (it[0], it[1].tag != "attributes")):
            if child.tag == "attributes":
                self._attributes(child)
            elif child.tag == "note":
                _transpose(child, self._transposition(child.findtext("staff")))
            elif child.tag == "harmony":
                fifths = self._transposition(child.findtext("staff")).fifths
                self._chords.append((self._moved(place, child), _chord(child, fifths)))
            elif child.tag in ("direction", "sound", "barline"):
                self._direction(child, place)
        # A coda sign that a <sound> in its bar shows to be the place to leave is not the coda.
        if any(kind == Kind.TO_CODA for _, kind, _ in self._jumps[jumps:]):
            self._jumps[jumps:] = [it for it in self._jumps[jumps:] if it[1:] != (Kind.CODA, ())]

    def add_to(self, score: Score) -> None:
        """Put the directions into a score whose bars are laid out."""
        starts = [onset for onset, _ in score.bars]
        starts.append(max((it.onset + it.duration for it in score.events), default=0.0))

        def onset(place: _Place) -> float:
            return max(starts[min(place.bar, len(starts) - 1)] + place.offset, 0.0)

        # What is played counts before what is printed.
        tempi = dict(notation.tempo_map((onset(at), it) for at, it in self._marked + self._played))
        for place, ratio in sorted(self._modulations.items()):
            if earlier := [time for time in tempi if time < onset(place)]:
                tempi.setdefault(onset(place), tempi[max(earlier)] * ratio)
        score.tempi = notation.tempo_map(tempi.items())
        score.chords = chord_symbols.sequence((onset(at), text) for at, text in self._chords)
        leaves = any(kind == Kind.TO_CODA for _, kind, _ in self._jumps)
        for place, kind, label in self._jumps:
            # With no 'to coda', the first of two coda signs is the place to leave.
            numbers = label if leaves or kind != Kind.CODA else ()
            opens = kind in (Kind.SEGNO, Kind.CODA, Kind.FORWARD)
            time = onset(place if opens else _Place(place.bar + 1, 0.0))
            score.signs.append(Sign(time, kind, numbers))
        score.warnings += sorted(self._warnings)

    def _timed(self, measure: Element) -> Iterator[tuple[float, Element]]:
        now = onset = 0.0
        for child in measure:
            if (divisions := child.find("divisions")) is not None:
                self._divisions = markup.number(divisions.text, "<divisions>")
                if self._divisions <= 0:
                    raise ReadError(f"<divisions> is {divisions.text!r}, which is not above 0")
            if child.tag != "note" or child.find("chord") is None:
                onset = now
            yield round(onset, 9), child
            if child.tag in ("note", "backup", "forward") and child.find("duration") is not None:
                length = float(markup.number(child.findtext("duration"), "<duration>"))
                if length < 0:
                    raise ReadError(f"<duration> is {length:g}, which is below 0")
                if child.find("chord") is None and child.find("grace") is None:
                    now += (-length if child.tag == "backup" else length) / float(self._divisions)
                    now = max(now, 0.0)
            elif child.tag == "note" and child.find("grace") is None:
                raise ReadError("a note has no <duration>")

    def _moved(self, place: _Place, element: Element) -> _Place:
        offset = markup.number(element.findtext("offset") or "0", "<offset>") / self._divisions
        return place._replace(offset=place.offset + float(offset))

    def _transposition(self, staff: str | None) -> Transposition:
        return self._transpositions.get((staff or "1").strip(), self._transpositions[""])

    def _attributes(self, attributes: Element) -> None:
        for change in attributes.findall("transpose"):
            semitones, steps, octaves = (
                round(markup.number(change.findtext(name, "0"), f"<{name}>"))
                for name in ("chromatic", "diatonic", "octave-change")
            )
            spelled = change.find("diatonic") is not None
            interval = Transposition.of(semitones + 12 * octaves, steps if spelled else None)
            if staff := change.get("number"):
                self._transpositions[staff] = interval
            else:
                self._transpositions = {"": interval}
            if change.find("double") is not None:
                self._warnings.add(notation.DOUBLING)
            attributes.remove(change)
        for key in attributes.iterfind("key"):
            if (fifths := key.find("fifths")) is not None:
                written = markup.integer(fifths.text, "<fifths>", -50, 50)
                fifths.text = str(written + self._transposition(key.get("number")).fifths)

    def _direction(self, element: Element, place: _Place) -> None:
        if element.find("offset[@sound='yes']") is not None:
            place = self._moved(place, element)
        words = " ".join(markup.words(each) for each in element.iter("words"))
        if tempo := notation.tempo_in(words):
            self._marked.append((place, tempo))
        for metronome in element.iter("metronome"):
            self._metronome(metronome, place)
        jumps: list[tuple[Kind | None, tuple[int, ...]]] = []
        for sound in (*element.iter("sound"), *element.iter("barline")):
            at = self._moved(place, sound)
            if sound.get("tempo"):
                self._played.append((at, float(markup.number(sound.get("tempo"), "the tempo"))))
            for name, kind in _JUMPS.items():
                if (label := sound.get(name, "no")) != "no":
                    named = kind not in (Kind.FINE, Kind.FORWARD)
                    number = self._labels.setdefault(label, len(self._labels))
                    jumps.append((kind, (number,) * named))
        if not jumps:
            jumps = [(_JUMPS[it.tag], ()) for it in element.iter() if it.tag in ("segno", "coda")]
            if (worded := notation.jump_in(words)) is not None:
                jumps = [(worded, ())]
        if self._leads:
            self._jumps += [(place, kind, numbers) for kind, numbers in jumps if kind is not None]

    def _metronome(self, metronome: Element, place: _Place) -> None:
        """A beat and its rate; or two beats, of which the new lasts as long as the old did."""
        beats: list[Fraction] = []
        for index, child in enumerate(metronome):
            if child.tag == "beat-unit":
                beats.append(_beat(metronome[index:]))
            elif child.tag == "beat-unit-tied" and beats and len(child):
                beats[-1] += _beat(list(child))
        rate = re.search(r"\d{1,9}(\.\d+)?", metronome.findtext("per-minute", "").replace(",", "."))
        if beats and rate:
            self._marked.append((place, float(beats[0]) * float(rate[0])))
        elif len(beats) == 2 and all(beats):
            self._modulations[place] = float(beats[1] / beats[0])


def _beat(elements: list[Element]) -> Fraction:
    """The length of a <beat-unit> with the dots that follow it; 0 if it is not a note value."""
    dots = next((at for at, it in enumerate(elements[1:]) if it.tag != "beat-unit-dot"), None)
    value = NOTE_VALUES.get(markup.words(elements[0]), Fraction(0))
    return notation.dotted(value, len(elements) - 1 if dots is None else dots)


def _letter(element: Element, tag: str) -> str:
    if (name := element.findtext(tag, "").strip().upper()) not in list(pitch.LETTERS):
        raise ReadError(f"<{tag}> is {name!r}, which is not a letter from A to G")
    return name


def _transpose(note: Element, interval: Transposition) -> None:
    """Check a note's pitch, and move it by an interval."""
    if (written := note.find("pitch")) is None:
        return
    octave = markup.integer(written.findtext("octave"), "<octave>", -1, 10)
    step = pitch.step_of(_letter(written, "step"), octave)
    alter = float(markup.number(written.findtext("alter") or "0", "<alter>"))
    if any(interval):
        moved = step + interval.steps
        alter += pitch.natural(step) + interval.semitones - pitch.natural(moved)
        values = {"step": pitch.LETTERS[moved % 7], "alter": alter, "octave": moved // 7 - 1}
        written.clear()
        for tag, value in values.items():
            SubElement(written, tag).text = str(value)
        note[:] = [child for child in note if child.tag != "accidental"]


def _chord(harmony: Element, fifths: int) -> str:
    """A <harmony>'s text. Several numerals are a secondary chord; several roots, a polychord."""
    chords: list[Element] = []
    for child in harmony:
        if child.tag in ("root", "numeral", "function") or not chords:
            chords.append(Element("harmony"))
        chords[-1].append(child)
    texts = [chord_symbols.text_of(_one_chord(each), fifths) for each in chords]
    return ("|" if harmony.find("root") is not None else "/").join(filter(None, texts))


def _one_chord(chord: Element) -> str:
    def whole(element: Element, path: str) -> int:
        return markup.integer(element.findtext(path) or "0", f"<{path.split('/')[-1]}>", -13, 13)

    def name(part: str) -> str:
        element = chord.find(part)
        if element is None:
            return ""
        return chord_symbols.altered(
            _letter(element, f"{part}-step"), whole(element, f"{part}-alter")
        )

    kind, inversion = markup.words(chord.find("kind")), whole(chord, "inversion")
    if kind == "none":
        return chord_symbols.NO_CHORD
    if chord.find("numeral") is not None:
        degree = markup.integer(chord.findtext("numeral/numeral-root"), "<numeral-root>", 1, 7)
        return chord_symbols.numeral(degree, whole(chord, "numeral/numeral-alter"), kind, inversion)
    if function := markup.words(chord.find("function")):
        return chord_symbols.figured(function, kind, inversion)
    degrees = [
        (markup.words(it.find("degree-type")), whole(it, "degree-value"), whole(it, "degree-alter"))
        for it in chord.iterfind("degree")
    ]
    if not (root := name("root")):
        return ""
    bass = name("bass") or chord_symbols.bass_of(root, kind, inversion)
    return chord_symbols.of_kind(root, kind, degrees, bass)
