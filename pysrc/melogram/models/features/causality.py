"""What an expression must be given if it is to predict the note after `last`.

The answer follows from the expression alone. Each place gets a bound: how many notes after `last`
it can lie. No pitch may be read beyond 0, so no later pitch can reach a prediction. That the next
note exists, and when it begins, may be read once its onset has been coded. Anything further needs
the whole rhythm.
"""

import functools
import math
from typing import Literal

import numpy as np

from melogram.exceptions import GrammarError
from melogram.models.features import operations
from melogram.models.features.expressions import EACH, Expression
from melogram.scores.piece import NOTE, Piece
from melogram.viewpoints import Viewpoint

# "onsets" are those up to `last`, and "next onset" is that of the note after it.
Need = Literal["onsets", "next onset", "rhythm", "key"]
_OF_ONSETS = ("onset", "onset-interval")


def needs_of(expression: Expression) -> frozenset[Need]:
    """Find what an expression needs. Raise GrammarError if it could read a later pitch."""
    needs: set[Need] = set()
    _bound(expression, -math.inf, needs)
    return frozenset(needs)


def _bound(expression: Expression, each: float, needs: set[Need]) -> float:
    """Add an expression's needs, and return its bound if it is a place. `each` has that bound."""
    key, arguments = expression.operation, expression.arguments
    over_notes = key in operations.OVER_NOTES
    bounds = [_bound(it, each, needs) for it in arguments[over_notes:]]
    if over_notes:
        reach = {"alike/3": math.inf, "alike_back/3": max(bounds)}.get(key, bounds[-1])
        _bound(arguments[0], reach, needs)
        return _reaching(reach, needs)
    match key:
        case "variable":
            return each if expression.detail == EACH else 0
        case "viewpoint" if isinstance(expression.detail, Viewpoint):
            _read(expression.detail, bounds[0], needs)
        case "next/1":
            return _reaching(bounds[0] + 1, needs)
        case "previous/1":
            return bounds[0] - 1
        case "earlier/2":
            needs.add("onsets")
            return bounds[0] - 1
        case "later/2" | "last melody_of/1" | "last phrase_of/1":
            return _reaching(math.inf, needs)
    return bounds[0] if bounds else 0


def _reaching(bound: float, needs: set[Need]) -> float:
    if bound > 0:
        needs.add("next onset" if bound == 1 else "rhythm")
    return bound


def _read(viewpoint: Viewpoint, place: float, needs: set[Need]) -> None:
    """Add what it takes to read a viewpoint at a place with some bound."""
    bound = math.inf if viewpoint.looks_ahead else place + _is_of_moves(viewpoint)
    if viewpoint.needs & {"pitch", "spelling", "key"} and bound > 0:
        raise GrammarError(
            f"it could read {viewpoint.name.replace('-', '_')} at a note that is yet to be "
            "predicted: read it at `last` or before, and a move at previous(last) or before"
        )
    _reaching(bound, needs)
    if viewpoint.needs & {"spelling", "key"}:
        needs.add("key")
    if viewpoint.needs & {"rhythm", "metre"}:
        is_of_onsets = "rhythm" not in viewpoint.needs or viewpoint.name in _OF_ONSETS
        needs.add("onsets" if is_of_onsets else "rhythm")


@functools.cache
def _is_of_moves(viewpoint: Viewpoint) -> bool:
    """Tell whether a viewpoint's values are about the move to the next note, as intervals are."""
    notes = np.ones(4, NOTE)
    notes["pitch"], notes["step"], notes["metre"] = (60, 62, 64, 65), (35, 36, 37, 38), (4, 4)
    notes["onset"], notes["beat"], notes["estimated"] = range(4), range(1, 5), 0
    view = viewpoint.view(Piece("", notes, {1: ""}, 1))
    return bool((view.last > view.first).any())
