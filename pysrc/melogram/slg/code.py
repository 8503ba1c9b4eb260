"""The bit code of a straight-line grammar. The receiver is given the number of strings.

First comes the alphabet: its size, its least value and its gaps, in gamma codes. Then the strings
are sent from left to right, and a rule's length and body are sent where it is first used. Each
symbol is drawn from one Pitman-Yor urn, which holds the terminals, the end of a string, the rules
so far and "a new rule". Order does not matter to the urn, so the length has a closed form.

The transforms are sent after the alphabet. If there are any, each reference is followed by an
adaptive choice among them and none.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.coding import Channel, Meter, adaptive_bits, fold_sign, gamma_bits, rising_bits
from melogram.compiled import inline
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.transforms import ARGUMENTS

# The urn starts with _SEED for the end, for a new rule and for each terminal. A draw adds 1 to what
# was drawn; but a new rule takes only 1 - _DISCOUNT of that for itself, and leaves the rest.
_SEED = 1.0
_DISCOUNT = 0.5
# A rule's length less 1 is sent as a gamma code whose unary digits are adaptive.
_DIGIT_WEIGHT = 0.5
_END, _NEW, _TERMINALS = range(3)


def bits(grammar: StraightLineGrammar) -> float:
    """Return the length in bits of a grammar's code, before it is rounded up to whole words."""
    terminals, uses = len(grammar.alphabet), grammar.uses.tolist()
    total = alphabet_bits(grammar.alphabet) + sum(map(gamma_bits, _transform_numbers(grammar)))
    changes = grammar.applied[grammar.symbols >= terminals] + 1
    total += adaptive_bits(
        np.bincount(changes, minlength=len(grammar.transforms) + 1).tolist(), _SEED
    )
    total += rising_bits(_SEED * (terminals + 2), [len(grammar.symbols) + grammar.strings])
    total -= rising_bits(_SEED, [grammar.strings, *uses[:terminals]])
    total -= rising_bits(_SEED / _DISCOUNT, [grammar.rules]) + grammar.rules * math.log2(_DISCOUNT)
    total -= rising_bits(1 - _DISCOUNT, (count - 1 for count in uses[terminals:]))
    digits = np.frexp(np.diff(grammar.first)[grammar.strings :] - 1)[1] - 1
    for place in range(int(digits.max(initial=-1)) + 1):
        stops, goes_on = int((digits == place).sum()), int((digits > place).sum())
        total += adaptive_bits([stops, goes_on], _DIGIT_WEIGHT)
    return total + int(digits.sum())


class Prices(NamedTuple):
    """The marginal costs, in bits, of symbols under the urn that has coded some grammar.

    `symbol`, of shape (terminals + rules,), is the cost of one more use of each terminal and rule.
    `new` is the cost of starting a new rule, and `whole` is log2 of the urn's total weight.
    """

    symbol: Floats
    new: float
    whole: float


def prices(grammar: StraightLineGrammar) -> Prices:
    """Return a grammar's marginal costs, from which the effect of a small change is estimated."""
    terminals = len(grammar.alphabet)
    whole = math.log2(_SEED * (terminals + 2) + len(grammar.symbols) + grammar.strings)
    extra = np.where(np.arange(len(grammar.uses)) < terminals, _SEED, -_DISCOUNT)
    symbol = whole - np.log2(np.maximum(grammar.uses + extra, 1 - _DISCOUNT))
    return Prices(symbol, whole - math.log2(_SEED + _DISCOUNT * grammar.rules), whole)


@inline
def reference_bits(prices: Prices, uses: int) -> float:
    """Return the cost in bits of one more reference to a rule that already has `uses` of them."""
    return prices.whole - math.log2(uses - _DISCOUNT)


