"""What `hybrid` has learned, and the probabilities that follow from it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.inference.estimates import Estimator
from melogram.models.base import Profile, Trained, Training
from melogram.models.fitted import switch_rows
from melogram.models.hybrid import lattice, leanings, library, moves
from melogram.models.hybrid.automaton import TOP, Automaton
from melogram.models.hybrid.lattice import Lattice
from melogram.models.hybrid.leanings import STOP, Leanings, Table
from melogram.models.hybrid.library import Library
from melogram.models.hybrid.moves import Moves, Sources
from melogram.models.hybrid.voices import MAX_NOTES, Voice, voices_of
from melogram.models.message import Message, draw_opening, opening_chances
from melogram.models.priors import Priors
from melogram.models.sentences import Encoding
from melogram.pdcg.program import Program, Sentence
from melogram.scores import tonality
from melogram.scores.piece import Piece

# A changed note is judged with so many on each side of it.
_REACH = 6


@dataclass(frozen=True, eq=False)
class Settings:
    """What does not change in learning."""

    options: Mapping[str, str]
    program: Program
    priors: Priors
    automaton: Automaton
    estimator: Estimator
    allowed: tuple[bool, bool, bool]
    varied: bool


@dataclass(eq=False)
class FittedHybrid(Trained):
    """`counts` are of the grammar's switches, `log_factors` of motifs and `table` of leanings.

    Voice `v` of `voices` lies in the library at `starts[v]:starts[v + 1]`.
    """

    settings: Settings
    counts: Floats
    log_factors: Floats
    table: Table
    library: Library
    voices: list[Voice] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])
    training: Training = field(default_factory=Training)

    @property
    def encoding(self) -> Encoding:
        return Encoding.of("pitch")

    @property
    def program(self) -> Program:
        return self.settings.program

    @property
    def priors(self) -> Priors:
        return self.settings.priors

    @property
    def openings(self) -> Ints:
        """How many sentences began on each pitch."""
        notes, places = self.library.notes, self.library.places
        return np.bincount(notes[places == 0], minlength=STOP)

    def remember(self, voice: Voice) -> None:
        library.add(self.library, self.starts[-1], voice.notes, voice.tonics)
        self.voices.append(voice)
        self.starts.append(self.starts[-1] + len(voice.notes))

    def sources(self, voice: Voice) -> Sources:
        settings = self.settings
        arcs = settings.automaton.weighted(settings.estimator.probabilities(self.counts))
        factors = np.exp(np.append(self.log_factors, 0.0))
        rest = (self.library, settings.allowed, settings.varied, (0, 0))
        return Sources(voice.notes, voice.tonics, arcs, factors, *rest)

    def read(self, given: Sources, low: int, high: int, room: Moves) -> tuple[Leanings, Lattice]:
        runtime.checkpoint()
        leaned = leanings.lean(self.table, given.notes, given.tonics, low, high)
        return leaned, lattice.forward(given, low, high, leaned.chances, room)

    def information(self, message: Message) -> list[Profile]:
        opening = -np.log2(chances := opening_chances(self.openings))

        def profiles(voice: Voice) -> Iterator[Profile]:
            given, room = self.sources(voice), moves.new_moves()
            for low, high in voice.sentences:
                found = self.read(given, low, high, room)[1]
                shares = found.predictions / found.predictions.sum(axis=1, keepdims=True)
                bits = np.append(opening[voice.notes[low]], voice.information(found, low))
                entropy = entr(shares[:-1]).sum(axis=1) / np.log(2)
                yield Profile(bits, np.append(chances @ opening, entropy))

        found = runtime.parallel(lambda voice: list(profiles(voice)), voices_of(message))
        return [profile for own in found for profile in own]

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """A passage may take motifs from all the notes before it."""
        given, room = self.sources(voice := Voice.of(line.name, [line.pitches])), moves.new_moves()
        bits = np.zeros(pitches.shape)
        for place, column in np.argwhere(pitches >= 0).tolist():
            low, high = max(place - _REACH, 0), min(place + _REACH, len(line))
            own, voice.notes[place] = voice.notes[place], pitches[place, column]
            bits[place, column] = voice.information(self.read(given, low, high, room)[1], low).sum()
            voice.notes[place] = own
        return bits

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        openings, room = self.openings, moves.new_moves()
        given = self.sources(Voice.of("", [np.zeros(min(longest, MAX_NOTES), np.int64)]))
        return [self._melody(given, draw_opening(openings, it), it, room) for it in seeds]

    def _melody(self, given: Sources, first: int, seed: int, room: Moves) -> Sentence | str:
        """One derivation, whose notes are written into `given`."""
        random = np.random.default_rng(seed)

        def pick(weights: Floats) -> int:
            sums = weights.cumsum()
            return int(sums.searchsorted(random.random() * sums[-1], "right"))

        notes, arcs, state = given.notes, given.arcs, np.array([moves.GRAMMAR, TOP, 0, 0])
        notes[0] = first
        for at in range(len(notes) - 1):
            given.tonics[at] = tonality.running_tonic(notes[: at + 1])[-1]
            chances = leanings.lean(self.table, notes, given.tonics, at, at + 1).chances[0]
            note = moves.SILENT
            while note == moves.SILENT:
                if not (count := moves.list_moves(given, state, at, at, chances, room)):
                    return "failed"
                move = room.table[pick(room.weights[:count])]
                state, note = move[: moves.DEED].copy(), move[moves.NOTE]
            if move[moves.DEED] == moves.ARC:
                low, high = arcs.first[state[moves.PLACE] :][:2]
                state[moves.PLACE] = arcs.target[low + pick(arcs.weight[low:high])]
            if note == STOP:
                return tuple(notes[: at + 1].tolist())
            notes[at + 1] = pick(chances[:STOP]) if note == moves.ANY else note
        return "long"

    def switch_rows(self) -> dict[str, Any]:
        """Those of the grammar."""
        estimator = self.settings.estimator
        switches, chances = (
            self.settings.automaton.ground.switches,
            estimator.probabilities(self.counts),
        )
        return switch_rows(switches, chances, self.counts, estimator.prior)
