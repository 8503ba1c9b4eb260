"""Several PPM models of one string of values, mixed log-linearly with weights learned on line.

Each expert sees the values as symbols of its own, and remembers either the strings that came before
or the present one. Whether a string ends is settled first, by a logistic mixture of the experts
that have seen strings end. Its next value then comes from a normalised product of them all.

An expert may also have a tag at each place: something that is known before the value there is.
Its context is then the tag of the place, followed by the symbol and the tag of each earlier one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melogram.arrays import Bools, Floats, Ints
from melogram.compiled import bare_kernel, inline
from melogram.inference.markov import contexts
from melogram.inference.markov.contexts import Memory, Smoothing

VALUES = 128
MOVING, TABULATED = -1, -2
HOPELESS = 3.0
# An expert abstains at a place that is UNDEFINED, and leaves that place out of its contexts.
UNDEFINED, UNTAGGED, FIRST_TAG = -1, 0, 1
# A difference of two values, or its class, is a symbol once _ZERO is added.
_ZERO, START, _END = VALUES - 1, 2 * VALUES - 1, 2 * VALUES
FIRST_TABULATED = _END + 1
_RATE, _END_RATE, _FIRST_SQUARES = 0.06, 0.15, 4.0
_LENGTH_BINS = 48


class Experts(NamedTuple):
    """How each expert turns values into symbols, and how they all count.

    Attributes
    ----------
    anchor : (experts,)
        The row of `String.anchors` that an expert measures values from. With MOVING it measures
        from the value before. With TABULATED it reads table `table[e]` of `String.symbols`.
    classes : (experts, 2 * VALUES - 1)
        An expert that measures knows a difference `d` only as `classes[e, d + VALUES - 1]`, which
        never falls as `d` rises. Its values are below VALUES.
    lasting : (experts,)
        Whether an expert remembers earlier strings, and not the present one.
    tag : (experts,)
        An expert's row of `String.tags`, or -1 if it has none.
    order, tagged_order
        How many earlier places a context reaches, without tags and with them. The second is -1
        if no place is ever tagged.
    """

    anchor: Ints
    table: Ints
    classes: Ints
    lasting: Bools
    tag: Ints
    order: int
    tagged_order: int
    exclude: bool
    smoothing: Smoothing


class String(NamedTuple):
    """A string of values, with all that the experts need to see it.

    Attributes
    ----------
    anchors : (rows, length)
        What the value after place `k` is measured from. It may depend on the values up to `k`.
    symbols : (tables, length + 1, choices)
        The symbol that each value would be at each place, from FIRST_TABULATED up, or else START.
    choices : (length + 1,)
        How many values can come at each place.
    tags : (rows, length + 1)
        The tag of each place, from FIRST_TAG up, or else UNTAGGED or UNDEFINED.
    """

    values: Ints
    anchors: Ints
    symbols: NDArray[np.int32]
    choices: Ints
    tags: Ints


class Weights(NamedTuple):
    """By expert and by how many of its contexts matched; and the log odds of ending, by length.

    Row 0 of each is the weights, and row 1 their squared gradients so far (AdaGrad).
    """

    value: Floats
    end: Floats
    length: Floats


class Work(NamedTuple):
    """One thread's arrays: the present string's memory, and what the latest prediction found.

    `logs[e]` is an expert's log probability of each value, less that of one that it never saw.
    It is 0 outside the values `known[0]:known[1]`, and there are `known[2]` values in all.
    `lowest[e, c]` is the first difference in a class, and `members` counts a symbol's values.
    """

    longest: int
    piece: Memory
    lowest: Ints
    context: Ints
    path: Ints
    mass: Floats
    seen: Ints
    members: Ints
    logs: Floats
    known: Ints
    odds: Floats
    depth: Ints
    probabilities: Floats


def longest_context(experts: Experts) -> int:
    """Give the greatest number of tokens in a context."""
    return max(experts.order, 2 * experts.tagged_order + 1)


def first_weights(experts: Experts) -> Weights:
    """Give the weights before any learning: a geometric mean, a little sharpened."""
    shape = (len(experts.anchor), longest_context(experts) + 2)
    value, end = np.full((2, *shape), _FIRST_SQUARES), np.full((2, *shape), _FIRST_SQUARES)
    value[0], end[0] = len(experts.anchor) ** -0.8, 1 / max(experts.lasting.sum(), 1)
    return Weights(value, end, np.array([[0.0] * _LENGTH_BINS, [0.1] * _LENGTH_BINS]))


def new_work(experts: Experts, longest: int, tabulated: int, choices: int) -> Work:
    """Make room for strings of some length, with so many tabulated symbols and so many values."""
    count, symbols = len(experts.anchor), FIRST_TABULATED + tabulated
    every, tokens = np.arange(FIRST_TABULATED + 1) - _ZERO, longest_context(experts)
    return Work(
        longest=longest,
        piece=contexts.new_memory(count, longest + 1, tokens),
        lowest=np.array([np.searchsorted(row, every) - _ZERO for row in experts.classes]),
        context=np.zeros(tokens, np.int64),
        path=np.zeros(tokens + 1, np.int64),
        mass=np.zeros(symbols),
        seen=np.zeros(symbols + 1, np.int64),
        members=np.zeros(symbols, np.int64),
        logs=np.zeros((count, choices)),
        known=np.zeros(3, np.int64),
        odds=np.zeros(count),
        depth=np.zeros(count, np.int64),
        probabilities=np.zeros(choices),
    )


def has_room(work: Work, length: int, tabulated: int, choices: int) -> bool:
    """Tell whether some arrays from `new_work` will do for a string."""
    symbols = FIRST_TABULATED + tabulated
    return length <= work.longest and symbols <= len(work.mass) and choices <= work.logs.shape[1]


@inline
def _symbol(experts: Experts, expert: int, string: String, place: int, origin: int) -> int:
    """Give the symbol that an expert sees at a place, if it measures from `origin`."""
    value = string.values[place]
    if experts.anchor[expert] == TABULATED:
        return int(np.int64(string.symbols[experts.table[expert], place, value]))
    return int(experts.classes[expert, value - origin + _ZERO] + _ZERO)


@inline
def _tag(experts: Experts, expert: int, string: String, place: int) -> int:
    row = experts.tag[expert]
    return UNTAGGED if row < 0 else int(np.int64(string.tags[row, place]))


@inline
def _look_back(
    experts: Experts, expert: int, string: String, at: int, context: Ints
) -> tuple[int, int]:
    """Fill in an expert's context for a place. Return its length, and what to measure from."""
    row, values = experts.anchor[expert], string.values
    origin, place = values[at - 1] if row < 0 else string.anchors[row, at - 1], at - 1
    length, most, tag = 0, experts.order, _tag(experts, expert, string, at)
    if tag != UNTAGGED:
        context[0], length, most = tag, 1, 2 * experts.tagged_order + 1
    while length < most:
        while place >= 0 and _tag(experts, expert, string, place) == UNDEFINED:
            place -= 1
        if place < (row == MOVING):
            context[length] = START
            return length + 1, origin
        base = values[place - 1] if row == MOVING else origin
        context[length] = _symbol(experts, expert, string, place, base)
        if context[length] == START:
            return length + 1, origin
        if tag != UNTAGGED:
            length += 1
            context[length] = _tag(experts, expert, string, place)
        length, place = length + 1, place - 1
    return length, origin


