"""Fitting both passes of a conditional grammar to annotated melodies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Ints
from melogram.exceptions import MelogramError
from melogram.inference import conditional, heads
from melogram.inference.conditional import Example, Schedule
from melogram.inference.constraints import Constraints
from melogram.inference.layout import Layout
from melogram.models.annotations import pass_over, report_underivable
from melogram.models.conditional import segments
from melogram.models.conditional.forests import Batch, Stages
from melogram.models.conditional.scheme import Scheme
from melogram.models.features.weights import Weights
from melogram.scores.piece import Piece

# A small treebank gets more passes than were asked for, up to so many steps.
_FEWEST_STEPS, _MOST_PASSES = 600, 60
# A step takes several melodies if there would be more steps than this in a pass.
_MOST_EXAMPLES = 400
# So much of the beam goes to the trees that an annotation allows.
_ANNOTATED_SHARE = 0.25
_Seen = dict[str, Ints]


@dataclass(frozen=True)
class Trainer:
    """How a grammar is trained. Its weights begin at `start`, which is also their prior mean."""

    scheme: Scheme
    schedule: Schedule
    beam: int
    start: Stages
    seed: int

    def fit(self, melodies: Sequence[Piece]) -> tuple[Stages, list[float], list[Piece]]:
        """Return the weights, the last stage's loss in each pass, and the melodies used."""
        with runtime.task(f"Training {self.scheme.declarations.program.origin}"):
            batches = self._annotated(melodies)
            used = [melody for batch, _ in batches for melody in batch.melodies]
            plain = runtime.parallel(lambda it: _example(it[0], it[0].plain, it[1]), batches)
            if not self.scheme.is_lexicalised:
                fine, history = self._learn(plain, self.start.fine)
                return Stages(fine), history, used
            coarse, _ = self._learn(plain, self.start.coarse)

            def refined(at: int) -> tuple[Example, _Seen]:
                (batch, allowed), design = batches[at], plain[at][0].design
                scores = design.scores(coarse.of(design.keys))
                annotated = batch.likeliest(np.where(allowed, scores, -np.inf), _ANNOTATED_SHARE)
                layout, source = batch.lexicalised(batch.likeliest(scores) | annotated)
                return _example(batch, layout, allowed[source])

            fine, history = self._learn(
                runtime.parallel(refined, range(len(plain))), self.start.fine
            )
            return Stages(fine, coarse), history, used

    def _learn(
        self, examples: Sequence[tuple[Example, _Seen]], start: Weights
    ) -> tuple[Weights, list[float]]:
        weights = Weights.covering((seen for _, seen in examples), start)
        slots = [weights.slots(example.design.keys) for example, _ in examples]
        passes = max(self.schedule.passes, min(_FEWEST_STEPS // len(examples), _MOST_PASSES))
        values, history = conditional.learn(
            [example for example, _ in examples],
            slots,
            weights.values,
            self.schedule._replace(passes=passes),
            self.seed,
        )
        return replace(weights, values=values).rounded(), history

    def _annotated(self, melodies: Sequence[Piece]) -> list[tuple[Batch, Bools]]:
        """Batch the melodies whose annotations the grammar can derive, and mark their edges."""
        declarations = self.scheme.declarations
        name, what = declarations.program.origin, declarations.annotation
        usable = [
            it
            for melody in melodies
            if declarations.is_annotated(melody)
            for it in self._cut(melody)
        ]
        if not usable:
            raise MelogramError(f"{name} learns from {what}, and no piece has any")
        bare = [it.place for it in melodies if not declarations.is_annotated(it)]
        pass_over(f"{name} learns from {what}, and passed over what has none", bare)
        size = -(-len(usable) // _MOST_EXAMPLES)
        groups = [usable[at : at + size] for at in range(0, len(usable), size)]
        found = runtime.parallel(self._batch, groups)
        report_underivable(name, [place for _, lost in found for place in lost], len(usable))
        return [batch for batch, _ in found if batch]

    def _cut(self, melody: Piece) -> list[Piece]:
        """Cut a melody that is too long to parse freely into excerpts, between its phrases."""
        if not self.scheme.is_cubic or len(melody) <= segments.LONGEST_FREE:
            return [melody]
        spans = segments.excerpts(melody, segments.LONGEST_FREE // 2)
        return [replace(melody, notes=melody.notes[begin:end]) for begin, end in spans]

    def _batch(self, melodies: list[Piece]) -> tuple[tuple[Batch, Bools] | None, list[str]]:
        """Batch those of some melodies whose annotations can be derived, and name the others."""
        batch = Batch(self.scheme, melodies, self.beam)
        allowed = heads.connected(batch.plain.block, _annotated_edges(batch))
        derivable = np.diff(np.append(0, allowed.cumsum())[batch.plain.edge_first]) > 0
        if derivable.all():
            return (batch, allowed), []
        rest = [it for it, kept in zip(melodies, derivable, strict=True) if kept]
        lost = [it.place for it in melodies if it not in rest]
        return self._batch(rest)[0] if rest else None, lost


def _annotated_edges(batch: Batch) -> Bools:
    """Mark the edges of the annotated trees: in a grammar of phrases, those of the marked ones."""
    if not (declarations := batch.scheme.declarations).phrase_symbol:
        return batch.allowed(Constraints.joined(list(map(declarations.known, batch.melodies))))
    (first, last), plain = batch.notes.ends("phrase_of"), batch.plain
    is_marked = (first[plain.begin] == plain.begin) & (last[plain.begin] == plain.end - 1)
    return np.asarray(is_marked | ~batch.scheme.phrase_rules[plain.rule])


def _example(batch: Batch, layout: Layout, allowed: Bools) -> tuple[Example, _Seen]:
    design, seen = batch.design(layout)
    return Example(layout.block, design, allowed), seen
