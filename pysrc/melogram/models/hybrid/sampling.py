"""Drawing melodies from a hybrid grammar, one derivation for each, with all of them in step."""

from dataclasses import dataclass

import numpy as np

from melogram import runtime
from melogram.arrays import Floats, Ints
from melogram.models.features.evaluation import Notes
from melogram.models.hybrid import moves
from melogram.models.hybrid.automaton import LAST, TOP
from melogram.models.hybrid.moves import Moves, Sources
from melogram.models.hybrid.parameters import Parameters
from melogram.models.hybrid.softmax import STOP
from melogram.models.hybrid.voices import MAX_NOTES, Voice, bare_melody
from melogram.models.message import draw_opening
from melogram.pdcg.program import Sentence

_IN_STEP = 64


@dataclass
class _Draft:
    """A melody under way: its pitches, its derivation's state and home, and how it has ended."""

    random: np.random.Generator
    pitches: list[int]
    state: Ints
    home: int = TOP
    result: Sentence | str | None = None

    def _pick(self, weights: Floats) -> int:
        sums = weights.cumsum()
        return int(sums.searchsorted(self.random.random() * sums[-1], "right"))

    def advance(self, sources: Sources, probabilities: Floats, room: Moves) -> None:
        """Make moves until one has a note, or ends the melody."""
        at, note, arcs = len(self.pitches) - 1, moves.SILENT, sources.arcs
        while note == moves.SILENT:
            if not (count := moves.list_moves(sources, self.state, at, at, probabilities, room)):
                self.result = "failed"
                return
            move = room.table[self._pick(room.weights[:count])]
            self.state, note = move[: moves.OPERATION].copy(), move[moves.NOTE]
            if note == moves.SILENT:
                self.state[moves.PLACE] = self.home
        if move[moves.OPERATION] == moves.ARC:
            low, high = arcs.first[self.state[moves.PLACE] :][:2]
            self.home = self.state[moves.PLACE] = arcs.target[
                low + self._pick(arcs.weight[low:high])
            ]
        if note == STOP:
            self.result = tuple(self.pitches)
            return
        self.pitches.append(self._pick(probabilities[:STOP]) if note == moves.ANY else int(note))
        if move[moves.OPERATION] != moves.ARC:
            self.home = arcs.onward[self.home, self.pitches[-1] - self.pitches[-2] + LAST]


def draw(
    fitted: Parameters, openings: Ints, seeds: list[int], longest: int
) -> list[Sentence | str]:
    """Draw a melody for each seed, as `Trained.draw` does."""
    drafts = [
        _Draft(
            np.random.default_rng(it),
            [draw_opening(openings, it)],
            np.array([moves.GRAMMAR, TOP, 0, 0]),
        )
        for it in seeds
    ]
    blank = Voice.of([bare_melody("", np.zeros(1, np.int64))])
    sources, room = fitted.sources(blank, fitted.heard([blank])[0].marks), fitted.new_moves()
    for _ in range(min(longest, MAX_NOTES)):
        active = [it for it in drafts if it.result is None]
        for low in range(0, len(active), _IN_STEP):
            runtime.checkpoint()
            some = active[low : low + _IN_STEP]
            voices = [Voice.of([bare_melody("", np.array(it.pitches))]) for it in some]
            notes = Notes([it.melodies[0] for it in voices], causal=True)
            picks = fitted.pitch.picks(notes, notes.first[1:] - 1, learning=False)
            rows = zip(
                some,
                voices,
                fitted.pitch.probabilities(picks),
                fitted.marks(notes, voices),
                strict=True,
            )
            for draft, voice, probabilities, marks in rows:
                own = sources._replace(notes=voice.notes, tonics=voice.tonics, marks=marks)
                draft.advance(own, probabilities, room)
    return ["long" if it.result is None else it.result for it in drafts]
