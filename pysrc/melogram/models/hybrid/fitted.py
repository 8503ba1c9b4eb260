"""A fitted hybrid grammar behind the interface of all models."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import entr

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.models import onsets
from melogram.models.base import Distributions, Profile, Stored, Trained, Training
from melogram.models.family import write_options
from melogram.models.features.evaluation import Notes
from melogram.models.grammar import programs
from melogram.models.grammar.fitted import switch_rows
from melogram.models.hybrid import parsing, sampling
from melogram.models.hybrid.parameters import Parameters, in_batches, information
from melogram.models.hybrid.softmax import STOP
from melogram.models.hybrid.voices import Voice, voices_of
from melogram.models.message import Message, opening_probabilities
from melogram.models.priors import Priors
from melogram.models.trees import Ranking
from melogram.pdcg.program import Sentence
from melogram.scores.piece import Piece

# A changed note is judged with this many notes on each side, and features see so many more.
_REACH, _CONTEXT = 6, 128
_CHANGES_AT_ONCE = 32


@dataclass(eq=False)
class FittedHybrid(Parameters, Trained):
    """The parameters of a hybrid grammar, with a record of their training."""

    training: Training = field(default_factory=Training)

    @property
    def name(self) -> str:
        return self.design.program.origin

    @property
    def priors(self) -> Priors:
        return self.design.priors

    @property
    def given(self) -> frozenset[str]:
        return self.design.declarations.given

    @property
    def codes_onsets(self) -> bool:
        return self.onset is not None

    @property
    def openings(self) -> Ints:
        """The number of training sentences that began on each pitch, with shape (128,)."""
        notes, places = self.library.notes, self.library.places
        return np.bincount(notes[places == 0], minlength=STOP)

    def _predicted(self, voices: list[Voice]) -> Iterator[tuple[Piece, Distributions]]:
        """Predict each sentence. Where the end is known, the last row of pitches is sure of it."""
        opening, room = np.append(opening_probabilities(self.openings), 0.0), self.new_moves()
        for voice, pitches, times, marks in self.heard(voices):
            sources = self.sources(voice, marks)
            for at, (low, _) in enumerate(voice.sentences):
                pitch = self.predictions(self.read(sources, pitches[at], low, room)[1])
                onset = self.onset.probabilities(times[at]) if self.onset else None
                yield voice.melodies[at], Distributions(np.vstack([opening, pitch]), onset)

    def distributions(self, message: Message) -> list[Distributions]:
        batches = runtime.parallel(
            lambda it: list(self._predicted(it)), list(in_batches(voices_of(message)))
        )
        found = [predicted for batch in batches for _, predicted in batch]
        for pitch, _ in found if self.design.declarations.knows_the_end else ():
            pitch[-1] = np.nan
        return found

    def information(self, message: Message) -> list[Profile]:
        def profiles(voices: list[Voice]) -> list[Profile]:
            return [_profile(*it) for it in self._predicted(voices)]

        batches = runtime.parallel(profiles, list(in_batches(voices_of(message))))
        return [profile for batch in batches for profile in batch]

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """Score the passage round each changed note, with motifs from any notes before it."""
        voice, room, bits = Voice.of([line]), self.new_moves(), np.zeros(pitches.shape)
        sources = self.sources(
            voice, self.marks(Notes([voice.as_piece()], causal=True), [voice])[0]
        )
        changes, ahead = (
            np.argwhere(pitches >= 0).tolist(),
            _CONTEXT * self.design.declarations.knows_the_end,
        )
        for first in range(0, len(changes), _CHANGES_AT_ONCE):
            some, excerpts, rows, count = changes[first : first + _CHANGES_AT_ONCE], [], [], 0
            for place, column in some:
                start = max(place - _REACH - _CONTEXT, 0)
                notes = line.notes[start : place + _REACH + ahead].copy()
                notes["pitch"][place - start], notes["phrase"] = pitches[place, column], 1
                excerpts.append(replace(line, notes=notes, marked=frozenset()))
                rows.append(
                    count
                    - start
                    + np.arange(max(place - _REACH, 0), min(place + _REACH, len(line)))
                )
                count += len(notes)
            picks, done = (
                self.pitch.picks(
                    Notes(excerpts, causal=True), np.concatenate(rows), learning=False
                ),
                0,
            )
            for (place, column), own in zip(some, rows, strict=True):
                low, written = max(place - _REACH, 0), voice.notes[place]
                voice.notes[place] = pitches[place, column]
                _, derivations = self.read(
                    sources, picks.between(done, done := done + len(own)), low, room
                )
                predictions = self.predictions(derivations, ends=low + len(own) == len(line))
                bits[place, column] = information(
                    predictions, voice.notes[low + 1 :][: len(own)]
                ).sum()
                voice.notes[place] = written
        return bits

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        if self.given or self.onset:
            raise MelogramError(f"{self.name} is given more than pitches: fit it without --given, to sample")
        return sampling.draw(self, self.openings, seeds, longest)

    def switch_rows(self) -> dict[str, Any]:
        """Tabulate the switches of the grammar."""
        estimator = self.design.estimator
        switches = self.design.automaton.ground.switches
        probabilities = estimator.probabilities(self.counts)
        return switch_rows(switches, probabilities, self.counts, estimator.prior)

    def parse(self, message: Message, top: int) -> list[Ranking]:
        return parsing.rankings(self, message, top)

    def stored(self) -> Stored:
        """Give the fields of a model file. "marks" holds the library's, as 32-bit integers."""
        declarations = self.design.declarations
        fields = programs.fields_of(self.design.program, self.priors, self.training) | {
            "settings": write_options(declarations.options),
            "given": sorted(declarations.given),
            "counts": self.counts.tolist(),
            "log_factors": self.log_factors.tolist(),
            "pitch": self.pitch.stored(),
            "onset": self.onset and self.onset.stored(),
            "voices": [
                [it.name, [each.pitches.tolist() for each in it.melodies]] for it in self.voices
            ],
            "marks": base64.b64encode(self.library.marks.astype("<i4").tobytes()).decode(),
        }
        return Stored("melogram hybrid", 3, fields)


def _profile(melody: Piece, predicted: Distributions) -> Profile:
    """Give each note's information and entropy, and count the bits of the end last."""
    bits = information(predicted.pitch, np.append(melody.pitches, STOP))
    entropy = entr(predicted.pitch[:-1]).sum(axis=1) / np.log(2)
    if predicted.onset is None:
        return Profile(bits, entropy)
    onset_bits = information(predicted.onset, onsets.outcomes_of(melody)) + onsets.spelling_bits(
        melody
    )
    onset_entropy, bits[-1] = entr(predicted.onset).sum(axis=1) / np.log(2), onset_bits[-1]
    return Profile(
        bits, entropy, np.append(0.0, onset_bits[:-1]), np.append(0.0, onset_entropy[:-1])
    )
