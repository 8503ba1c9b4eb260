"""The size of the ZZ grammar for each of many short pairs of strings, in a single kernel.

The candidates and the moves are those of `zigzag`. But on texts this short its queue and its
incremental parsing cost more than they save. Here the edges into a position are the bits of one
machine word, and a move is scored by parsing again: first the rules that contain the candidate, and
then the text around its occurrences.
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
    """The state of ZZ on one pair of strings. Each chosen rule has a slot `r`, which is a bit.

    Attributes
    ----------
    kept, places, chosen
        Row `c` of `kept` is (length, low, high), and candidate `c` starts at `places[low:high]`.
    rules, widths, bodies
        For each slot: the candidate, its length in letters, and what its rule adds to the size.
    edges, within
        Bit `r` of `edges[p]` is set if an occurrence of `rules[r]` ends just before position `p`.
        Bit `r` of `within[p]` is set if `p` lies in the first occurrence, which is the rule's body.
    prefix, suffix
        The cost of the shortest path from the start of the text to each position, and from each
        position to the end.
    cuts
        A running count of the cuts, which are the positions that no edge passes over. Position `p`
        is a cut if `cuts[p + 1] > cuts[p]`.
    scratch
        Distances within the window that is being parsed.
    queue
        A row for each promising move: the candidate, an upper bound on its gain, the text's part
        of that bound, and how many of the two parts (rules and text) are not yet exact.
    """

    kept: Ints
    places: Ints
    chosen: Bools
    rules: Ints
    widths: Ints
    bodies: Ints
    edges: Ints
    within: Ints
    prefix: Ints
    suffix: Ints
    cuts: Ints
    scratch: Ints
    queue: Ints


@kernel
def sizes(letters: Ints, first: Ints, alphabet: int, ones: Ints, others: Ints) -> Ints:
    """Return the size of the ZZ grammar of each pair of strings `ones[p]` and `others[p]`.

    String `s` is `letters[first[s]:first[s + 1]]`, and its letters are below `alphabet`. An index
    of NONE means no string. The size is TOO_LARGE if a pair has too many letters, repeats or rules
    for this kernel.
    """
    result, text = np.full(len(ones), TOO_LARGE), np.empty(MAX_LETTERS + 2, np.int64)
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
            result[pair] = _zigzag(state, _keep(groups, count, state), starts[strings])
    return result


@bare_kernel
def _group(text: Ints, groups: Ints, places: Ints, counts: Ints) -> int:
    """Find all the repeats of a text by partition refinement, and return their number.

    Each column of `groups` gets (length, low, high) for a repeat that starts at `places[low:high]`.
    Column 0 is the empty string, and each group is split by its next letter, so that lengths never
    fall. `counts`, with an entry for each letter, must be all 0. Returns TOO_LARGE if there are too
    many.
    """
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
    """Toggle the edges of the rule in a slot, and record its length in `widths`."""
    rule = state.rules[slot]
    state.widths[slot] = length = state.kept[rule, 0]
    for at in range(np.uint64(state.kept[rule, 1]), np.uint64(state.kept[rule, 2])):
        state.edges[np.uint64(state.places[at] + length)] ^= 1 << slot


@inline
def _slot(state: _State, rules: int, move: int) -> int:
    """Return the slot of the candidate `move`. If it is not chosen, it gets the first free slot."""
    state.rules[rules], slot = move, 0 if state.chosen[move] else rules
    while state.rules[slot] != move:
        slot += 1
    return slot


@inline
def _parse(state: _State, origin: int, length: int, usable: int, distance: Ints) -> int:
    """Return the cost of the shortest path over the `length` letters from `origin`.

    Only the rules whose bits are set in `usable` may be used. `distance[k]` gets the cost of the
    first `k` letters.
    """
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
    """Return what the rule in a slot adds to the size: its minimal parsing's length, plus 1."""
    origin = state.places[state.kept[state.rules[slot], 1]]
    return _parse(state, origin, state.widths[slot], ~(1 << slot), state.scratch) + 1


@inline
def _gain_in_rules(state: _State, move: int, slot: int) -> int:
    """Return a move's gain in the bodies of rules, including its own. Its edges must be toggled."""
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
    """Return a move's gain in the text itself. Its edges must already be toggled.

    Only the windows, from cut to cut, that contain its occurrences are parsed again.
    """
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
        gain += state.prefix[high] - state.prefix[low]
        gain -= _parse(state, low, high - low, -1, state.scratch)
    return gain


