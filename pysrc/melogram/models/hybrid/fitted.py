"""A fitted `hybrid` behind the interface of all models."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.models.base import Profile, Stored, Trained, Training
from melogram.models.family import write_options
from melogram.models.grammar import programs
from melogram.models.grammar.fitted import switch_rows
from melogram.models.hybrid import features, moves, parsing
from melogram.models.hybrid.automaton import TOP
from melogram.models.hybrid.features import STOP
from melogram.models.hybrid.moves import Moves, Sources
from melogram.models.hybrid.parameters import Parameters
from melogram.models.hybrid.voices import MAX_NOTES, Voice, voices_of
from melogram.models.message import Message, draw_opening, opening_probabilities
from melogram.models.priors import Priors
from melogram.models.trees import Ranking
from melogram.pdcg.program import Sentence
from melogram.scores.piece import Piece

# A changed note is judged with this many notes on each side of it.
_REACH = 6


@dataclass(eq=False)
class FittedHybrid(Parameters, Trained):
    """The parameters of `hybrid`, with a record of their training."""

    training: Training = field(default_factory=Training)

    @property
    def name(self) -> str:
        return "hybrid"

    @property
    def priors(self) -> Priors:
        return self.design.priors

    @property
    def openings(self) -> Ints:
        """The number of training sentences that began on each pitch, with shape (128,)."""
        notes, places = self.library.notes, self.library.places
        return np.bincount(notes[places == 0], minlength=STOP)

    def information(self, message: Message) -> list[Profile]:
        opening = -np.log2(probabilities := opening_probabilities(self.openings))

        def profiles(voice: Voice) -> Iterator[Profile]:
            sources, room = self.sources(voice), moves.new_moves()
            for low, high in voice.sentences:
                derivations = self.read(sources, low, high, room)[1]
                totals = derivations.predictions.sum(axis=1, keepdims=True)
                bits = np.append(opening[voice.notes[low]], voice.information(derivations, low))
                entropy = entr(derivations.predictions / totals)[:-1].sum(axis=1) / np.log(2)
                yield Profile(bits, np.append(probabilities @ opening, entropy))

        by_voice = runtime.parallel(lambda voice: list(profiles(voice)), voices_of(message))
        return [profile for own in by_voice for profile in own]

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """Score the passage round each changed note, with motifs from any notes before it."""
        voice, room = Voice.of(line.name, [line.pitches]), moves.new_moves()
        sources, bits = self.sources(voice), np.zeros(pitches.shape)
        for place, column in np.argwhere(pitches >= 0).tolist():
            low, high = max(place - _REACH, 0), min(place + _REACH, len(line))
            own, voice.notes[place] = voice.notes[place], pitches[place, column]
            derivations = self.read(sources, low, high, room)[1]
            bits[place, column] = voice.information(derivations, low).sum()
            voice.notes[place] = own
        return bits

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        openings, room = self.openings, moves.new_moves()
        sources = self.sources(Voice.of("", [np.zeros(min(longest, MAX_NOTES), np.int64)]))
        return [self._melody(sources, draw_opening(openings, it), it, room) for it in seeds]

    def _melody(self, sources: Sources, first: int, seed: int, room: Moves) -> Sentence | str:
        """Sample one derivation from the pitch `first`, writing its notes into `sources`.

        The result is the pitches, or "long" if they outgrow the array, or "failed" at a dead end.
        """
        random = np.random.default_rng(seed)

        def pick(weights: Floats) -> int:
            sums = weights.cumsum()
            return int(sums.searchsorted(random.random() * sums[-1], "right"))

        notes, arcs, state = sources.notes, sources.arcs, np.array([moves.GRAMMAR, TOP, 0, 0])
        notes[0] = first
        for at in range(len(notes) - 1):
            sources.tonics[at] = features.running_tonic(notes[: at + 1])[-1]
            evaluation = features.evaluate(self.table, notes, sources.tonics, at, at + 1)
            probabilities = evaluation.probabilities[0]
            note = moves.SILENT
            while note == moves.SILENT:
                if not (count := moves.list_moves(sources, state, at, at, probabilities, room)):
                    return "failed"
                move = room.table[pick(room.weights[:count])]
                state, note = move[: moves.OPERATION].copy(), move[moves.NOTE]
            if move[moves.OPERATION] == moves.ARC:
                low, high = arcs.first[state[moves.PLACE] :][:2]
                state[moves.PLACE] = arcs.target[low + pick(arcs.weight[low:high])]
            if note == STOP:
                return tuple(notes[: at + 1].tolist())
            notes[at + 1] = pick(probabilities[:STOP]) if note == moves.ANY else note
        return "long"

    def switch_rows(self) -> dict[str, Any]:
        """Tabulate the switches of the grammar."""
        estimator = self.design.estimator
        switches = self.design.automaton.ground.switches
        probabilities = estimator.probabilities(self.counts)
        return switch_rows(switches, probabilities, self.counts, estimator.prior)

    def parse(self, message: Message, top: int) -> list[Ranking]:
        return parsing.rankings(self, message, top)

    def stored(self) -> Stored:
        """Give the fields of a model file.

        The key "leanings" holds the log-linear weights: the table's rows that are not all zero, as
        32-bit floats in base 64. The key "rows" holds their indices.
        """
        rows = np.flatnonzero(self.table.any(axis=1))
        fields = programs.fields_of(self.design.program, self.priors, self.training) | {
            "settings": write_options(self.design.options),
            "counts": self.counts.tolist(),
            "log_factors": self.log_factors.tolist(),
            "rows": rows.tolist(),
            "leanings": base64.b64encode(self.table[rows].astype("<f4").tobytes()).decode(),
            "voices": [
                [voice.name, [voice.notes[low:high].tolist() for low, high in voice.sentences]]
                for voice in self.voices
            ],
        }
        return Stored("melogram hybrid", 2, fields)
