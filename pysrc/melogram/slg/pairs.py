"""ZZ's size for a great many short pairs of strings, without leaving compiled code.

The candidates and the moves are those of `zigzag`. But on texts this short its queue and its
incremental parsing cost more than they save, so here the edges into a position are the bits of one
word, and a move is judged by parsing again: first the rules that hold it, then the text around it.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from melogram.arrays import Bools, Ints
from melogram.compiled import bare_kernel, inline, kernel
from melogram.slg.repeats import LEAST_WORK

NONE = TOO_LARGE = -1
MAX_LETTERS = 1200
_MAX_PLACES = 1 << 16
_BITS = 62


class _State(NamedTuple):
    """Candidate `c` is row `c` of `kept`: its length, and its run of `places`.

    Bit `r` of `edges[p]` is set if `rules[r]`, of `widths[r]` letters, ends at `p`; and that of
    `within[p]` if `p` lies in its body. `ahead` and `behind` are the distances from the text's
    start and to its end. `cuts[p]` counts the positions before `p` that no edge passes over.
    `bodies[r]` is what `rules[r]` adds to the size. `hopes` has a row for each promising move: the
    candidate, a bound on its gain, the text's part of that, and how many parts are not yet exact.
    """

    kept: Ints
    places: Ints
    chosen: Bools
    rules: Ints
    widths: Ints
    bodies: Ints
    edges: Ints
    within: Ints
    ahead: Ints
    behind: Ints
    cuts: Ints
    scratch: Ints
    hopes: Ints


@kernel
def sizes(letters: Ints, first: Ints, alphabet: int, ones: Ints, others: Ints) -> Ints:
    """For each pair of strings, the size of their grammar, or TOO_LARGE. NONE is no second string.

    String `s` is `letters[first[s]:first[s + 1]]`, and its letters are below `alphabet`.
    """
    found, text = np.full(len(ones), TOO_LARGE), np.empty(MAX_LETTERS + 2, np.int64)
    groups, counts = np.empty((3, _MAX_PLACES), np.int64), np.zeros(alphabet + 2, np.int64)
    rows, starts = np.zeros((6, MAX_LETTERS + 4), np.int64), np.zeros(3, np.int64)
    slots = np.zeros((3, _BITS + 1), np.int64)
    state = _State(
        np.empty((_MAX_PLACES, 3), np.int64),
        np.empty(_MAX_PLACES, np.int64),
        np.empty(_MAX_PLACES, np.bool_),
        slots[0], slots[1], slots[2],
        rows[0], rows[1], rows[2], rows[3], rows[4], rows[5],
        np.empty((_MAX_PLACES, 4), np.int64),
    )  # fmt: skip
    for pair in range(len(ones)):
        strings = 0
        for string in (ones[pair], others[pair]):
            if string != NONE:
                size = first[string + 1] - first[string]
                starts[strings + 1] = starts[strings] + size + 1
                if starts[strings + 1] <= len(text):
                    for at in range(size):
                        text[starts[strings] + at] = letters[first[string] + at]
                    text[starts[strings] + size] = alphabet + strings
                strings += 1
        if starts[strings] > len(text):
            continue
        count = _group(text[: starts[strings]], groups, state.places, counts)
        if count != TOO_LARGE:
            found[pair] = _zigzag(state, _keep(groups, count, state), starts[strings])
    return found


@bare_kernel
def _group(text: Ints, groups: Ints, places: Ints, counts: Ints) -> int:
    """List every repeat's length and its run of `places`, by splitting each on its next letter."""
    for place in range(len(text)):
        places[place] = place
    groups[0, 0], groups[1, 0], groups[2, 0] = 0, 0, len(text)
    done, count, used, work = 0, 1, len(text), 0
    while done < count:
        length, low, high = groups[0, done], groups[1, done], groups[2, done]
        # With more work than this, `find_repeats` might leave some out.
        work += length + high - low
        if used + high - low > len(places) or work > LEAST_WORK:
            return TOO_LARGE
        for at in range(low, high):
            counts[text[places[at] + length]] += 1
        # Once a letter has a run, its count is replaced by minus its next free place in that.
        for at in range(low, high):
            letter = text[places[at] + length]
            if counts[letter] > 1:
                groups[0, count], groups[1, count] = length + 1, used
                groups[2, count] = used + counts[letter]
                counts[letter], used, count = -used, groups[2, count], count + 1
            if counts[letter] < 0:
                places[-counts[letter]] = places[at]
                counts[letter] -= 1
        for at in range(low, high):
            counts[text[places[at] + length]] = 0
        done += 1
    return count


