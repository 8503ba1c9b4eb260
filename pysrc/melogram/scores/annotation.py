"""What an analyst has said about the tree of one voice: all of it, or only a part."""

from typing import NamedTuple


class Annotation(NamedTuple):
    """The known parts of one voice's tree.

    A note is named by its onset, so that the annotation still holds for a phrase or an excerpt.

    Attributes
    ----------
    parents
        Pairs of a note and the note that it elaborates, which is None for the root. A note whose
        parent is not known has no pair.
    units
        The first and the last note of each stretch that is known to be a constituent.
    structural
        Notes that outrank all the others, so that none of them elaborates a note that is not
        listed here.
    """

    parents: tuple[tuple[float, float | None], ...] = ()
    units: tuple[tuple[float, float], ...] = ()
    structural: tuple[float, ...] = ()
