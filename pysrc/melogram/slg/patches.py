"""How much smaller a grammar gets if one or two letters of its text are changed.

No search is run again. The changed position is covered by a *patch*: a temporary edge that only the
strings may use. It stands for a reference to a rule, old or new, that the changed text would match
there. Rules that no longer pay for themselves are dropped, the gain is noted, and everything is
undone. Each saving is therefore achieved by a real grammar of the changed text.
"""

from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Ints, joined, offsets
from melogram.compiled import bare_kernel, inline
from melogram.slg import moves
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.lattice import FAR, NONE, SLOTS_USED, Lattice, empty_lattice, with_room
from melogram.slg.repeats import Repeats
from melogram.slg.text import Text

# A patch is this much cheaper than it should be, so that every parsing takes it.
_FORCE = 1 << 30
# A change is compared with at most this many other places that have its letter.
_NEAREST = 1000
_EDITS_PER_CALL = 2000
_NEW_RULE, _PATCH = 0, 1


class _Scratch(NamedTuple):
    """The text's index, and working space for scoring one change.

    Letter `c` occurs at the positions `where[first[c]:first[c + 1]]`. A row of `matches` is (start,
    end, shift): the window `start:end` of the changed text also occurs `shift` positions later.
    `tried` lists the windows that have been scored, and `dropped` the rules that must be restored.
    """

    letters: Ints
    first: Ints
    where: Ints
    matches: Ints
    tried: Ints
    dropped: Ints


def savings(text: Text, grammar: StraightLineGrammar, places: Ints, changes: Ints) -> Ints:
    """Return how many symbols each of some changes to the text would save, or 0 if none.

    Change `i` writes the letters `changes[i]` over the text from the position `places[i]`.
    `changes` has the shape (len(places), 2), and its second letter is NONE if only one letter
    changes. A letter that is not in the text is given as a number greater than all the separators.
    """
    lattice, size = _lattice_of(text, grammar), len(text.letters)
    scratch = _Scratch(
        letters=text.letters,
        first=offsets(np.bincount(text.letters, minlength=changes.max(initial=0) + 1)),
        where=np.argsort(text.letters, kind="stable"),
        matches=np.zeros((2 * _NEAREST, 3), np.int64),
        tried=np.zeros((size, 2), np.int64),
        dropped=np.zeros(len(lattice.chosen), np.int64),
    )
    saved = np.zeros(len(places), np.int64)
    for low in range(0, len(places), _EDITS_PER_CALL):
        runtime.checkpoint()
        some = slice(low, low + _EDITS_PER_CALL)
        _score_edits(lattice, scratch, places[some], changes[some], saved[some])
    return saved


def _lattice_of(text: Text, grammar: StraightLineGrammar) -> Lattice:
    """Return a lattice in which the grammar's rules are chosen.

    Its first two candidates, _NEW_RULE and _PATCH, are spares that are redefined for each change.
    """
    letter = dict(zip(text.alphabet.tolist(), map(chr, range(len(text.alphabet))), strict=True))
    whole = "".join(map(chr, np.minimum(text.letters, len(text.alphabet)).tolist()))
    words = sorted({"".join(map(letter.__getitem__, w)) for w in grammar.words()[text.strings :]})
    spots = [np.zeros(2 * _NEAREST, np.int64), np.zeros(1, np.int64)]
    for word in words:
        starts = [whole.find(word)]
        while starts[-1] >= 0:
            starts.append(whole.find(word, starts[-1] + 1))
        spots.append(np.array(starts[:-1]))
    first, longest = offsets([len(each) for each in spots]), int(np.diff(text.first).max())
    lengths = np.array([longest, 1, *map(len, words)])
    lattice = empty_lattice(text, Repeats(lengths, first[:-1], first[1:].copy(), joined(spots)))
    lattice.has_body[_PATCH], lattice.rank[_PATCH] = False, FAR - 1
    for rule in range(2, len(lengths)):
        lattice = with_room(lattice)
        moves.toggle(lattice, rule)
    lattice = with_room(lattice)
    lattice.slot[_NEW_RULE] = lattice.tally[SLOTS_USED]
    return lattice


@inline
def _toggle(lattice: Lattice, spare: int) -> int:
    # A literal would make numba compile `toggle` again, for that value.
    return moves.toggle(lattice, int(np.int64(spare)))


