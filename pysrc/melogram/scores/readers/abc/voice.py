"""One voice of an ABC tune: its current time, key, transposition and overlays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from melogram.scores.metre import is_compound
from melogram.scores.readers.abc import keys
from melogram.scores.readers.abc.keys import Signature
from melogram.scores.readers.notation import Transposition
from melogram.scores.score import (
    FREE_METRE,
    NEAR,
    TIE_START,
    Event,
    Kind,
    Metre,
    ReadError,
    Score,
    Sign,
)

_MOST_NESTED = 8
_MOST_LAYERS = 32


@dataclass(slots=True)
class Voice:
    """The state that a voice's next note is read in.

    Attributes
    ----------
    part
        What the voice has in the present section of the tune, timed from the section's start.
    key
        None until a K: field names one.
    moves, shift
        The transpositions in force, by cause; and their sum.
    bar_starts, bar, furthest
        Where each bar begins; the bar that the clock is in, which is an earlier one only in an
        overlay; and the furthest time that the clock has been set back from.
    layer, depths, other_layers, bracket
        The overlay being read, or 0; how many overlays each bar has; the `last` and `accidentals`
        of the other layers; and the bar and time at which an open (& stands.
    last, marks, stretch, tuplets, jumps
        The latest chord; the marks and the broken rhythm that the next one takes; each open
        tuplet's ratio and remaining notes; and the jumps that act at the end of this bar.
    """

    part: Score = field(default_factory=Score)
    name: str = ""
    key: Signature | None = None
    alters: tuple[int, ...] = (0,) * 7
    metre: Metre = FREE_METRE
    unit: float = 0.0
    moves: dict[str, Transposition] = field(default_factory=dict)
    shift: Transposition = field(default_factory=Transposition)
    drum_clef: bool = False
    drum_channel: bool = False
    now: float = 0.0
    bar_starts: list[float] = field(default_factory=lambda: [0.0])
    bar: int = 0
    furthest: float = 0.0
    layer: int = 0
    depths: dict[int, int] = field(default_factory=dict)
    other_layers: dict[int, tuple[list[Event], dict[int, int]]] = field(default_factory=dict)
    bracket: tuple[int, float] | None = None
    accidentals: dict[int, int] = field(default_factory=dict)
    last: list[Event] = field(default_factory=list)
    tied_to_endings: list[Event] = field(default_factory=list)
    marks: int = 0
    stretch: float = 1.0
    tuplets: list[tuple[float, int]] = field(default_factory=list)
    jumps: list[Kind] = field(default_factory=list)

    def for_new_section(self) -> "Voice":
        """Return a voice for a new section, with this one's key, metre and other settings."""
        voice = Voice(name=self.name, key=self.key, alters=self.alters, unit=self.unit)
        voice.drum_clef, voice.drum_channel = self.drum_clef, self.drum_channel
        voice.last = [replace(event) for event in self.last]
        voice.set_metre(self.metre)
        voice.transpose(self.moves)
        return voice

    def set_metre(self, metre: Metre) -> None:
        self.metre = metre
        self.part.metres.append((self.now, *metre))

    def set_key(self, key: Signature) -> None:
        self.key, self.alters, self.accidentals = key, key.alters, {}
        self._record_key()

    def configure(self, settings: Mapping[str, str]) -> None:
        """Take the name, clef, channel and transposition that a field or a directive gives."""
        if settings:
            self.name = settings.get("name") or settings.get("nm") or self.name
            if clef := settings.get("clef"):
                self.drum_clef = clef == "P" or clef.lower().startswith(("perc", "drum"))
            if "channel" in settings:
                self.drum_channel = settings["channel"].split()[:1] == ["10"]
            self.transpose(keys.transpositions(settings))

    def transpose(self, moves: Mapping[str, Transposition]) -> None:
        """Set some transpositions, each of which replaces any earlier one of the same cause."""
        self.moves.update(moves)
        self.shift = Transposition(*map(sum, zip(*self.moves.values(), strict=True)))
        self._record_key()

    def _record_key(self) -> None:
        if self.key:
            key = self.shift.key(self.now, *self.key[1:])
            if not self.part.keys or self.part.keys[-1][1:] != key[1:]:
                self.part.keys.append(key)

    def note(self, step: int, natural: int, alter: int | None, units: float, scope: str) -> Event:
        """A written note at its sounding pitch, not yet placed. Percussion becomes a rest.

        An accidental lasts to the end of its bar (in every octave, unless `scope` says otherwise),
        and through a tie.
        """
        if self.drum_clef or self.drum_channel:
            return Event(0, self.layer, 0.0, units)
        slot, sounding = step if scope == "octave" else step % 7, step + self.shift.steps
        if alter is None:
            for event in self.last:
                if event.marks & TIE_START and event.step == sounding:
                    return Event(0, self.layer, 0.0, units, event.pitch, sounding)
            alter = self.accidentals.get(slot, self.alters[step % 7])
        elif scope != "not":
            self.accidentals[slot] = alter
        return Event(0, self.layer, 0.0, units, natural + alter + self.shift.semitones, sounding)

    def play(self, chord: list[Event]) -> None:
        """Place a note, rest or chord, whose durations are still in units."""
        scale = self.unit * self.stretch
        if self.tuplets:
            for ratio, _ in self.tuplets:
                scale *= ratio
            self.tuplets = [(ratio, left - 1) for ratio, left in self.tuplets if left > 1]
        for event in chord:
            event.onset = self.now
            event.duration *= scale
            event.marks |= self.marks
        self.now += chord[0].duration
        self.part.events += chord
        self.last, self.marks, self.stretch = chord, 0, 1.0

    def break_rhythm(self, sign: str) -> None:
        """Dot the last note and shorten the next, or the reverse, as > and < do."""
        short = 0.5 ** len(sign)
        before, self.stretch = (2 - short, short) if sign[0] == ">" else (short, 2 - short)
        old = self.now
        self.now += self.last[0].duration * (before - 1)
        for event in self.last:
            event.duration *= before
        if self.part.chords and self.part.chords[-1][0] == old:
            self.part.chords[-1] = (self.now, self.part.chords[-1][1])

    def begin_tuplet(self, notes: int, time: int, count: int) -> None:
        """Begin a tuplet of `notes` in the time of `time`, which covers the next `count` notes.

        A `time` or `count` of 0 stands for the standard's default.
        """
        if len(self.tuplets) == _MOST_NESTED:
            raise ReadError(f"more than {_MOST_NESTED} tuplets are open at once")
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if is_compound(self.metre[0]) else 2)
        self.tuplets.append(((time or usual) / notes, count or notes))

    def overlay(self, sign: str) -> None:
        """Follow an overlay sign. Each & goes back by one bar line, or else to an open (&."""
        if sign == "(&":
            if self.bracket or self.layer:
                raise ReadError("an overlay's (& stands inside another overlay")
            self.bracket = (self.bar, self.now)
        elif sign == "&)":
            if not self.bracket:
                raise ReadError("an overlay's &) has no (& before it")
            self.bracket = None
            self._end_overlay()
        else:
            begun = self.now > self.bar_starts[self.bar] + NEAR
            first = max(self.bar - len(sign) + begun, 0)
            self.furthest = max(self.furthest, self.now)
            self.bar, self.now = self.bracket or (first, self.bar_starts[first])
            bars = range(self.bar, len(self.bar_starts))
            layer = 1 + max(self.depths.get(bar, 0) for bar in bars)
            if layer > _MOST_LAYERS:
                raise ReadError(f"a bar has more than {_MOST_LAYERS} overlays")
            self._enter(layer)
            self.depths[self.bar] = layer

    def _enter(self, layer: int) -> None:
        self.other_layers[self.layer] = (self.last, self.accidentals)
        self.layer = layer
        self.last, self.accidentals = self.other_layers.pop(layer, ([], {}))

    def _end_overlay(self) -> None:
        self.now, self.bar = max(self.furthest, self.now), len(self.bar_starts) - 1
        self._enter(0)

    def end_bar(self) -> bool:
        """Pass a bar line. The result is False if an overlay has overrun a bar that is closed."""
        fits = True
        if self.layer:
            fits = self._end_overlaid_bar()
        if not self.layer or self.bar == len(self.bar_starts) - 1:
            if self.now > self.bar_starts[-1] + NEAR:
                self.bar_starts.append(self.now)
                self.bar += 1
            self.part.bars.append((self.now, None))
        self.accidentals = {}
        if self.jumps:
            self.place_jumps()
        return fits

    def _end_overlaid_bar(self) -> bool:
        fits, open_bar = True, len(self.bar_starts) - 1
        if self.bar < open_bar:
            if self.now <= self.bar_starts[self.bar] + NEAR:
                return True
            self.bar += 1
            fits, self.now = self.now < self.bar_starts[self.bar] + NEAR, self.bar_starts[self.bar]
            if self.bracket or self.furthest > self.now + NEAR:
                self.depths[self.bar] = self.layer
                return fits
        self.now = max(self.furthest, self.now)
        if not self.bracket:
            self._end_overlay()
        self.other_layers = {layer: (last, {}) for layer, (last, _) in self.other_layers.items()}
        return fits

    def begin_ending(self, *, is_first: bool) -> None:
        """Begin an ending.

        A tie into the first ending carries its accidental into later ones too.
        """
        if is_first:
            self.tied_to_endings = [event for event in self.last if event.marks & TIE_START]
        else:
            self.last = self.last + self.tied_to_endings

    def place_jumps(self) -> None:
        """Place at the current time the jumps, such as a da capo, that were written in this bar."""
        self.part.signs += [Sign(self.now, kind) for kind in self.jumps]
        self.jumps = []

    def finish(self) -> tuple[Score, list[float]]:
        """The voice's part, and the times that bound its bars, from 0 to its end."""
        if self.bracket:
            raise ReadError("an overlay's (& is not closed by &)")
        self.now = max(self.furthest, self.now)
        self.place_jumps()
        return self.part, self.bar_starts + [self.now] * (self.now > self.bar_starts[-1] + NEAR)
