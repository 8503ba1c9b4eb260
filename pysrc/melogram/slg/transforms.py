"""Transforms: changes to a rule's expansion that a reference can ask for (Humphreys, chapter 6)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

# Each kind's number of arguments. `reflect` takes twice its axis; indices count from 0.
ARGUMENTS = {
    "translate": 1,
    "reverse": 0,
    "reflect": 1,
    "mode": 2,
    "substitute": 2,
    "insert": 2,
    "delete": 1,
    "own": 1,
}
EDITS = ("substitute", "insert", "delete")
_MAJOR = (0, 2, 4, 5, 7, 9, 11)
# The semitones above the final of each degree, for the seven modes from Ionian to Locrian.
MODES = [[(_MAJOR[(mode + k) % 7] - _MAJOR[mode]) % 12 for k in range(7)] for mode in range(7)]

Part = tuple[Any, ...]
Function = Callable[[list[int]], Sequence[int] | None]


@dataclass(frozen=True)
class Transform:
    """A function on a rule's expansion, composed of `parts` that are applied in order.

    Each part is a tuple of a kind and its arguments. If `modulus` is not 0, the results are reduced
    by it. A user's transform has the single part ('own', n), where `n` is its index among the
    user's functions, and it also has that `function` and its `name`.
    """

    parts: tuple[Part, ...]
    modulus: int = 0
    name: str = ""
    function: Function | None = field(default=None, compare=False)

    @property
    def size(self) -> int:
        """The amount that the transform's definition adds to |G|: its parts' lengths, plus one."""
        return 1 + sum(_length(kind) for kind, *_ in self.parts)

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, *_ in self.parts]

    def __call__(self, word: list[int]) -> list[int]:
        if self.function:
            return list(self.function(list(word)) or ())
        for kind, *values in self.parts:
            word = _apply(kind, values, word)
        return [value % self.modulus for value in word] if self.modulus else word

    def __str__(self) -> str:
        """Return a text such as 'reverse, translate 7', with the true axis and indices from 1."""
        shown = []
        for kind, *values in self.parts:
            if kind == "reflect":
                values = [f"{values[0] / 2:.10g}"]
            elif kind in EDITS:
                values = [values[0] + 1, *values[1:]]
            shown.append(" ".join(map(str, [kind, *values])))
        return self.name or ", ".join(shown)


def _length(kind: str) -> int:
    """Return the number of symbols that a part of this kind takes in the grammar.

    That is one for the kind and one for each argument. An edit takes one more, since it is written
    as 'Levenshtein' followed by its operation. A user's transform takes just one.
    """
    return 1 if kind == "own" else 1 + ARGUMENTS[kind] + (kind in EDITS)


def _apply(kind: str, values: list[int], word: list[int]) -> list[int]:
    if kind == "translate":
        return [value + values[0] for value in word]
    if kind == "reflect":
        return [values[0] - value for value in word]
    if kind == "reverse":
        return word[::-1]
    if kind == "mode":
        final, (old, new) = min(word), (MODES[mode] for mode in values)
        steps = ((value - final) % 12 for value in word)
        return [n - step + new[old.index(step)] for n, step in zip(word, steps, strict=True)]
    index = values[0]
    return word[:index] + values[1:] + word[index + (kind != "insert") :]
