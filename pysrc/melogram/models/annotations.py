"""An analyst's statements about a melody's tree, as constraints on its notes by number."""

import warnings

import numpy as np

from melogram.exceptions import GrammarError, MelogramWarning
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
    cause = (
        " that keeps to the constraints: do two of them cross, or contradict each other, "
        "or ask for what none of its rules does?"
    )
    return GrammarError(f"{name} has no tree for {melody.place}" + cause * constrained)


def report_underivable(name: str, places: list[str], total: int) -> None:
    """Warn of the annotations that a grammar has no tree for, or raise an error if all are such."""
    cause = f"{name} has no tree that agrees with the annotation"
    if len(places) == total:
        raise GrammarError(
            f"{cause} of {places[0]}, or of any other: do its branches cross, "
            "or has it elaborations that the rules lack?"
        )
    pass_over(f"{cause}, which was passed over", places)


def pass_over(cause: str, places: list[str]) -> None:
    """Warn that training leaves some melodies out, if there are any."""
    if places:
        more = f" and {len(places) - 1} more" * (len(places) > 1)
        warnings.warn(f"{cause}: {places[0]}{more}", MelogramWarning, stacklevel=2)
