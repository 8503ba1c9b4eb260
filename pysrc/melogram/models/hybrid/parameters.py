"""What a hybrid grammar has learned, and how it reads a sentence with that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints, offsets
from melogram.inference.estimates import Estimator
from melogram.inference.explanation import partition
from melogram.models.features.evaluation import Notes, codes_of
from melogram.models.hybrid import lattice, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.declarations import Declarations
from melogram.models.hybrid.expectation import Expectation
from melogram.models.hybrid.lattice import Lattice
from melogram.models.hybrid.library import Library, Marks
from melogram.models.hybrid.moves import Moves, Sources
from melogram.models.hybrid.softmax import STOP, Picks
from melogram.models.hybrid.voices import Voice
from melogram.models.priors import Priors
from melogram.pdcg.program import Program

# Features are evaluated for about so many notes at once.
_BATCH_NOTES = 1000
# A score that rules an outcome out, or in.
_CERTAIN = 1000.0


@dataclass(frozen=True, eq=False)
class Design:
    """The parts of the model that learning does not change."""

    declarations: Declarations
    program: Program
    priors: Priors
    automaton: Automaton
    estimator: Estimator

    @property
    def marks_shape(self) -> tuple[int, int]:
        """The number of resemblances, and the most values that one has."""
        resemblances = self.declarations.resemblances
        return len(resemblances), max(map(len, resemblances), default=0)


class Heard(NamedTuple):
    """A voice with its features: for each sentence those of the `pitches` and of any `onsets`."""

    voice: Voice
    pitches: list[Picks]
    onsets: list[Picks]
    marks: Marks


def in_batches(voices: Sequence[Voice]) -> Iterator[list[Voice]]:
    """Group some voices, in order, into as many as are evaluated at once."""
    sizes = np.array([len(it.notes) for it in voices], np.int64)
    for members in partition(np.arange(len(voices)), sizes, _BATCH_NOTES) if voices else ():
        yield [voices[at] for at in members]


@dataclass(eq=False)
class Parameters:
    """What the model has learned.

    Attributes
    ----------
    counts
        The expected count of each value of each of the grammar's switches.
    log_factors : (facts, kinds, VALUES)
        The log weights of the motifs' edit operations and sources; see `moves`.
    pitch, onset
        The log-linear models of the next pitch, and of the next onset if that is coded.
    library, voices, starts
        The training melodies. Voice `v` lies in the library at `starts[v]:starts[v + 1]`.
    """

    design: Design
    counts: Floats
    log_factors: Floats
    pitch: Expectation
    onset: Expectation | None
    library: Library
    voices: list[Voice] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])

    def remember(self, voice: Voice, marks: Marks) -> None:
        """Add a voice to the library, so that later melodies can borrow motifs from it."""
        library.add(self.library, self.starts[-1], voice.notes, voice.tonics)
        self.library.marks[self.starts[-1] :][: len(marks)] = marks
        self.voices.append(voice)
        self.starts.append(self.starts[-1] + len(voice.notes))

    def heard(self, voices: Sequence[Voice], *, learning: bool = False) -> list[Heard]:
        """Evaluate the features after every note of some voices."""
        notes = Notes([it.as_piece() for it in voices], causal=True)
        places, declarations = notes.places[:-1], self.design.declarations
        first = offsets([len(it) for voice in voices for it in voice.melodies]).tolist()
        pitches = self.pitch.picks(notes, places, learning=learning)
        if declarations.knows_the_end:
            ends = np.array(first[1:]) - 1
            pitches.fixed[:, STOP] = -_CERTAIN
            pitches.fixed[ends], pitches.fixed[ends, STOP] = -_CERTAIN, _CERTAIN
        times = self.onset.picks(notes, places, learning=learning) if self.onset else None
        bounds, found = pairwise(first), []
        for voice, marks in zip(voices, self.marks(notes, voices), strict=True):
            spans = [next(bounds) for _ in voice.melodies]
            by_onset = [times.between(*it) for it in spans] if times else []
            found.append(Heard(voice, [pitches.between(*it) for it in spans], by_onset, marks))
        return found

    def marks(self, notes: Notes, voices: Sequence[Voice]) -> list[Marks]:
        """Evaluate the resemblances at each entry of some voices, whose `notes` are given."""
        is_note = np.concatenate([it.notes for it in voices]) != STOP
        marks, values = (
            np.zeros((len(is_note), *self.design.marks_shape), np.int32),
            notes.at({"last": notes.places[:-1]}),
        )
        for at, resemblance in enumerate(self.design.declarations.resemblances):
            for column, value in enumerate(resemblance):
                marks[is_note, at, column] = codes_of(values(value)) % np.iinfo(np.int32).max
        return np.split(marks, offsets([len(it.notes) for it in voices])[1:-1])

    def new_moves(self) -> Moves:
        """Allocate the scratch space that reading needs."""
        return moves.new_moves(self.design.marks_shape[0])

    def sources(self, voice: Voice, marks: Marks) -> Sources:
        """Gather what is needed to read a voice with the present parameters."""
        design, declarations = self.design, self.design.declarations
        arcs = design.automaton.weighted(design.estimator.probabilities(self.counts))
        factors = np.exp(np.append(self.log_factors, 0.0))
        own, transposed, borrowed = (kind in declarations.options.motifs for kind in moves.KINDS)
        bend, change, add, skip = (edit in declarations.edits for edit in moves.EDITS)
        rest = (self.library, (own, transposed, borrowed), (bend, change, add, skip), (0, 0))
        return Sources(voice.notes, voice.tonics, marks, arcs, factors, *rest)

    def read(self, sources: Sources, picks: Picks, low: int, room: Moves) -> tuple[Floats, Lattice]:
        """Give the log-linear probabilities after some notes from `low` on, and their lattice."""
        runtime.checkpoint()
        log_linear = self.pitch.probabilities(picks)
        return log_linear, lattice.forward(sources, low, low + len(log_linear), log_linear, room)

    def predictions(self, derivations: Lattice, *, ends: bool = True) -> Floats:
        """Give each outcome's probability after each note of a lattice, which `ends` or not."""
        predictions = derivations.predictions.copy()
        if self.design.declarations.knows_the_end:
            predictions[:, STOP] = 0.0
            if ends:
                predictions[-1] = np.arange(STOP + 1) == STOP
        return np.asarray(predictions / predictions.sum(axis=1, keepdims=True))


def information(probabilities: Floats, outcomes: Ints) -> Floats:
    """Give the bits of the outcome that each row of probabilities really has."""
    return np.asarray(
        -np.log2(np.maximum(probabilities[np.arange(len(outcomes)), outcomes], 1e-300))
    )