@bare_kernel
def _remember(
    experts: Experts,
    memory: Memory,
    lasting: np.bool_,
    string: String,
    at: int,
    step: int,
    work: Work,
) -> None:
    """Count the value at a place, or the end, for the experts of one kind; or take it out."""
    for expert in range(len(experts.anchor)):
        if experts.lasting[expert] == lasting and _tag(experts, expert, string, at) != UNDEFINED:
            length, origin = _look_back(experts, expert, string, at, work.context)
            is_end = at == len(string.values)
            symbol = _END if is_end else _symbol(experts, expert, string, at, origin)
            context = work.context[:length]
            contexts.count(memory, expert, context, symbol, step, experts.exclude, work.path)


@inline
def _length_bin(at: int) -> int:
    return min(int(4 * math.log2(at)), _LENGTH_BINS - 1)


@inline
def _known(work: Work) -> range:
    return range(np.uint64(work.known[0]), np.uint64(work.known[1]))


@bare_kernel
def _consult(experts: Experts, corpus: Memory, string: String, at: int, work: Work) -> None:
    """Ask every expert what comes at a place."""
    for expert in range(len(experts.anchor)):
        for value in _known(work):
            work.logs[expert, value] = 0.0
    choices = string.choices[at]
    least, most = choices, 0
    for expert in range(len(experts.anchor)):
        if _tag(experts, expert, string, at) == UNDEFINED:
            work.depth[expert], work.odds[expert] = 0, 0.0
            continue
        length, origin = _look_back(experts, expert, string, at, work.context)
        memory = corpus if experts.lasting[expert] else work.piece
        context = work.context[:length]
        left, listed, work.depth[expert] = contexts.predict(
            memory, expert, context, experts.smoothing, work.path, work.mass, work.seen
        )
        floor = left / (choices + 1)
        ending = work.mass[_END] + floor
        work.odds[expert] = experts.lasting[expert] * math.log(ending / max(1 - ending, 1e-9))
        if experts.anchor[expert] == TABULATED:
            _spread(string.symbols[experts.table[expert], at, :choices], floor, expert, work)
            least, most = 0, choices
            for symbol in work.seen[:listed]:
                work.mass[symbol] = 0.0
            continue
        for symbol in work.seen[:listed]:
            rise, work.mass[symbol] = math.log(1 + work.mass[symbol] / floor), 0.0
            low, high = work.lowest[expert, symbol], work.lowest[expert, symbol + 1]
            for value in range(max(origin + low, 0), min(origin + high, VALUES)):
                work.logs[expert, value] = rise
                least, most = min(least, value), max(most, value + 1)
    work.known[0], work.known[1], work.known[2] = min(least, most), most, choices


