"""Reading music21 streams, which is also the last step in reading MusicXML."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import music21 as m21

from melogram.scores import pitch
from melogram.scores import score as marks
from melogram.scores.readers import chord_symbols, notation
from melogram.scores.score import Event, Kind, Score, Sign

# Each measure's start and end, and the passes of the ending that it begins, by the measure's id.
_Endings = dict[int, tuple[int, ...]]
_Spans = dict[int, tuple[float, float]]
# music21's classes of jump, by how their names begin, as DaCapoAlFine does.
_JUMPS = {"Segno": Kind.SEGNO, "Coda": Kind.CODA, "Fine": Kind.FINE}
_JUMPS |= {"DaCapo": Kind.DA_CAPO, "DalSegno": Kind.DAL_SEGNO}


def scores_of(music: Any) -> list[Score]:
    """Return a score for each piece of an opus, or one for any other stream."""
    if isinstance(music, m21.stream.Opus):
        scores = [_score(each) for each in music.scores]
        for number, score in enumerate(scores, 1):
            score.number = str(number)
        return scores
    return [_score(music)]


def _score(music: Any) -> Score:
    score = Score(title=(music.metadata and music.metadata.bestTitle) or "")
    parts = list(music.getElementsByClass(m21.stream.Part)) or [music]
    endings = {
        id(bracket.getFirst()): tuple(bracket.numberRange)
        for bracket in music.recurse().getElementsByClass(m21.spanner.RepeatBracket)
    }
    spans = _spans(parts)
    for part in parts:
        written = part.atSoundingPitch is False
        written |= part.atSoundingPitch == "unknown" and music.atSoundingPitch is False
        _Staff(score, part, written, endings, spans).read()
    score.chords = chord_symbols.sequence(score.chords)
    return score


def _spans(parts: list[Any]) -> _Spans:
    """Where each measure begins and ends, if the parts would otherwise fall out of step.

    music21 lays out each part alone, so one bar with too much or too little in it shifts all the
    rest of that part. Parts with as many bars as each other share their bar lines.
    """
    rows = [list(part.getElementsByClass(m21.stream.Measure)) for part in parts]
    times = {tuple((it.offset, it.quarterLength) for it in row) for row in rows}
    if len(times) == 1 or len(set(map(len, rows))) > 1 or len({row[0].offset for row in rows}) > 1:
        return {}
    spans, start = _Spans(), rows[0][0].offset
    for measures in zip(*rows, strict=True):
        stop = start + _bar_length(measures)
        spans |= dict.fromkeys(map(id, measures), (float(start), float(stop)))
        start = stop
    return spans


def _bar_length(measures: tuple[Any, ...]) -> Fraction:
    """Return the common length of one bar of all the parts, ignoring parts that only rest in it."""
    playing = [it for it in measures if it.recurse().notes] or measures
    lengths = {Fraction(it.quarterLength) for it in playing}
    if len(lengths) == 1:
        return lengths.pop()
    notes = (each for it in playing for each in _contents(it, 0.0, 0, {}))
    ends = (at + it.quarterLength for at, _, it in notes if isinstance(it, m21.note.NotRest))
    full = Fraction(playing[0].barDuration.quarterLength)
    return notation.bar_length(lengths, full, max(ends, default=0))


def _tempo(indication: Any) -> float:
    """Return a tempo in quarter notes a minute, or 0 if music21 guessed the number from a word."""
    mark = getattr(indication, "newMetronome", indication)
    if not isinstance(mark, m21.tempo.MetronomeMark):
        return 0.0
    rate = mark.numberSounding or (0 if mark.numberImplicit else mark.number) or 0
    return float(rate * mark.referent.quarterLength)


def _chord(symbol: Any) -> str:
    """A chord symbol or a Roman numeral, to be passed to `chord_symbols.text_of`."""
    if isinstance(symbol, m21.harmony.NoChord):
        return chord_symbols.NO_CHORD
    if isinstance(symbol, m21.roman.RomanNumeral):
        return str(symbol.figure).replace("-", "b")
    if not symbol.pitches:
        return ""
    root, bass = (it.name.replace("-", "b") for it in (symbol.root(), symbol.bass()))
    if not getattr(symbol, "chordKind", ""):
        return re.sub(r"(?<=[A-G])-", "b", symbol.figure)
    degrees = [
        (change.modType, change.degree, change.interval.semitones if change.interval else 0)
        for change in symbol.chordStepModifications
    ]
    return chord_symbols.of_kind(root, symbol.chordKind, degrees, bass)


def _contents(
    container: Any, start: float, layer: int, spans: _Spans
) -> Iterator[tuple[float, int, Any]]:
    """Every element and inner stream, with its onset and the voice that it is in."""
    voices = 0
    for element in container:
        onset = start + float(container.elementOffset(element))
        if not element.isStream:
            yield onset, layer, element
            continue
        inner = layer
        if isinstance(element, m21.stream.Voice):
            inner, voices = voices, voices + 1
        onset, stop = spans.get(id(element), (onset, None))
        yield onset, inner, element
        for at, own, it in _contents(element, onset, inner, spans):
            if stop is not None and (at > stop or it is element.rightBarline):
                at = stop
            yield at, own, it


class _Staff:
    """The state of reading one part of a stream into a score."""

    def __init__(self, score: Score, part: Any, written: bool, endings: _Endings, spans: _Spans):
        self.spans = spans
        self.score, self.part, self.written, self.endings = score, part, written, endings
        self.staff, self.is_first = len(score.staves), not score.events
        self.transposition = notation.Transposition()
        self.percussion = False
        # The bar may be longer or shorter than what this staff has in it.
        self.bar_end = self.own_end = 0.0
        score.staves.append(getattr(part, "partName", None) or "")

    def read(self) -> None:
        contents = list(_contents(self.part, 0.0, 0, self.spans))
        contents.sort(
            key=lambda each: (each[0], not isinstance(each[2], m21.instrument.Instrument))
        )
        for onset, layer, element in contents:
            if isinstance(element, m21.stream.Measure):
                self.own_end = onset + float(element.duration.quarterLength)
                self.bar_end = self.spans.get(id(element), (onset, self.own_end))[1]
            if isinstance(element, m21.harmony.Harmony):
                text = chord_symbols.text_of(_chord(element), self.transposition.fifths)
                self.score.chords.append((onset, text))
            elif isinstance(element, m21.note.GeneralNote):
                self._add_notes(onset, layer, element)
            elif isinstance(element, m21.stream.Voice) and element.notes:
                # A voice keeps its place for the whole of its bar, gaps and all.
                length = max(self.bar_end - onset, 0.0)
                self.score.events.append(Event(self.staff, layer, onset, length))
            elif isinstance(element, m21.instrument.Instrument) and self.written:
                shift = element.transposition
                interval = (round(shift.semitones), shift.generic.staffDistance) if shift else ()
                self.transposition = notation.Transposition(*interval)
            elif isinstance(element, m21.tempo.TempoIndication):
                self.score.tempi.append((onset, _tempo(element)))
            elif isinstance(element, m21.clef.Clef):
                self.percussion = isinstance(element, m21.clef.PercussionClef)
            elif self.is_first:
                self._add_structure(onset, element)

    def _add_notes(self, onset: float, layer: int, element: Any) -> None:
        if element.duration.isGrace:
            return
        duration = float(element.duration.quarterLength)
        held = any(isinstance(each, m21.expressions.Fermata) for each in element.expressions)
        members = element.notes if isinstance(element, m21.chord.ChordBase) else [element]
        if element.isRest and element.style.hideObjectOnPrint:
            return
        if element.isRest and self.spans and (duration := min(duration, self.bar_end - onset)) <= 0:
            return
        for member in members:
            event = Event(self.staff, layer, onset, duration, marks=marks.FERMATA * held)
            if isinstance(member, m21.note.Note) and not self.percussion:
                exact = member.pitch.ps
                event.pitch = int(exact + 0.5) + self.transposition.semitones
                event.step = member.pitch.diatonicNoteNum + 6 + self.transposition.steps
                event.marks |= marks.TIES.get(member.tie.type, 0) if member.tie else 0
                tied_over = event.marks & marks.TIE_START and onset + duration > self.own_end - 1e-6
                if tied_over and self.bar_end > self.own_end:
                    event.duration = self.bar_end - onset
                if exact % 1:
                    self.score.warnings = [notation.MICROTONES]
            self.score.events.append(event)

    def _add_structure(self, onset: float, element: Any) -> None:
        """Record a bar, metre, key or repeat sign. Only those of the first staff are used."""
        score = self.score
        if isinstance(element, m21.stream.Measure):
            score.bars.append((onset, element.number or None))
            if passes := self.endings.get(id(element)):
                score.signs.append(Sign(onset, Kind.ENDING, passes))
        elif isinstance(element, m21.meter.TimeSignature):
            score.metres.append((onset, element.numerator, element.denominator))
        elif isinstance(element, m21.key.KeySignature) and element.sharps is not None:
            mode = pitch.MODES.get(str(getattr(element, "mode", ""))[:3])
            tonic = None if mode is None else element.sharps - mode
            score.keys.append(self.transposition.key(onset, element.sharps, tonic))
        elif isinstance(element, m21.bar.Repeat) and element.direction == "start":
            score.signs.append(Sign(onset, Kind.FORWARD))
        elif isinstance(element, m21.bar.Repeat):
            score.signs.append(Sign(onset, Kind.BACKWARD, (element.times or 2,)))
        elif isinstance(element, m21.bar.Barline) and element.type in ("double", "final"):
            score.signs.append(Sign(onset, Kind.DOUBLE_BAR))
        for name, kind in _JUMPS.items():
            if type(element).__name__.startswith(name):
                score.signs.append(Sign(onset if kind.opens else self.bar_end, kind))
