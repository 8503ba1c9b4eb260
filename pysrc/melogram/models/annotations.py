"""An analyst's statements about a melody's tree, as constraints on its notes by number."""

import numpy as np

from melogram.exceptions import GrammarError
from melogram.inference.constraints import ROOT, UNKNOWN, Constraints, Span
from melogram.scores.annotation import Annotation
from melogram.scores.piece import Piece


def constraints_of(melody: Piece) -> Constraints:
    """Give what is known of a melody's tree, as far as that is about notes which it has.

    So in one phrase of an annotated piece, a note whose parent lies outside has none that is known.
    """
    parents, structural, units = Constraints.none(len(melody))
    annotation = melody.trees.get(melody.top, Annotation())
    index = {onset: at for at, onset in enumerate(melody.notes["onset"].tolist())}
    for note, parent in annotation.parents:
        if note in index:
            parents[index[note]] = ROOT if parent is None else index.get(parent, UNKNOWN)
    structural[[index[note] for note in annotation.structural if note in index]] = True
    units += [(index[a], index[b] + 1) for a, b in annotation.units if a in index and b in index]
    return Constraints(parents, structural, units)


def phrase_spans(melody: Piece) -> list[Span]:
    """List the notes `begin:end` of each phrase, as the field `phrase` has them."""
    cuts = (np.flatnonzero(np.diff(melody.notes["phrase"])) + 1).tolist()
    return list(zip([0, *cuts], [*cuts, len(melody)], strict=True))


def no_tree(name: str, melody: Piece, constrained: bool) -> GrammarError:
    """Return the error for a melody that a grammar has no tree for."""
    cause = " that keeps to the constraints: do two of them cross, or contradict each other?"
    return GrammarError(f"{name} has no tree for {melody.place}" + cause * constrained)
