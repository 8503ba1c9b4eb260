"""The options of `hybrid`, what it has learned, and how it reads a sentence with those."""

from dataclasses import dataclass, field

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference.estimates import Estimator
from melogram.models.family import flag, number, several
from melogram.models.hybrid import lattice, leanings, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.lattice import Lattice
from melogram.models.hybrid.leanings import Leanings, Table
from melogram.models.hybrid.library import Library
from melogram.models.hybrid.moves import Moves, Sources
from melogram.models.hybrid.voices import Voice
from melogram.models.priors import Priors
from melogram.pdcg.program import Program


@dataclass(frozen=True)
class Options:
    """The options besides the grammar and its priors. docs/hybrid.md describes them."""

    depth: int = number(2, 0, 9)
    motifs: tuple[str, ...] = several(moves.KINDS, moves.KINDS, "kind of motif")
    varied: bool = flag(True)
    leanings: tuple[str, ...] = several(leanings.GROUPS, leanings.GROUPS, "leaning")


@dataclass(frozen=True, eq=False)
class Design:
    """What does not change in learning."""

    options: Options
    program: Program
    priors: Priors
    automaton: Automaton
    estimator: Estimator


@dataclass(eq=False)
class Parameters:
    """`counts` are of the grammar's switches, `log_factors` of motifs and `table` of leanings.

    Voice `v` of `voices` lies in the library at `starts[v]:starts[v + 1]`.
    """

    design: Design
    counts: Floats
    log_factors: Floats
    table: Table
    library: Library
    voices: list[Voice] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])

    def remember(self, voice: Voice) -> None:
        library.add(self.library, self.starts[-1], voice.notes, voice.tonics)
        self.voices.append(voice)
        self.starts.append(self.starts[-1] + len(voice.notes))

    def sources(self, voice: Voice) -> Sources:
        design = self.design
        arcs = design.automaton.weighted(design.estimator.probabilities(self.counts))
        factors = np.exp(np.append(self.log_factors, 0.0))
        own, transposed, borrowed = (kind in design.options.motifs for kind in moves.KINDS)
        rest = (self.library, (own, transposed, borrowed), design.options.varied, (0, 0))
        return Sources(voice.notes, voice.tonics, arcs, factors, *rest)

    def read(self, given: Sources, low: int, high: int, room: Moves) -> tuple[Leanings, Lattice]:
        runtime.checkpoint()
        leaned = leanings.lean(self.table, given.notes, given.tonics, low, high)
        return leaned, lattice.forward(given, low, high, leaned.chances, room)
