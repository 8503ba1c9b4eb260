"""The derivations of a grammar with switches that agree with an analyst's trees.

Such a grammar's heads follow from its roles: an elaboration makes the child that it adds depend on
the other, and any other rule leaves its children side by side.
"""

from collections.abc import Sequence

import numpy as np

from melogram.arrays import Bools, offsets
from melogram.exceptions import GrammarError
from melogram.inference import heads
from melogram.inference.block import Block, select
from melogram.inference.constraints import Constraints
from melogram.inference.explanation import Forests
from melogram.inference.grammar import NONE
from melogram.inference.layout import Layout, lay_out
from melogram.models import trees
from melogram.models.annotations import constraints_of, report_underivable
from melogram.models.grammar.explained import Explained
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Program
from melogram.scores.piece import Piece


def annotated_edges(
    program: Program, ground: Ground, block: Block, melodies: Sequence[Piece]
) -> tuple[Layout, Bools]:
    """Place the edges of some melodies' forests, and mark those that their annotations allow."""
    constraints = Constraints.joined(list(map(constraints_of, melodies)))
    layout = lay_out(block, ground.grammar, offsets([len(it) for it in melodies]))
    return layout, allowed_by_roles(program, ground, layout, constraints)


def allowed_by_roles(
    program: Program, ground: Ground, layout: Layout, constraints: Constraints
) -> Bools:
    """Mark the edges that keep to some constraints, where parents follow from the rules' roles."""
    grammar, roles = ground.grammar, trees.roles_of(program)
    # Each parameter's rule adds this child: 0 for none, and None for all but the first.
    added = [*(roles.get(label, ("", 0))[1] for label in ground.values), 0]
    attaches = np.array([child != 0 for child in added])[grammar.switches.label]
    head_child = np.array([child == 1 for child in added], np.int64)[grammar.switches.label]
    is_rest = np.array([*(not name for name in ground.names), False])
    is_long = is_rest[grammar.right] | (is_rest[grammar.left] & (grammar.right == NONE))
    if constraints.are_on_heads and (attaches & is_long).any():
        raise GrammarError(
            f"{program.origin} has an elaboration with more than two children or a second draw, "
            "so it can only keep notes together"
        )
    return constraints.allow(layout, head_child, attaches)


class AnnotatedForests(Forests):
    """Each melody's forest, without the derivations that its annotation rules out.

    A melody with no annotation keeps them all, and one with none left is passed over.
    """

    def __init__(self, program: Program, explained: Explained, melodies: Sequence[Piece]) -> None:
        forests, blocks = explained.explanation.forests, dict[int, Block]()
        for part, sentences in enumerate(forests.parts):
            whole = forests.block(part)
            for at, sentence in enumerate(sentences.tolist()):
                for member in np.flatnonzero(explained.index == sentence).tolist():
                    block = select(whole, at)
                    _, allowed = annotated_edges(
                        program, explained.ground, block, [melodies[member]]
                    )
                    if (kept := heads.connected(block, allowed)).any():
                        blocks[member] = select(block, 0, kept)
        lost = [melody.place for at, melody in enumerate(melodies) if at not in blocks]
        report_underivable(program.origin, lost, len(melodies))
        self._blocks = [blocks[member] for member in sorted(blocks)]
        self.parts, self.copies = list(np.arange(len(blocks))[:, None]), np.ones(len(blocks))

    def block(self, part: int) -> Block:
        return self._blocks[part]