@inline
def rule_bits(prices: Prices, uses: int, length: float) -> float:
    """Estimate the bits for all `uses` of a rule and for its `length`, but not for its body."""
    drawn = (math.lgamma(uses - _DISCOUNT) - math.lgamma(1 - _DISCOUNT)) / math.log(2)
    return prices.new + (uses - 1) * prices.whole - drawn + 1 + 1.5 * math.log2(max(length - 1, 1))


def alphabet_bits(alphabet: Ints) -> float:
    """Return the length in bits of the code for an alphabet, whose values are in rising order."""
    return float(sum(map(gamma_bits, _alphabet_numbers(alphabet))))


def _alphabet_numbers(alphabet: Ints) -> list[int]:
    values = alphabet.tolist()
    return [len(values) + 1, *map(fold_sign, values[:1]), *np.diff(alphabet).tolist()]


def _transform_numbers(grammar: StraightLineGrammar) -> list[int]:
    """Return the positive integers that encode the grammar's transforms.

    A user's transform is sent as its index only, since the receiver is assumed to have the
    function.
    """
    numbers = [len(grammar.transforms) + 1]
    for transform in grammar.transforms:
        numbers += [transform.modulus + 1, len(transform.parts)]
        for kind, *values in transform.parts:
            numbers += [list(ARGUMENTS).index(kind) + 1, *map(fold_sign, values)]
    return numbers


class _Urn:
    """The adaptive models of the code, which the sender and the receiver update in step.

    Each method sends its argument, or receives a value if the argument is None, and returns that
    value.
    """

    def __init__(self, channel: Channel, terminals: int, transforms: int) -> None:
        self._channel = channel
        self._weights = np.full(_TERMINALS + terminals, _SEED)
        self._changes = np.full(transforms + 1, _SEED)
        self._digits = np.full((64, 2), _DIGIT_WEIGHT)

    def draw(self, token: int | None) -> int:
        token = self._channel.adaptive(self._weights, token)
        if token == _NEW:
            self._weights[_NEW] -= 1 - _DISCOUNT
            self._weights = np.append(self._weights, 1 - _DISCOUNT)
        return token

    def change(self, transform: int | None) -> int:
        if len(self._changes) == 1:
            return -1
        return (
            self._channel.adaptive(self._changes, None if transform is None else transform + 1) - 1
        )

    def rule_length(self, length: int | None) -> int:
        excess, count = None if length is None else length - 1, 0
        while self._channel.adaptive(self._digits[count], excess and int(excess >> count > 1)):
            count += 1
        return self._channel.low_bits(count, excess) + 1


def send(
    channel: Channel, grammar: StraightLineGrammar, mark: Callable[[], None] = lambda: None
) -> None:
    """Write a grammar to a channel.

    `mark` is called after the alphabet and the transforms, and after each step of `grammar.walk`.
    """
    grammar = grammar.renumbered()
    for number in _alphabet_numbers(grammar.alphabet) + _transform_numbers(grammar):
        channel.gamma(number)
    terminals = len(grammar.alphabet)
    urn = _Urn(channel, terminals, len(grammar.transforms))
    for place, new in grammar.walk():
        mark()
        if place < 0:
            urn.draw(_END)
            continue
        symbol = int(grammar.symbols[place])
        urn.draw(_NEW if new else _TERMINALS + symbol)
        if symbol >= terminals:
            urn.change(int(grammar.applied[place]))
        if new:
            urn.rule_length(len(grammar.body(symbol - terminals + grammar.strings)))
    mark()


def running_bits(grammar: StraightLineGrammar) -> Floats:
    """Return the cumulative code length after the header, and after each step of `grammar.walk`."""
    meter, totals = Meter(), []
    send(meter, grammar, lambda: totals.append(meter.bits))
    return np.array(totals)


def bits_by_string(grammar: StraightLineGrammar) -> Floats:
    """Return the bits sent during each string. The first includes the alphabet and transforms."""
    ends = np.array([place < 0 for place, _ in grammar.walk()])
    return np.asarray(np.diff(running_bits(grammar)[1:][ends], prepend=0.0))