@inline
def _tighten(state: _State, rules: int, row: int) -> None:
    """Make one more part of the bound in a row of `queue` exact: first the rules, then the text."""
    queue, move = state.queue, state.queue[row, 0]
    slot = _slot(state, rules, move)
    _flip(state, slot)
    if queue[row, 3] == 2:
        queue[row, 1] = queue[row, 2] + _gain_in_rules(state, move, slot)
    else:
        queue[row, 1] += _gain_in_text(state, move) - queue[row, 2]
    queue[row, 3] -= 1
    _flip(state, slot)


@inline
def _survey(state: _State, rules: int, letters: int) -> None:
    """Recompute `prefix`, `suffix`, `cuts`, `within` and `bodies` for the current rules."""
    suffix, cuts = state.suffix, state.cuts
    _parse(state, 0, letters, -1, state.prefix)
    suffix[: letters + 1], state.within[: letters + 1] = letters, 0
    reach, passed, distance = letters, 0, -1
    suffix[letters] = cuts[letters + 1] = 0
    for place in range(letters, -1, -1):
        here = np.uint64(place)
        suffix[here] = distance = min(suffix[here], distance + 1)
        cuts[here] = passed = passed - (reach >= place)
        slots = state.edges[here]
        while slots:
            start, slots = place - state.widths[trailing_zeros(slots)], slots & (slots - 1)
            suffix[np.uint64(start)] = min(suffix[np.uint64(start)], distance + 1)
            reach = min(reach, start)
    for at in range(rules):
        length, origin = state.widths[at], state.places[state.kept[state.rules[at], 1]]
        state.bodies[at] = _body(state, at)
        for place in range(np.uint64(origin), np.uint64(origin + length)):
            state.within[place] |= 1 << at


@inline
def _bound(state: _State, candidate: int) -> tuple[int, int]:
    """Return upper bounds on the gain from adding a candidate: in all, and in the text alone.

    An occurrence that cuts separate from its neighbours saves exactly what the best path through it
    saves. Any other saves at most the rise in distance across it, less 1. An occurrence inside a
    rule saves at most the length of the candidate's own body, less 1.
    """
    prefix, suffix, cuts = state.prefix, state.suffix, state.cuts
    length, high = state.kept[candidate, 0], np.uint64(state.kept[candidate, 2])
    saved = body = inner = 0
    alone = True
    for at in range(np.uint64(state.kept[candidate, 1]), high):
        start, end = np.uint64(state.places[at]), np.uint64(state.places[at] + length)
        following = at + np.uint64(1)
        parted = following == high or cuts[np.uint64(state.places[following] + 1)] > cuts[end]
        rise = prefix[end] - prefix[start]
        through = suffix[0] - prefix[start] - suffix[end]
        saved += max((through if alone and parted else rise) - 1, 0)
        body, alone = max(body, rise, suffix[start] - suffix[end]), parted
        holders = state.within[start] & state.within[end - np.uint64(1)]
        while holders:
            holders, inner = holders & (holders - 1), inner + 1
    return int(saved + (inner - 1) * (length if inner else body) - inner - 1), int(saved)


@inline
def _best_move(state: _State, count: int, rules: int, letters: int, phase: int) -> tuple[int, int]:
    """Return the move that gains most in this phase, and its gain, or else (NONE, 0).

    Ties go to the first candidate. Bounds are tightened only while they are the highest.
    """
    queue, least, listed, level = state.queue, int(phase == 2), 0, -1
    _survey(state, rules, letters)
    for candidate in range(count):
        if state.chosen[candidate] == (phase == 1):
            bound, saved = (letters, 0) if phase == 1 else _bound(state, candidate)
            queue[listed, 0], queue[listed, 1] = candidate, bound
            queue[listed, 2], queue[listed, 3] = saved, 2
            listed, level = listed + (bound >= least), max(level, bound)
    while level >= least:
        below = -1
        for row in range(listed):
            while queue[row, 1] == level:
                if not queue[row, 3]:
                    return queue[row, 0], level
                _tighten(state, rules, row)
            below = max(below, queue[row, 1])
        level = below
    return NONE, 0


@bare_kernel
def _zigzag(state: _State, count: int, letters: int) -> int:
    """Run ZZ over the first `count` candidates, and return the grammar's size, or TOO_LARGE.

    Phase 0 adds rules and phase 1 removes them, and both accept moves of no gain. If neither shrank
    the grammar, phase 2 makes only additions that do, and the search ends if there are none.
    """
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
