"""How long a bar is when its parts disagree. docs/scores.md gives the policy, for any format."""

from collections.abc import Sequence
from typing import NamedTuple

NEAR = 1e-6


class Bar(NamedTuple):
    """One part's bar, in quarter notes from its start.

    Attributes
    ----------
    length
        How long its notes and rests are.
    notes_end
        Where its last note ends; 0 if it has only rests.
    full
        How long its metre says that it is; 0 in free metre.
    """

    length: float
    notes_end: float
    full: float


def shared_length(bars: Sequence[Bar]) -> float:
    """The longest among the parts that play; but the metre's, if one has it and all notes fit."""
    playing = [bar for bar in bars if bar.notes_end] or bars
    full = playing[0].full
    has_full = any(abs(bar.length - full) < NEAR for bar in playing)
    if has_full and all(bar.notes_end < full + NEAR for bar in playing):
        return full
    return max(bar.length for bar in playing)
