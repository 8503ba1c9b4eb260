"""A score as a reader finds it, before any policy is applied. Times are in quarter notes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from melogram.scores.trees import Tree

REST = -1000
UNSPELLED = -1000
# The bits of Event.marks.
TIE_START, TIE_STOP, FERMATA, PHRASE_START, PHRASE_END, LINE_START = (1 << bit for bit in range(6))
# The marks for each of music21's names for a tie.
TIES = {"start": TIE_START, "continue": TIE_START | TIE_STOP, "stop": TIE_STOP}

# Times are compared on a grid that holds every usual tuplet, and four decimal places, exactly.
TICKS = 2**8 * 3**2 * 5**4 * 7 * 11 * 13
MAX_QUARTERS = 1e9
MAX_BARS = 100_000
# Times that are closer than this, in quarter notes, differ only by rounding.
NEAR = 1e-6
# The upper and lower figures of a time signature.
Metre = tuple[int, int]
FREE_METRE = (0, 0)
NO_LENGTH = "notes of duration 0 were left out, as grace notes"


class ReadError(Exception):
    """A score cannot be read. The message gives the place within the file, and the cause."""


@dataclass(slots=True)
class Event:
    """A note at sounding pitch, or a rest. `step` counts letter names, with middle C at 35.

    A reader leaves out grace notes and unpitched notes, or gives them as rests if they bear marks.
    """

    staff: int
    layer: int
    onset: float
    duration: float
    pitch: int = REST
    step: int = UNSPELLED
    marks: int = 0


class Kind(IntEnum):
    """The kinds of repeat sign and jump. Where several coincide, they act in this order."""

    FINE = 0
    TO_CODA = 1
    BACKWARD = 2
    DA_CAPO = 3
    DAL_SEGNO = 4
    DOUBLE_BAR = 5
    SEGNO = 6
    CODA = 7
    FORWARD = 8
    ENDING = 9

    @property
    def opens(self) -> bool:
        """Whether the sign belongs to the music after it. The others close the music before."""
        return self > Kind.DOUBLE_BAR


class Sign(NamedTuple):
    """A repeat sign, an ending, a jump or the target of a jump.

    Attributes
    ----------
    numbers
        The passes on which an ending is played, the number of times that a backward repeat's
        passage is played in all, or the label that pairs a jump with its target.
    passes
        The passes on which a jump or a fine acts, if the score states them.
    after_jump
        Whether a backward repeat is taken again after a da capo or dal segno.
    """

    onset: float
    kind: Kind
    numbers: tuple[int, ...] = ()
    passes: tuple[int, ...] = ()
    after_jump: bool = False


class Key(NamedTuple):
    """A key from some onset: its signature in sharps, and its tonic in fifths above C.

    Either is None if the score does not state it.
    """

    onset: float
    sharps: int | None
    tonic: int | None = None


@dataclass
class Score:
    """One piece of a file.

    Attributes
    ----------
    staves
        Each staff's name, from the top down.
    numbers
        Each staff's voice number, where the file numbers them itself.
    engraved
        False for MIDI and note lists, which have neither an order of staves nor layers.
    name, number
        The name that the file gives the piece, or else its number within the file.
    bars, metres
        Where each bar begins, with its number if it has one; where each metre begins, with its
        numerator and denominator, which are 0 for free metre.
    tempi
        Where each tempo begins, in quarter notes a minute. Empty if the file gives none.
    chords
        Where each chord symbol or Roman numeral begins, with its text.
    symbols
        A plain sequence of symbols, if the score is that and nothing else.
    stated
        What a note list states outright, by the field of the note array: a value for each staff,
        onset and pitch. A chord symbol has staff 0 and the pitch REST.
    trees
        Each analyst's tree, after the events that it counts along. In a score with no pitched
        note, those are rests at the onsets of the chords.
    sections, form
        Where each labelled section begins, and the order in which sections are played.
    warnings, fault
        What was skipped or repaired; and why the piece cannot be used at all, if it cannot.
    """

    staves: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    engraved: bool = True
    name: str = ""
    number: str = ""
    title: str = ""
    bars: list[tuple[float, int | None]] = field(default_factory=list)
    metres: list[tuple[float, int, int]] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    tempi: list[tuple[float, float]] = field(default_factory=list)
    chords: list[tuple[float, str]] = field(default_factory=list)
    symbols: list[Hashable] = field(default_factory=list)
    stated: dict[str, dict[tuple[int, float, int], float | Metre]] = field(default_factory=dict)
    trees: list[tuple[list[Event], Tree]] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    sections: list[tuple[float, str]] = field(default_factory=list)
    form: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    fault: str = ""


def end_of(events: Iterable[Event]) -> float:
    """The time at which the last of some notes and rests ends."""
    return max([0.0] + [event.onset + event.duration for event in events])


def ticks(quarters: float) -> int:
    """Convert a time in quarter notes to whole ticks."""
    return round(quarters * TICKS)


def snapped(quarters: float) -> float:
    """Round a time to the nearest tick, which removes the error of floating-point sums."""
    return ticks(quarters) / TICKS