@inline
def _spread(symbols: NDArray[np.int32], floor: float, expert: int, work: Work) -> None:
    """Share each symbol's probability evenly among the values that would be that symbol."""
    for symbol in symbols:
        work.members[symbol] += 1
    for value, symbol in enumerate(symbols):
        if work.mass[symbol]:
            work.logs[expert, value] = math.log(
                1 + work.mass[symbol] / work.members[symbol] / floor
            )
    for symbol in symbols:
        work.members[symbol] = 0


@bare_kernel
def _mix(weights: Weights, at: int, work: Work) -> float:
    """Find each value's probability given that the string goes on, and return the end's."""
    probabilities, odds = work.probabilities, weights.length[0, _length_bin(at)]
    for value in _known(work):
        probabilities[value] = 0.0
    for expert in range(len(work.depth)):
        weight = weights.value[0, expert, work.depth[expert]]
        odds += weights.end[0, expert, work.depth[expert]] * work.odds[expert]
        for value in _known(work):
            probabilities[value] += weight * work.logs[expert, value]
    low, high = work.known[0], work.known[1]
    total = float(work.known[2] - (high - low))
    for value in _known(work):
        probabilities[value] = math.exp(min(probabilities[value], 600.0))
        total += probabilities[value]
    share = 1 / total
    for value in range(work.known[2]):
        probabilities[value] = probabilities[value] * share if low <= value < high else share
    return 1 / (1 + math.exp(-min(max(odds, -30.0), 30.0)))


@inline
def _step(table: Floats, row: int, column: int, gradient: float, rate: float) -> None:
    table[1, row, column] += gradient * gradient
    table[0, row, column] += rate * gradient / math.sqrt(table[1, row, column])


