"""The options of `hybrid`, what it has learned, and how it reads a sentence with those."""

from dataclasses import dataclass, field

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference.estimates import Estimator
from melogram.models.family import flag, number, several
from melogram.models.hybrid import features, lattice, library, moves
from melogram.models.hybrid.automaton import Automaton
from melogram.models.hybrid.features import Evaluation, Table
from melogram.models.hybrid.lattice import Lattice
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
    # The groups of log-linear features that are learned.
    leanings: tuple[str, ...] = several(features.GROUPS, features.GROUPS, "group of features")


@dataclass(frozen=True, eq=False)
class Design:
    """The parts of the model that learning does not change."""

    options: Options
    program: Program
    priors: Priors
    automaton: Automaton
    estimator: Estimator


@dataclass(eq=False)
class Parameters:
    """What the model has learned.

    Attributes
    ----------
    counts
        The expected count of each value of each of the grammar's switches.
    log_factors : (facts, kinds, VALUES)
        The log weights of the motifs' edit operations and sources; see `moves`.
    table : (ROWS, WIDTH)
        The weights of the log-linear features; see `features`.
    library, voices, starts
        The training melodies. Voice `v` lies in the library at `starts[v]:starts[v + 1]`.
    """

    design: Design
    counts: Floats
    log_factors: Floats
    table: Table
    library: Library
    voices: list[Voice] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])

    def remember(self, voice: Voice) -> None:
        """Add a voice to the library, so that later melodies can borrow motifs from it."""
        library.add(self.library, self.starts[-1], voice.notes, voice.tonics)
        self.voices.append(voice)
        self.starts.append(self.starts[-1] + len(voice.notes))

    def sources(self, voice: Voice) -> Sources:
        """Gather what is needed to read a voice with the present parameters."""
        design = self.design
        arcs = design.automaton.weighted(design.estimator.probabilities(self.counts))
        factors = np.exp(np.append(self.log_factors, 0.0))
        own, transposed, borrowed = (kind in design.options.motifs for kind in moves.KINDS)
        rest = (self.library, (own, transposed, borrowed), design.options.varied, (0, 0))
        return Sources(voice.notes, voice.tonics, arcs, factors, *rest)

    def read(
        self, sources: Sources, low: int, high: int, room: Moves
    ) -> tuple[Evaluation, Lattice]:
        """Evaluate the features on the notes `low:high`, and build their lattice."""
        runtime.checkpoint()
        evaluation = features.evaluate(self.table, sources.notes, sources.tonics, low, high)
        return evaluation, lattice.forward(sources, low, high, evaluation.probabilities, room)