@inline
def _keep(groups: Ints, count: int, state: _State) -> int:
    """List the repeats that `find_repeats` keeps, in its order, and return how many they are."""
    kept, places, total = state.kept, state.places, 0
    for group in range(count - 1, 0, -1):
        length, low, high = groups[0, group], groups[1, group], groups[2, group]
        apart = min(high - low, (places[high - 1] - places[low]) // length + 1)
        if (apart - 1) * (length - 1) > 2:
            at = total
            while at and kept[at - 1, 0] == length and places[kept[at - 1, 1]] > places[low]:
                kept[at, 1], kept[at, 2], at = kept[at - 1, 1], kept[at - 1, 2], at - 1
            kept[total, 0], kept[at, 1], kept[at, 2] = length, low, high
            state.chosen[total], total = False, total + 1
    return total


@inline
def _flip(state: _State, slot: int) -> None:
    """Put the edges of `rules[slot]` in, or take them out."""
    rule = state.rules[slot]
    state.widths[slot] = length = state.kept[rule, 0]
    for at in range(np.uint64(state.kept[rule, 1]), np.uint64(state.kept[rule, 2])):
        state.edges[np.uint64(state.places[at] + length)] ^= 1 << slot


@inline
def _slot(state: _State, rules: int, move: int) -> int:
    """Where a move stands among the rules; or else, where it is now put, just after them."""
    state.rules[rules], slot = move, 0 if state.chosen[move] else rules
    while state.rules[slot] != move:
        slot += 1
    return slot


@inline
def _parse(state: _State, origin: int, length: int, usable: int, distance: Ints) -> int:
    """The shortest path over a window, by the rules that are bits of `usable`."""
    distance[0] = best = 0
    for step in range(1, length + 1):
        slots = state.edges[np.uint64(origin + step)] & usable
        while slots:
            start = step - state.widths[np.uint64(trailing_zeros(slots))]
            slots &= slots - 1
            if start >= 0:
                best = min(best, distance[np.uint64(start)])
        best += 1
        distance[np.uint64(step)] = best
    return best


@inline
def _body(state: _State, slot: int) -> int:
    """What a rule adds to the size."""
    origin = state.places[state.kept[state.rules[slot], 1]]
    return _parse(state, origin, state.widths[slot], ~(1 << slot), state.scratch) + 1


@inline
def _gain_in_rules(state: _State, move: int, slot: int) -> int:
    """What a move saves in the bodies of rules, its own among them."""
    length, holders = state.kept[move, 0], 0
    for at in range(np.uint64(state.kept[move, 1]), np.uint64(state.kept[move, 2])):
        start = state.places[at]
        holders |= state.within[np.uint64(start)] & state.within[np.uint64(start + length - 1)]
    gain = _body(state, slot) * (1 if state.chosen[move] else -1)
    while holders:
        at, holders = trailing_zeros(holders), holders & (holders - 1)
        if state.widths[at] > length:
            gain += state.bodies[at] - _body(state, at)
    return gain


@inline
def _gain_in_text(state: _State, move: int) -> int:
    """What a move saves in the text: in the windows from cut to cut that hold its occurrences."""
    cuts, at, last, gain = state.cuts, state.kept[move, 1], state.kept[move, 2], 0
    while at < last:
        low = state.places[at]
        high = low + 1
        while cuts[np.uint64(low)] == cuts[np.uint64(low + 1)]:
            low -= 1
        while at < last and state.places[at] < high:
            high, at = max(high, state.places[at] + state.kept[move, 0]), at + 1
            while cuts[np.uint64(high)] == cuts[np.uint64(high + 1)]:
                high += 1
        gain += state.ahead[high] - state.ahead[low]
        gain -= _parse(state, low, high - low, -1, state.scratch)
    return gain


@inline
def _sharpen(state: _State, rules: int, row: int) -> None:
    """Make one more part of a hope exact."""
    hopes, move = state.hopes, state.hopes[row, 0]
    slot = _slot(state, rules, move)
    _flip(state, slot)
    if hopes[row, 3] == 2:
        hopes[row, 1] = hopes[row, 2] + _gain_in_rules(state, move, slot)
    else:
        hopes[row, 1] += _gain_in_text(state, move) - hopes[row, 2]
    hopes[row, 3] -= 1
    _flip(state, slot)


@inline
def _survey(state: _State, rules: int, letters: int) -> None:
    """Fill in what `_bound` and `_sharpen` need."""
    behind, cuts = state.behind, state.cuts
    _parse(state, 0, letters, -1, state.ahead)
    behind[: letters + 1], state.within[: letters + 1] = letters, 0
    reach, passed, distance = letters, 0, -1
    behind[letters] = cuts[letters + 1] = 0
    for place in range(letters, -1, -1):
        here = np.uint64(place)
        behind[here] = distance = min(behind[here], distance + 1)
        cuts[here] = passed = passed - (reach >= place)
        slots = state.edges[here]
        while slots:
            start, slots = place - state.widths[trailing_zeros(slots)], slots & (slots - 1)
            behind[np.uint64(start)] = min(behind[np.uint64(start)], distance + 1)
            reach = min(reach, start)
    for at in range(rules):
        length, origin = state.widths[at], state.places[state.kept[state.rules[at], 1]]
        state.bodies[at] = _body(state, at)
        for place in range(np.uint64(origin), np.uint64(origin + length)):
            state.within[place] |= 1 << at


@inline
def _bound(state: _State, candidate: int) -> tuple[int, int]:
    """At least the gain from adding a candidate; and at least its part in the text alone.

    An occurrence that a cut parts from the next saves just what the best path through it does. Any
    other saves at most the rise across it; and one in a rule, the candidate's own body less 1.
    """
    ahead, behind, cuts = state.ahead, state.behind, state.cuts
    length, high = state.kept[candidate, 0], np.uint64(state.kept[candidate, 2])
    saved = own = inner = 0
    alone = True
    for at in range(np.uint64(state.kept[candidate, 1]), high):
        start, end = np.uint64(state.places[at]), np.uint64(state.places[at] + length)
        following = at + np.uint64(1)
        parted = following == high or cuts[np.uint64(state.places[following] + 1)] > cuts[end]
        rise = ahead[end] - ahead[start]
        through = behind[0] - ahead[start] - behind[end]
        saved += max((through if alone and parted else rise) - 1, 0)
        own, alone = max(own, rise, behind[start] - behind[end]), parted
        holders = state.within[start] & state.within[end - np.uint64(1)]
        while holders:
            holders, inner = holders & (holders - 1), inner + 1
    return int(saved + (inner - 1) * (length if inner else own) - inner - 1), int(saved)


@inline
def _best_move(state: _State, count: int, rules: int, letters: int, phase: int) -> tuple[int, int]:
    """The first of the moves that gain most, and its gain; or NONE."""
    hopes, least, listed, level = state.hopes, int(phase == 2), 0, -1
    _survey(state, rules, letters)
    for candidate in range(count):
        if state.chosen[candidate] == (phase == 1):
            hope, saved = (letters, 0) if phase == 1 else _bound(state, candidate)
            hopes[listed, 0], hopes[listed, 1] = candidate, hope
            hopes[listed, 2], hopes[listed, 3] = saved, 2
            listed, level = listed + (hope >= least), max(level, hope)
    while level >= least:
        below = -1
        for row in range(listed):
            while hopes[row, 1] == level:
                if not hopes[row, 3]:
                    return hopes[row, 0], level
                _sharpen(state, rules, row)
            below = max(below, hopes[row, 1])
        level = below
    return NONE, 0


@bare_kernel
def _zigzag(state: _State, count: int, letters: int) -> int:
    """Phase 0 adds and phase 1 removes, with moves of no gain too. If neither gained, 2 adds."""
    state.edges[: letters + 1] = 0
    size, before, phase, rules = letters, letters, 0, 0
    while rules < _BITS:
        move, gain = _best_move(state, count, rules, letters, phase)
        if move != NONE:
            slot = _slot(state, rules, move)
            _flip(state, slot)
            state.chosen[move], size = phase != 1, size - gain
            rules += -1 if phase == 1 else 1
            if phase == 1 and slot < rules:
                _flip(state, rules)
                state.rules[slot] = state.rules[rules]
                _flip(state, slot)
        elif phase and size < before:
            before, phase = size, 0
        elif phase == 2:
            return size
        else:
            phase += 1
    return TOO_LARGE
