"""The bit code of a straight-line grammar. The receiver is given the number of strings.

First comes the alphabet: its size, its least value and its gaps, in gamma codes. Then the strings
are sent from left to right, and a rule's length and body are sent where it is first used. Each
symbol is drawn from one Pitman-Yor urn, which holds the terminals, the end of a string, the rules
so far and "a new rule". Order does not matter to the urn, so the length has a closed form.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, joined, offsets
from melogram.coding import Channel, Meter, adaptive_bits, gamma_bits, rising_bits
from melogram.compiled import inline
from melogram.slg.grammar import StraightLineGrammar

# The urn starts with _SEED for the end, for a new rule and for each terminal. A draw adds 1 to what
# was drawn; but a new rule takes only 1 - _DISCOUNT of that for itself, and leaves the rest.
_SEED = 1.0
_DISCOUNT = 0.5
# A rule's length less 1 is sent as a gamma code whose unary digits are adaptive.
_DIGIT_WEIGHT = 0.5
_END, _NEW, _TERMINALS = range(3)


def bits(grammar: StraightLineGrammar) -> float:
    """The length of the code, before the range coder rounds it up to whole words."""
    terminals, uses = len(grammar.alphabet), grammar.uses.tolist()
    total = float(sum(map(gamma_bits, _alphabet_numbers(grammar.alphabet))))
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
    """What things cost in the urn of some grammar.

    `symbol` is the bits for one more use of each terminal and rule, `new` those for starting a
    rule, and `whole` is log2 of the urn's weight.
    """

    symbol: Floats
    new: float
    whole: float


def prices(grammar: StraightLineGrammar) -> Prices:
    """The prices at which small changes to a grammar can be judged."""
    terminals = len(grammar.alphabet)
    whole = math.log2(_SEED * (terminals + 2) + len(grammar.symbols) + grammar.strings)
    extra = np.where(np.arange(len(grammar.uses)) < terminals, _SEED, -_DISCOUNT)
    symbol = whole - np.log2(np.maximum(grammar.uses + extra, 1 - _DISCOUNT))
    return Prices(symbol, whole - math.log2(_SEED + _DISCOUNT * grammar.rules), whole)


@inline
def reference_bits(prices: Prices, uses: int) -> float:
    """The bits for one more use of a rule that has so many."""
    return prices.whole - math.log2(uses - _DISCOUNT)


@inline
def rule_bits(prices: Prices, uses: int, length: float) -> float:
    """About the bits for all uses of a rule and for its length, but not for its body."""
    drawn = (math.lgamma(uses - _DISCOUNT) - math.lgamma(1 - _DISCOUNT)) / math.log(2)
    return prices.new + (uses - 1) * prices.whole - drawn + 1 + 1.5 * math.log2(max(length - 1, 1))


def _alphabet_numbers(alphabet: Ints) -> list[int]:
    values = alphabet.tolist()
    least = [2 * value + 1 if value >= 0 else -2 * value for value in values[:1]]
    return [len(values) + 1, *least, *np.diff(alphabet).tolist()]


class _Urn:
    """The adaptive state, which is the same at both ends of a channel."""

    def __init__(self, channel: Channel, terminals: int) -> None:
        self._channel = channel
        self._weights = np.full(_TERMINALS + terminals, _SEED)
        self._digits = np.full((64, 2), _DIGIT_WEIGHT)

    def draw(self, token: int | None) -> int:
        token = self._channel.adaptive(self._weights, token)
        if token == _NEW:
            self._weights[_NEW] -= 1 - _DISCOUNT
            self._weights = np.append(self._weights, 1 - _DISCOUNT)
        return token

    def rule_length(self, length: int | None) -> int:
        excess, count = None if length is None else length - 1, 0
        while self._channel.adaptive(self._digits[count], excess and int(excess >> count > 1)):
            count += 1
        return self._channel.low_bits(count, excess) + 1


def send(
    channel: Channel, grammar: StraightLineGrammar, after_string: Callable[[], None] = lambda: None
) -> None:
    """Write a grammar."""
    grammar = grammar.renumbered()
    for number in _alphabet_numbers(grammar.alphabet):
        channel.gamma(number)
    urn = _Urn(channel, len(grammar.alphabet))
    for symbol, new in grammar.walk():
        urn.draw(_END if symbol < 0 else _NEW if new else _TERMINALS + symbol)
        if new:
            urn.rule_length(len(grammar.body(symbol - len(grammar.alphabet) + grammar.strings)))
        elif symbol < 0:
            after_string()


def bits_by_string(grammar: StraightLineGrammar) -> Floats:
    """The code's length, by the string that was being sent. The first has the alphabet too."""
    meter, totals = Meter(), [0.0]
    send(meter, grammar, lambda: totals.append(meter.bits))
    return np.diff(totals)


def receive(channel: Channel, strings: int) -> StraightLineGrammar:
    """Read a grammar of so many strings. Its rules are in order of first use."""
    steps = [channel.gamma(None) for _ in range(channel.gamma(None) - 1)]
    steps[:1] = [number // 2 if number % 2 else -(number // 2) for number in steps[:1]]
    urn = _Urn(channel, len(steps))
    bodies: list[list[int]] = [[] for _ in range(strings)]
    for string in range(strings):
        unfinished = [(bodies[string], math.inf)]
        while (token := urn.draw(None)) != _END:
            body = unfinished[-1][0]
            body.append(len(steps) + len(bodies) - strings if token == _NEW else token - _TERMINALS)
            if len(body) == unfinished[-1][1]:
                unfinished.pop()
            if token == _NEW:
                bodies.append([])
                unfinished.append((bodies[-1], urn.rule_length(None)))
    symbols = joined([np.array(body, np.int64) for body in bodies])
    alphabet = np.cumsum(steps, dtype=np.int64)
    return StraightLineGrammar(alphabet, strings, offsets([len(body) for body in bodies]), symbols)