@inline
def _find_matches(scratch: _Scratch, place: int, change: Ints) -> int:
    """Fill `matches` with the maximal repeats that overlap a change, and return their number."""
    letters, width, count = scratch.letters, 1 + (change[1] != NONE), 0
    for side in range(width):
        low, high = scratch.first[change[side]], scratch.first[change[side] + 1]
        while high - low > _NEAREST:
            nearer = place - scratch.where[low] < scratch.where[high - 1] - place
            stride = max((high - low - _NEAREST) // 2, 1)
            low, high = (low, high - stride) if nearer else (low + stride, high)
        for other in scratch.where[low:high]:
            shift, start, end = other - place - side, place + side, place + side + 1
            if side and other and letters[other - 1] == change[0]:
                continue
            if side == 0:
                while start and start + shift and letters[start - 1] == letters[start + shift - 1]:
                    start -= 1
                end += width == 2 and letters[end + shift] == change[1]
            while end >= place + width and shift and letters[end] == letters[end + shift]:
                end += 1
            if shift and end - start > 1:
                scratch.matches[count, 0], scratch.matches[count, 1] = start, end
                scratch.matches[count, 2], count = shift, count + 1
    return count


@inline
def _is_untried(scratch: _Scratch, tried: int, start: int, end: int) -> bool:
    """Return whether a window is absent from `scratch.tried[:tried]`, and if so append it.

    A full table gives False.
    """
    for row in range(tried):
        if scratch.tried[row, 0] == start and scratch.tried[row, 1] == end:
            return False
    if tried == len(scratch.tried):
        return False
    scratch.tried[tried, 0], scratch.tried[tried, 1] = start, end
    return True


@inline
def _define_rule(lattice: Lattice, scratch: _Scratch, count: int, start: int, end: int) -> bool:
    """Define the candidate _NEW_RULE as the window `start:end`, and return whether to try it.

    Its occurrences come from the first `count` matches. It is not worth trying if a longer match
    contains it without overlapping its own copy, or if it occurs too seldom to save anything.
    """
    uses = 0
    for row in range(count):
        low, high, shift = scratch.matches[row, 0], scratch.matches[row, 1], scratch.matches[row, 2]
        if low <= start and end <= high:
            if end - start < high - low <= abs(shift):
                return False
            # The matches of the two changed letters come apart, and occurrences must be in order.
            at = uses
            while at and lattice.places[at - 1] > start + shift:
                lattice.places[at], at = lattice.places[at - 1], at - 1
            lattice.places[at], uses = start + shift, uses + 1
    lattice.high[_NEW_RULE], lattice.origin[_NEW_RULE] = uses, lattice.places[0]
    lattice.length[_NEW_RULE] = lattice.rank[_NEW_RULE] = end - start
    return uses * (end - start - 1) > 2


@bare_kernel
def _score_edits(
    lattice: Lattice, scratch: _Scratch, places: Ints, changes: Ints, saved: Ints
) -> None:
    """Raise each entry of `saved` to the best gain of any patch that covers that change.

    Every chosen rule that fits within a match is tried, and so is a new rule for the whole match.
    """
    new = int(np.int64(_NEW_RULE))
    for edit, place in enumerate(places):
        past = place + 1 + (changes[edit, 1] != NONE)
        count, tried = _find_matches(scratch, place, changes[edit]), 0
        for row in range(count):
            start, end, shift = scratch.matches[row]
            for stop in range(max(place, start) + 1, end + 1):
                rule = lattice.longest[stop + shift]
                while rule != NONE:
                    begin = stop - lattice.length[rule]
                    if start <= begin < past and _is_untried(scratch, tried, begin, stop):
                        tried += 1
                        gain = _gain(lattice, scratch, rule, begin, stop, shift, place, past)
                        saved[edit] = max(saved[edit], gain)
                    rule = lattice.shorter[rule]
            if _is_untried(scratch, tried, start, end):
                tried += 1
                if _define_rule(lattice, scratch, count, start, end):
                    gain = _toggle(lattice, _NEW_RULE) - 1
                    # What the new rule would save anyway is not credited to the change.
                    anyway = gain + _drop_unused(lattice, scratch, new, start, end, shift)
                    gain += _gain(lattice, scratch, new, start, end, shift, place, past)
                    saved[edit] = max(saved[edit], gain - max(anyway, 0))
                    _toggle(lattice, _NEW_RULE)


@bare_kernel
def _gain(
    lattice: Lattice,
    scratch: _Scratch,
    rule: int,
    start: int,
    end: int,
    shift: int,
    place: int,
    past: int,
) -> int:
    """Return the gain from covering the window `start:end` with a single reference to a rule.

    The change is at `place:past`, and any part of it outside the window is written as letters.
    """
    low, high = min(start, place), max(end, past)
    longest = lattice.longest[high]
    # Lists of edges share their tails, so a patch can stand only at the head of one.
    if longest != NONE and lattice.length[longest] > high - low:
        return -FAR
    lattice.places[lattice.low[_PATCH]], lattice.length[_PATCH] = low, high - low
    lattice.cost[_PATCH] = 1 + (high - low) - (end - start) - _FORCE
    gain = _toggle(lattice, _PATCH) - _FORCE
    return gain + _drop_unused(lattice, scratch, rule, low, high, shift)


@bare_kernel
def _drop_unused(
    lattice: Lattice, scratch: _Scratch, kept: int, start: int, end: int, shift: int
) -> int:
    """Return the gain from removing the rules that have stopped paying for themselves.

    Only rules that end in the window `start:end`, or in its copy `shift` positions later, are
    considered, and never the rule `kept`, which the patch refers to. The patch is then removed, and
    those rules are restored.
    """
    gain = dropped = 0
    for side in range(2):
        low, high = max(start + side * shift, 0), end + side * shift
        for stop in range(min(high, len(scratch.letters) - 1), low, -1):
            rule = lattice.longest[stop]
            while rule != NONE:
                following = lattice.shorter[rule]
                is_free = rule > _PATCH and rule != kept
                if is_free and moves.body_cost(lattice, rule) >= moves.saving(lattice, rule):
                    gain += moves.toggle(lattice, rule) + 1
                    scratch.dropped[dropped], dropped = rule, dropped + 1
                rule = following
    if lattice.chosen[_PATCH]:
        _toggle(lattice, _PATCH)
    for rule in scratch.dropped[:dropped]:
        moves.toggle(lattice, rule)
    return gain
