"""One voice of an ABC tune: its clock, its accidentals, and what the next note still owes."""

from dataclasses import dataclass, field

from melogram.scores import pitch
from melogram.scores.metre import is_compound
from melogram.scores.readers import abc_fields
from melogram.scores.readers.abc_fields import KeyField
from melogram.scores.score import TIE_START, Event


@dataclass
class Voice:
    """`unit` is None until an L: field or the first note fixes it. `last` is the latest chord."""

    staff: int = 0
    key: KeyField = field(default_factory=lambda: KeyField([0] * 7, 0, None))
    metre: tuple[int, int] = (0, 0)
    unit: float | None = None
    settings: dict[str, str] = field(default_factory=dict)
    now: float = 0.0
    bar_start: float = 0.0
    bar_end: float = 0.0
    layer: int = 0
    accidentals: dict[int, int] = field(default_factory=dict)
    last: list[Event] = field(default_factory=list)
    marks: int = 0
    stretch: float = 1.0
    tuplets: list[tuple[float, int]] = field(default_factory=list)
    semitones: int = 0
    steps: int = 0
    percussion: bool = False

    def configure(self, settings: dict[str, str]) -> None:
        """Take the clef and transposition of a K: or V: field, or of a %%MIDI directive."""
        self.settings = known = self.settings | settings
        numbers = {
            name: abc_fields.integer(name, known.get(name, "0"))
            for name in ("transpose", "t", "miditranspose", "octave")
        }
        clef = known.get("clef", "").lower()
        octaves = numbers.pop("octave") + clef.endswith("+8") - clef.endswith("-8")
        self.semitones = sum(numbers.values()) + 12 * octaves
        self.steps = pitch.steps_in(self.semitones)
        self.percussion = clef.startswith("perc") or known.get("channel") == "10"

    def length(self) -> float:
        """The unit note length. Unless it is given, the first metre decides it."""
        if self.unit is None:
            count, beat = self.metre
            self.unit = 0.25 if beat and count / beat < 0.75 else 0.5
        return self.unit

    def sounding(self, step: int, alter: int | None, scope: str) -> tuple[int, int]:
        """A written note's sounding pitch and step.

        An accidental lasts to the end of its bar (in every octave, unless `scope` says otherwise),
        and through a tie.
        """
        slot = step if scope == "octave" else step % 7
        if alter is None:
            for event in self.last:
                if event.marks & TIE_START and event.step == step + self.steps:
                    return event.pitch, event.step
            alter = self.accidentals.get(slot, self.key.alters[step % 7])
        elif scope != "not":
            self.accidentals[slot] = alter
        return pitch.natural(step) + alter + self.semitones, step + self.steps

    def advance(self, chord: list[Event]) -> None:
        """Place a note, rest or chord, whose durations are still in units."""
        scale = self.length() * self.stretch
        if self.tuplets:
            for ratio, _ in self.tuplets:
                scale *= ratio
            self.tuplets = [(ratio, left - 1) for ratio, left in self.tuplets if left > 1]
        for event in chord:
            event.onset, event.duration = self.now, event.duration * scale
            event.marks |= self.marks
        self.now += chord[0].duration
        self.last, self.marks, self.stretch = chord, 0, 1.0

    def break_rhythm(self, sign: str) -> None:
        """Dot one of two notes and shorten the other, as > and < do."""
        short = 0.5 ** len(sign)
        before, self.stretch = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
        for event in self.last:
            event.duration *= before
        if self.last:
            self.now = self.last[0].onset + self.last[0].duration

    def begin_tuplet(self, notes: int, time: int | None, count: int | None) -> None:
        """Play the next `count` notes with `notes` in the time of `time`."""
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if is_compound(self.metre[0]) else 2)
        self.tuplets.append(((time or usual) / notes, count or notes))

    def overlay(self) -> None:
        """Go back to the start of the bar for another layer, as & does."""
        self.bar_end = max(self.bar_end, self.now)
        self.now, self.layer, self.last = self.bar_start, self.layer + 1, []

    def end_bar(self) -> None:
        self.now = self.bar_start = max(self.bar_end, self.now)
        self.layer = 0
        self.accidentals = {}
