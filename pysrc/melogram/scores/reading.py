"""The choices that a user has about how a score becomes notes."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from melogram.exceptions import MelogramError, unknown

Ties = Literal["merge", "split"]
Chords = Literal["top", "spell"]
Repeats = Literal["written", "unfold"]
Phrases = Literal["marks", "lines", "guess"]


@dataclass(frozen=True)
class Reading:
    """How to read scores; docs/scores.md has the whole policy.

    Attributes
    ----------
    ties
        Tied notes are one note, or are kept apart.
    chords
        A chord is its top note, or all its notes from the bottom up.
    repeats
        Music is taken as it is written, or as it is played.
    phrases
        Phrases end at phrase marks and fermatas, or where the lines of an ABC file end, or
        where the grammar of phrases guesses.
    """

    ties: Ties = "merge"
    chords: Chords = "top"
    repeats: Repeats = "written"
    phrases: Phrases = "marks"

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), get_args(option.type)
            if value not in choices:
                raise MelogramError(unknown(f"value for {option.name}", value, choices))