@bare_kernel
def _learn(weights: Weights, values: Ints, at: int, ending: float, work: Work) -> None:
    miss, where = (at == len(values)) - ending, _length_bin(at)
    weights.length[1, where] += miss * miss
    weights.length[0, where] += 4 * _END_RATE * miss / math.sqrt(weights.length[1, where])
    for expert in range(len(work.depth)):
        _step(weights.end, expert, work.depth[expert], miss * work.odds[expert], _END_RATE)
        if at < len(values):
            gradient = work.logs[expert, values[at]]
            for value in _known(work):
                gradient -= work.probabilities[value] * work.logs[expert, value]
            _step(weights.value, expert, work.depth[expert], gradient, _RATE)


@bare_kernel
def read(
    experts: Experts,
    corpus: Memory,
    weights: Weights,
    string: String,
    learn: bool,
    work: Work,
    found: Floats,
    whole: Floats,
) -> None:
    """Go through a string from its second value, predicting each and perhaps learning from it.

    Column `k` of `found` is about what follows value `k`: the probability of the end; that of the
    next value, given that there is one; and unless learning, the entropy of that choice in nats.
    `work.probabilities` is left as the choice that would come after the last value. If
    `whole` has any rows, row `k` is set to the probability of every value after value `k`.
    """
    contexts.clear(work.piece, len(experts.anchor))
    one, values = int(np.int64(1)), string.values
    for at in range(1, len(values) + 1):
        _consult(experts, corpus, string, at, work)
        found[0, at - 1] = _mix(weights, at, work)
        for value in range(work.known[2] if len(whole) else 0):
            whole[at - 1, value] = work.probabilities[value]
        if learn:
            _learn(weights, values, at, found[0, at - 1], work)
        else:
            found[2, at - 1] = _entropy(work.probabilities[: work.known[2]])
        if at < len(values):
            found[1, at - 1] = work.probabilities[values[at]]
            _remember(experts, work.piece, np.bool_(False), string, at, one, work)
    for at in range(1, len(values) + 1 if learn else 0):
        _remember(experts, corpus, np.bool_(True), string, at, one, work)


@inline
def _entropy(probabilities: Floats) -> float:
    total = last = term = 0.0
    for probability in probabilities:
        if probability != last:
            last, term = probability, -probability * math.log(max(probability, 1e-300))
        total += term
    return total


@bare_kernel
def hold(experts: Experts, string: String, work: Work) -> None:
    """Add a whole string to the present memory."""
    for at in range(1, len(string.values)):
        _remember(experts, work.piece, np.bool_(False), string, at, int(np.int64(1)), work)


@bare_kernel
def alternatives(
    experts: Experts,
    corpus: Memory,
    weights: Weights,
    string: String,
    reach: int,
    others: Ints,
    work: Work,
    nats: Floats,
) -> None:
    """Price each place and the `reach` after it, if it had each of `others[place]`.

    The string must be held, and no expert may be tabulated. The passage is taken out of the memory
    meanwhile, so it is priced as if it were sent last, after all that surrounds it. A negative
    value costs infinity, and so does one that falls HOPELESS nats behind the first of its row.
    """
    values = string.values
    for place in range(len(values)):
        own, low, high = values[place], max(place, 1), min(place + reach, len(values)) + 1
        for step in range(-1, 2, 2):
            for at in range(low, min(high, len(values))):
                _remember(experts, work.piece, np.bool_(False), string, at, step, work)
            for column in range(others.shape[1] if step < 0 else 0):
                values[place] = others[place, column]
                cost = 0.0 if values[place] >= 0 else math.inf
                limit = nats[place, 0] + HOPELESS if column else math.inf
                for at in range(low, high):
                    if cost < limit:
                        _consult(experts, corpus, string, at, work)
                        ending = _mix(weights, at, work)
                        probability = (
                            ending if at == len(values) else work.probabilities[values[at]]
                        )
                        cost -= math.log(max(probability, 1e-300))
                nats[place, column] = cost if cost < limit else math.inf
            values[place] = own
