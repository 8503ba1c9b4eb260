"""A piece of music as arrays of notes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Ints
from melogram.exceptions import ScoreError
from melogram.scores.phrasing import guess_phrases

NOTE = np.dtype(
    [
        ("voice", "<i4"),
        ("phrase", "<i4"),
        ("pitch", "<i2"),
        ("step", "<i2"),
        ("tonic", "<i2"),
        ("sharps", "<i2"),
        ("bar", "<i4"),
        ("metre", "<i2", 2),
        ("onset", "<f8"),
        ("duration", "<f8"),
        ("beat", "<f8"),
        ("strength", "<f4"),
        ("estimated", "u1"),
    ]
)
# The bits of the field `estimated`.
TONIC, SIGNATURE, SPELLING = 1, 2, 4
Notes = NDArray[Any]
Voice = int | str


@dataclass(frozen=True, eq=False, repr=False)
class Piece:
    """The notes of one score, in order of voice and onset.

    Attributes
    ----------
    notes
        A structured array. `pitch` is the MIDI pitch, and `step` the diatonic pitch (middle C is
        60 and 35). `onset` and `duration` are in quarter notes. `tonic` is in fifths above C,
        and `sharps` is the key signature. `metre` is a numerator and a denominator, or two zeros.
        `phrase` and `beat` count from 1. `beat` and `strength` are NaN where there is no metre.
        `estimated` has the bits TONIC, SIGNATURE and SPELLING set where the score does not state
        `tonic`, `sharps` or `step`, which are then estimated from the whole piece.
    voices
        Each voice's number and name.
    top
        The number of the voice that melodic analyses take.
    marked
        The voices whose phrases the score marks.
    part
        The number of the phrase that this is, if it is one phrase of a piece.
    """

    name: str
    notes: Notes
    voices: Mapping[int, str]
    top: int
    marked: frozenset[int] = field(default_factory=frozenset)
    title: str = ""
    label: str | None = None
    part: int | None = None

    def __len__(self) -> int:
        return len(self.notes)

    def __repr__(self) -> str:
        return f"<Piece {self.place}: {len(self)} notes in {len(self.voices)} voice(s)>"

    def _repr_svg_(self) -> str:
        from melogram.render.sheets import excerpt_svg

        return excerpt_svg(self)

    @property
    def place(self) -> str:
        """The piece's name for a message, with its phrase if it is one."""
        return self.name if self.part is None else f"{self.name}, phrase {self.part}"

    @property
    def pitches(self) -> Ints:
        """The MIDI pitches of all the notes."""
        return self.notes["pitch"].astype(np.int64)

    @property
    def melody(self) -> "Piece":
        """The top voice."""
        return self.voice("top")

    def voice(self, which: Voice) -> "Piece":
        """One voice by its number or name, or 'top'; 'all' gives the piece itself."""
        wanted = str(which).strip().lower()
        if wanted == "all":
            return self
        found = [self.top] if wanted == "top" else self._matching(wanted)
        if len(found) != 1:
            voices = ", ".join(f"{number} {name}".strip() for number, name in self.voices.items())
            fault = "has more than one voice" if found else "has no voice"
            raise ScoreError(f"{self.name} {fault} {which!r}: its voices are {voices}")
        if len(self.voices) == 1:
            return self
        (number,) = found
        notes = self.notes[self.notes["voice"] == number]
        return replace(self, notes=notes, voices={number: self.voices[number]}, top=number)

    def _matching(self, wanted: str) -> list[int]:
        names = {number: name.lower() for number, name in self.voices.items()}
        return (
            [number for number in names if str(number) == wanted]
            or [number for number, name in names.items() if name == wanted]
            or [number for number, name in names.items() if wanted in name.split()]
        )

    def before(self, time: float) -> "Piece":
        """The notes that begin no later than some time."""
        notes = self.notes[self.notes["onset"] <= time]
        voices = {it: name for it, name in self.voices.items() if it in notes["voice"]}
        return replace(
            self, notes=notes, voices=voices, top=self.top if self.top in voices else min(voices)
        )

    def places_in(self, fuller: "Piece") -> Ints:
        """Where each note stands in another reading of the score, which may have more notes."""
        found: dict[tuple[float, int], dict[int, int]] = {}
        for at, (voice, *note) in enumerate(fuller.notes[["voice", "onset", "pitch"]].tolist()):
            found.setdefault(tuple(note), {})[voice] = at
        places = []
        for line in self.lines:
            options = [found[note] for note in line.notes[["onset", "pitch"]].tolist()]
            votes = Counter(voice for each in options for voice in each)
            home = max(votes, key=lambda voice: (votes[voice], voice == line.top))
            places += [each.get(home, min(each.values())) for each in options]
        return np.array(places, np.int64)

    @property
    def lines(self) -> list["Piece"]:
        """Each voice, as a piece of its own."""
        return [self.voice(number) for number in self.voices]

    @property
    def phrases(self) -> list["Piece"]:
        """The phrases of the top voice. If none is marked, it is cut at rests and long notes."""
        melody = self.melody
        if self.part is not None:
            return [melody]
        notes = melody.notes
        if melody.top not in self.marked:
            notes = notes.copy()
            notes["phrase"] = guess_phrases(notes["onset"], notes["duration"])
        parts = np.split(notes, np.flatnonzero(np.diff(notes["phrase"])) + 1)
        return [replace(melody, notes=part, part=int(part["phrase"][0])) for part in parts]
