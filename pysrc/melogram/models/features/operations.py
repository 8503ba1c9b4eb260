"""The operations of the feature language: what each takes and gives, and its arithmetic.

Every value is a float. NaN is "none", the value of a note that does not exist or of a division by
0. Truth is 1 and falsehood 0. A text is a number too, which is far above any musical quantity.
"""

import zlib
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from melogram.arrays import Floats

Kind = Literal["value", "place", "span", "list"]
VALUE: Kind = "value"
# Values that are closer than this are equal, so that three thirds of a beat make a beat.
TOLERANCE = 1e-4
_FIRST_TEXT = 1 << 32
_texts: dict[float, str] = {}

# The variables, each with the reason why it may be missing.
SCOPES = {
    **dict.fromkeys(("first", "last"), "it is an end of a span"),
    **dict.fromkeys(("last(1)", "first(2)"), "only the feature of a rule has children"),
    **dict.fromkeys(("label", "nonterminal", "drawn"), "it is for the feature of a rule"),
    **dict.fromkeys(("head", "dependant"), "it is for the features of a grammar with head/2"),
    **dict.fromkeys(("note", "parent"), "it is for roles"),
    **dict.fromkeys(("before", "after"), "it is for roles other than structural"),
    "candidate": "it is for the features of next(pitch) and next(onset)",
    "each": "it stands in the first argument of sum, greatest, least, best, latest or alike",
}


def number_of(value: object) -> float:
    """Return a number as it is, None as NaN, and anything else as the number of its text."""
    if value is None or isinstance(value, Real):
        return np.nan if value is None else float(value)
    number = float(_FIRST_TEXT + zlib.crc32(str(value).encode(errors="replace")))
    _texts[number] = str(value)
    return number


def value_of(number: float) -> str | float | None:
    """Undo `number_of`. A whole number becomes an int."""
    if number != number:
        return None
    return _texts.get(number, int(number) if number.is_integer() else number)


class Operation(NamedTuple):
    """The kinds of an operation's arguments and of its result, and what it needs to be given.

    `function` is None for an operation that reads the notes, which `evaluation.py` defines.
    """

    takes: tuple[Kind, ...]
    gives: Kind
    function: Callable[..., Any] | None = None
    needs: frozenset[str] = frozenset()


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _floor(values: Floats) -> Floats:
    return np.floor(values + TOLERANCE)


def is_true(values: Floats) -> Any:
    """Tell which values count as true: those that are defined and not 0."""
    return np.abs(values) > TOLERANCE


def _bucket(values: Floats, bounds: tuple[float, ...]) -> Floats:
    """Round each value down to one of the bounds, or up to the lowest."""
    index = np.zeros(np.shape(values), np.int8 if len(bounds) < 100 else np.int64)
    for bound in bounds[1:]:
        index += values >= bound - TOLERANCE
    return np.asarray(np.take(bounds, index) + 0 * values)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+/2": np.add,
    "-/2": np.subtract,
    "-/1": np.negative,
    "*/2": np.multiply,
    "//2": lambda one, other: _finite(one / other),
    "mod/2": lambda one, other: _finite(one - other * np.floor((one + TOLERANCE) / other)),
    "min/2": np.minimum,
    "max/2": np.maximum,
    "abs/1": np.abs,
    "sign/1": lambda values: np.sign(values) * is_true(values),
    "floor/1": _floor,
    "round/1": lambda values: np.copysign(_floor(np.abs(values) + 0.5), values),
    "log2/1": lambda values: _finite(np.log2(values)),
    "clip/3": lambda values, low, high: np.minimum(np.maximum(values, low), high),
    "if/3": lambda condition, one, other: np.where(is_true(condition), one, other),
}
_CONDITIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("=/2", "=:=/2"), lambda one, other: np.abs(one - other) <= TOLERANCE),
    **dict.fromkeys(("\\=/2", "=\\=/2"), lambda one, other: is_true(one - other)),
    "</2": lambda one, other: one - other < -TOLERANCE,
    ">/2": lambda one, other: one - other > TOLERANCE,
    "=</2": lambda one, other: one - other <= TOLERANCE,
    ">=/2": lambda one, other: one - other >= -TOLERANCE,
    ",/2": lambda one, other: is_true(one) & is_true(other),
    ";/2": lambda one, other: is_true(one) | is_true(other),
    "\\+/1": lambda values: ~is_true(values),
}


def _as_number(condition: Callable[..., Any]) -> Callable[..., Floats]:
    return lambda *arguments: np.asarray(condition(*arguments), np.float64)


def _member(values: Floats, members: tuple[float, ...]) -> Any:
    return np.any([np.abs(values - it) <= TOLERANCE for it in members], axis=0)


# These read their first argument at `each` note in turn.
CHOICES, RUNS = ("best/2", "latest/2"), ("alike/3", "alike_back/3")
AGGREGATES = ("sum/2", "greatest/2", "least/2", *CHOICES)
OVER_NOTES = (*AGGREGATES, *RUNS)
OPERATIONS = {
    **{
        key: Operation((VALUE,) * int(key[-1]), "value", function)
        for key, function in (
            _ARITHMETIC | {key: _as_number(it) for key, it in _CONDITIONS.items()}
        ).items()
    },
    "bucket/2": Operation(("value", "list"), "value", _bucket),
    "member/2": Operation(("value", "list"), "value", _as_number(_member)),
    "position/1": Operation(("place",), "value"),
    "marked/1": Operation(("place",), "value"),
    "next/1": Operation(("place",), "place"),
    "previous/1": Operation(("place",), "place"),
    **dict.fromkeys(
        ("later/2", "earlier/2"),
        Operation(("place", "value"), "place", needs=frozenset({"rhythm"})),
    ),
    **{
        key: Operation(("value", "span"), "place" if key in CHOICES else "value")
        for key in AGGREGATES
    },
    **dict.fromkeys(RUNS, Operation(("value", "place", "place"), "value")),
}
NAMES = [
    *(name for key in OPERATIONS if (name := key.rpartition("/")[0])[0].isalpha()),
    *(name for name in SCOPES if name.isalpha()),
    *("span", "child", "from", "melody_of", "phrase_of"),
]
