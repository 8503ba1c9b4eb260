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
from melogram.scores.score import Kind, ReadError, Score, Sign, end_of, snapped
from melogram.scores.tempo import tempo_map

_VALUES = ["maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th"]
_VALUES += ["128th", "256th", "512th", "1024th"]
NOTE_VALUES = {name: Fraction(32, 2**index) for index, name in enumerate(_VALUES)}
_ON_SOME_PASSES = {"note": "note", "note/tie": "tie", ".//sound[@tempo]": "tempo"}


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
        self._jumps: list[tuple[_Place, Sign]] = []
        self._repeats_after_jump: set[_Place] = set()
        self._labels: dict[str, int] = {}
        self._warnings: set[str] = set()

    def begin_part(self) -> None:
        """Forget the state of the part before."""
        self._divisions, self._gives_jumps = Fraction(1), not self._jumps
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
        if any(sign.kind == Kind.TO_CODA for _, sign in self._jumps[jumps:]):
            self._jumps[jumps:] = [it for it in self._jumps[jumps:] if it[1] != Sign(0, Kind.CODA)]
        if measure.find("barline/repeat[@after-jump='yes']") is not None:
            self._repeats_after_jump.add(_Place(index + 1, 0.0))
        for path, name in _ON_SOME_PASSES.items():
            if measure.find(path + "[@time-only]") is not None:
                self._warnings.add(f"a {name} for some passes only (time-only) is read on all")

    def add_to(self, score: Score) -> None:
        """Put the directions into a score whose bars are laid out."""
        starts = [*(onset for onset, _ in score.bars), end_of(score.events)]

        def onset(place: _Place) -> float:
            return snapped(max(starts[min(place.bar, len(starts) - 1)] + place.offset, 0.0))

        # What is played counts before what is printed.
        tempi = dict(tempo_map((onset(at), it) for at, it in self._marked + self._played))
        for place, ratio in sorted(self._modulations.items()):
            if earlier := [time for time in tempi if time < onset(place)]:
                tempi.setdefault(onset(place), tempi[max(earlier)] * ratio)
        score.tempi = tempo_map(tempi.items())
        score.chords = chord_symbols.sequence((onset(at), text) for at, text in self._chords)
        again = set(map(onset, self._repeats_after_jump))
        score.signs = [
            sign._replace(after_jump=snapped(sign.onset) in again) for sign in score.signs
        ]
        leaves = any(sign.kind == Kind.TO_CODA for _, sign in self._jumps)
        for place, sign in self._jumps:
            # With no 'to coda', the first of two coda signs is the place to leave.
            numbers = sign.numbers if leaves or sign.kind != Kind.CODA else ()
            time = onset(place if sign.kind.opens else _Place(place.bar + 1, 0.0))
            score.signs.append(sign._replace(onset=time, numbers=numbers))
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
        jumps: list[Sign] = []
        for sound in (*element.iter("sound"), *element.iter("barline")):
            at = self._moved(place, sound)
            if sound.get("tempo"):
                self._played.append((at, float(markup.number(sound.get("tempo"), "the tempo"))))
            for name, label in sound.items():
                kind = Kind.FORWARD if name == "forward-repeat" else notation.jump_in(name)
                if kind is not None and label != "no":
                    named = kind not in (Kind.FINE, Kind.FORWARD)
                    number = self._labels.setdefault(label, len(self._labels))
                    passes = () if kind.opens else notation.passes_in(sound.get("time-only", ""))
                    jumps.append(Sign(0, kind, (number,) * named, passes))
        # Failing <sound>, the words count, and failing those a <segno> or <coda> sign.
        for texts in ([words], [it.tag for it in element.iter() if it.tag in ("segno", "coda")]):
            kinds = (notation.jump_in(text) for text in texts)
            jumps = jumps or [Sign(0, kind) for kind in kinds if kind is not None]
        if self._gives_jumps:
            self._jumps += [(place, sign) for sign in jumps]

    def _metronome(self, metronome: Element, place: _Place) -> None:
        """Record a metronome mark, or a metric modulation if it equates two note values."""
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


def _transpose(note: Element, interval: Transposition) -> None:
    """Check a note's pitch, and move it by an interval."""
    if (written := note.find("pitch")) is None:
        return
    octave = markup.integer(written.findtext("octave"), "<octave>", -1, 10)
    step = pitch.step_of(markup.letter(written.findtext("step"), "<step>"), octave)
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
    """Return a <harmony>'s text. Several numerals make a secondary chord, and roots a polychord."""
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
        if (element := chord.find(part)) is None:
            return ""
        letter = markup.letter(element.findtext(f"{part}-step"), f"<{part}-step>")
        return chord_symbols.altered(letter, whole(element, f"{part}-alter"))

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
