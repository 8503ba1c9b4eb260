"""A piece of music as an array of notes, or of chord symbols."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Ints
from melogram.exceptions import ScoreError
from melogram.scores.annotation import Annotation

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
        ("seconds", "<f8"),
        ("strength", "<f4"),
        ("estimated", "u1"),
    ]
)
_PITCHED = ("pitch", "step")
CHORD = np.dtype([*(it for it in NOTE.descr if it[0] not in _PITCHED), ("symbol", "<i4")])
# The bits of the field `estimated`.
TONIC, SIGNATURE, SPELLING = 1, 2, 4
Notes = NDArray[Any]
Voice = int | str
_NO_PITCH = "chord symbols have no pitch, and this needs notes"


class ChordRows(np.ndarray[Any, Any]):
    """An array of CHORD. Asking it for pitches gives an error that a user can read."""

    def __getitem__(self, key: Any) -> Any:
        fields = key if isinstance(key, list) else [key]
        if any(isinstance(name, str) and name in _PITCHED for name in fields):
            raise ScoreError(_NO_PITCH)
        return super().__getitem__(key)


def chord_rows(count: int) -> Notes:
    """Rows for so many symbols in order, in voice 1 and phrase 1, with no metre or tempo."""
    rows = np.zeros(count, CHORD).view(ChordRows)
    rows["voice"], rows["phrase"], rows["symbol"] = 1, 1, np.arange(count)
    rows["beat"] = rows["strength"] = rows["seconds"] = np.nan
    return rows


@dataclass(frozen=True, eq=False, repr=False)
class Piece:
    """The notes of one score, in order of voice and onset; or a sequence of chord symbols.

    The pieces of a `Corpus` are of this class. ``len(piece)`` is the number of notes in all the
    voices, and iterating over a piece gives their MIDI pitches, or its symbols if it has those.

    Attributes
    ----------
    name
        The piece's name in its corpus.
    notes
        A structured array with a row for each note, and these fields:

        - ``voice`` and ``bar`` are the numbers of the note's voice and bar.
        - ``phrase`` and ``beat`` count from 1.
        - ``pitch`` is the MIDI pitch, and ``step`` the diatonic pitch. Middle C is 60 and 35.
        - ``onset`` and ``duration`` are in quarter notes.
        - ``seconds`` is the onset in seconds, or NaN where there is no tempo.
        - ``tonic`` is in fifths above C, and ``sharps`` is the key signature.
        - ``metre`` is a numerator and a denominator, or two zeros where there is no metre.
        - ``strength`` is the metrical weight of the onset. It is NaN where there is no metre, and
          so is ``beat``, unless a note list gives the beat.
        - ``estimated`` has the bits 1, 2 and 4 set where the score does not state ``tonic``,
          ``sharps`` and ``step`` respectively. Those are then estimated from the whole piece.

        A sequence of symbols has a row for each symbol. In place of ``pitch`` and ``step`` it has
        ``symbol``, an index into ``symbol_table``. If its key is not stated, it has the major key
        of its signature.
    voices
        A mapping from each voice's number to its name.
    top
        The number of the voice that melodic analyses take.
    marked
        The numbers of the voices whose phrases the score marks.
    title
        The title in the score, or an empty string.
    label
        The piece's class, such as its tune family, or None.
    part
        The number of the phrase, if this is one phrase of a piece, and otherwise None.
    chords
        The chord symbols that stand beside the notes, as in a lead sheet, as a piece of their own.
        It is None if there are none.
    symbol_table
        The values that the field ``symbol`` refers to, or None for a piece of notes.
        `Piece.symbols` has the symbol of each row.
    trees
        If the source is a treebank, a mapping from a voice's number to what is known of its tree.
    phrases_guessed
        True if the piece was loaded with ``phrases="guess"``. Its guessed phrases then count as
        ``marked``, but no model is scored against them.

    Examples
    --------
    >>> import melogram as mg
    >>> piece = mg.load("chorales185:bwv270")[0]
    >>> dict(piece.voices)
    {1: 'Soprano', 2: 'Alto', 3: 'Tenor', 4: 'Bass'}
    >>> list(piece.phrases[0])
    [66, 71, 69, 67, 66, 64, 66]
    >>> piece.voice("bass").notes["onset"][:2].tolist()
    [0.0, 0.5]
    """

    name: str
    notes: Notes
    voices: Mapping[int, str]
    top: int
    marked: frozenset[int] = field(default_factory=frozenset)
    title: str = ""
    label: str | None = None
    part: int | None = None
    chords: "Piece | None" = None
    symbol_table: tuple[Hashable, ...] | None = None
    trees: Mapping[int, Annotation] = field(default_factory=dict)
    phrases_guessed: bool = False
    # How the phrases of unmarked melodies are numbered. melogram.models fills this in.
    guess_phrases: ClassVar[Callable[[Sequence["Piece"]], list[Ints]]]
    # How a piece draws itself in a notebook. melogram.drawing fills this in.
    to_svg: ClassVar[Callable[["Piece"], str] | None] = None

    def __len__(self) -> int:
        return len(self.notes)

    def __repr__(self) -> str:
        if self.symbol_table is not None:
            return f"<Piece {self.place}: {len(self)} symbols>"
        return f"<Piece {self.place}: {len(self)} notes in {len(self.voices)} voice(s)>"

    def __iter__(self) -> Iterator[Hashable]:
        """Go through the MIDI pitches, or the symbols of a piece that has those."""
        return iter(self.pitches.tolist() if self.symbols is None else self.symbols)

    def _repr_svg_(self) -> str | None:
        return None if Piece.to_svg is None else Piece.to_svg(self)

    @property
    def place(self) -> str:
        """The piece's name, followed by its phrase's number if it is one phrase."""
        return self.name if self.part is None else f"{self.name}, phrase {self.part}"

    @property
    def pitches(self) -> Ints:
        """An array of the MIDI pitches of all the notes. Chord symbols raise `ScoreError`."""
        if self.symbol_table is not None:
            raise ScoreError(f"{self.place}: {_NO_PITCH}")
        return self.notes["pitch"].astype(np.int64)

    @property
    def symbols(self) -> tuple[Hashable, ...] | None:
        """The symbol of each row, as a tuple, or None for a piece of notes."""
        if self.symbol_table is None:
            return None
        return tuple(map(self.symbol_table.__getitem__, self.notes["symbol"].tolist()))

    @property
    def melody(self) -> "Piece":
        """The voice that has the melody, which is usually the top one, as a piece of its own."""
        return self.voice("top")

    def voice(self, which: Voice) -> "Piece":
        """Select one voice.

        Parameters
        ----------
        which
            A voice's number, its name or a word of its name, in either case. ``"top"`` is the
            melody, ``"chords"`` the chord symbols, and ``"all"`` the whole piece. `ScoreError` is
            raised unless exactly one voice matches.

        Returns
        -------
        Piece
            The piece with only that voice, which keeps its number.
        """
        wanted = str(which).strip().lower()
        if wanted == "all":
            return self
        if wanted == "chords" and self.chords is not None:
            return self.chords.renamed(self.name, self.label)
        found = [self.top] if wanted == "top" else self._matching(wanted)
        if len(found) != 1:
            voices = ", ".join(f"{number} {name}".strip() for number, name in self.voices.items())
            fault = "has more than one voice" if found else "has no voice"
            raise ScoreError(f"{self.name} {fault} {which!r}: its voices are {voices}")
        if len(self.voices) == 1:
            return self
        (number,) = found
        notes = self.notes[self.notes["voice"] == number]
        trees = {number: self.trees[number]} if number in self.trees else {}
        return replace(
            self, notes=notes, voices={number: self.voices[number]}, top=number, trees=trees
        )

    def renamed(self, name: str, label: str | None) -> "Piece":
        """Give the piece another name and label.

        Parameters
        ----------
        name
            The new name.
        label
            The new label, or None for no label.

        Returns
        -------
        Piece
            A new piece that shares this one's notes. Its chord symbols are renamed too.
        """
        chords = self.chords and self.chords.renamed(name, label)
        # This runs for every piece that is loaded, and dataclasses.replace is several times slower.
        fields: dict[str, Any] = {**vars(self), "name": name, "label": label, "chords": chords}
        return Piece(**fields)

    def _chords_from(self, start: float, stop: float, part: int | None) -> "Piece | None":
        """The chords that begin at or after one time, and before another."""
        if self.chords is None:
            return None
        rows = self.chords.notes
        rows = rows[(rows["onset"] >= start) & (rows["onset"] < stop)]
        return replace(self.chords, notes=rows, part=part) if len(rows) else None

    def _matching(self, wanted: str) -> list[int]:
        names = {number: name.lower() for number, name in self.voices.items()}
        return (
            [number for number in names if str(number) == wanted]
            or [number for number, name in names.items() if name == wanted]
            or [number for number, name in names.items() if wanted in name.split()]
        )

    def before(self, time: float) -> "Piece":
        """Take the beginning of the piece.

        Parameters
        ----------
        time
            The latest onset to keep, in quarter notes. At least one note must begin by then.

        Returns
        -------
        Piece
            The notes and chord symbols that begin no later than that time. A voice that has not yet
            entered is left out.
        """
        notes = self.notes[self.notes["onset"] <= time]
        voices = {it: name for it, name in self.voices.items() if it in notes["voice"]}
        top = self.top if self.top in voices else min(voices)
        chords = self._chords_from(-math.inf, math.nextafter(time, math.inf), self.part)
        return replace(self, notes=notes, voices=voices, top=top, chords=chords)

    def places_in(self, fuller: "Piece") -> Ints:
        """Find each note in another reading of the same score, by its onset and pitch.

        Parameters
        ----------
        fuller
            A piece that has all of this one's notes and perhaps more, such as the same score loaded
            with ``chords="spell"``.

        Returns
        -------
        numpy.ndarray
            For each note of this piece, its index in ``fuller.notes``.
        """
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
        """A list of the voices, each as a piece of its own."""
        return [self.voice(number) for number in self.voices]

    @property
    def phrases(self) -> list["Piece"]:
        """A list of the melody's phrases, each as a piece of its own.

        If the score marks no phrases, the grammar ``grouping`` finds them. A sequence of chords is
        cut only at marks.
        """
        return with_phrases([self.melody])[0].split_at_phrases()

    def split_at_phrases(self) -> list["Piece"]:
        """Cut the melody wherever the field ``phrase`` changes, and guess nothing.

        Returns
        -------
        list of Piece
            The phrases, each as a piece of its own.
        """
        melody = self.melody
        if self.part is not None or not len(self):
            return [melody]
        notes = melody.notes
        parts = np.split(notes, np.flatnonzero(np.diff(notes["phrase"])) + 1)
        starts = [-math.inf, *(part["onset"][0] for part in parts[1:]), math.inf]
        phrases = []
        for part, span in zip(parts, pairwise(starts), strict=True):
            number = int(part["phrase"][0])
            chords = self._chords_from(*span, number)
            phrases.append(replace(melody, notes=part, part=number, chords=chords))
        return phrases


def with_phrases(melodies: Sequence[Piece], *, always: bool = False) -> list[Piece]:
    """Fill in the guessed phrases of the melodies that mark none, or of all of them.

    Each is a piece of one voice. Single phrases and sequences of chords are left as they are.
    """
    wanted = [
        it
        for it in melodies
        if len(it)
        and it.part is None
        and it.symbol_table is None
        and (always or it.top not in it.marked)
    ]
    phrased = {it: replace(it, notes=it.notes.copy()) for it in wanted}
    for melody, numbers in zip(wanted, Piece.guess_phrases(wanted) if wanted else [], strict=True):
        phrased[melody].notes["phrase"] = numbers
    return [phrased.get(it, it) for it in melodies]
