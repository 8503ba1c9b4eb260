"""ZZ as it was published: every neighbour in the lattice gets a whole minimal grammar parsing."""

import numba
import numpy as np


def all_repeats(letters):
    """Each substring that occurs twice or more, with its places, by looking at every one."""
    places = {}
    for start in range(len(letters)):
        for stop in range(start + 2, len(letters) + 1):
            places.setdefault(tuple(letters[start:stop]), []).append(start)
    return {word: starts for word, starts in places.items() if len(starts) > 1}


def smallest_size(strings, constituents):
    """|G| of the minimal parsing with some constituents, which are tuples."""

    def shortest(word, allowed):
        best = [0]
        for end in range(1, len(word) + 1):
            ways = [best[end - len(it)] for it in allowed if word[:end][-len(it) :] == it]
            best.append(1 + min([best[-1], *ways]))
        return best[-1]

    own = sum(shortest(word, set(constituents) - {word}) + 1 for word in constituents)
    return own + sum(shortest(tuple(string), constituents) + 1 for string in strings)


@numba.njit(cache=True)
def _window(start, stop, whole, first, spans, extra, extra_span, without, best):
    best[start] = 0
    for end in range(start + 1, stop + 1):
        least, room = best[end - 1], min(end - start, whole)
        for edge in range(first[end], first[end + 1]):
            span = spans[edge, 0]
            if span <= room and spans[edge, 1] != without:
                least = min(least, best[end - span])
        if extra[end] and extra_span <= room:
            least = min(least, best[end - extra_span])
        best[end] = least + 1
    return best[stop] + 1


@numba.njit(cache=True)
def _neighbours(bounds, length, low, high, places, chosen, adding):
    """|G| now, and after toggling each candidate that can move in this direction."""
    size, rules = bounds[-1], np.flatnonzero(chosen)
    first = np.zeros(size + 2, np.int64)
    for rule in rules:
        first[places[low[rule] : high[rule]] + length[rule] + 1] += 1
    first = np.cumsum(first)
    spans, free = np.zeros((first[-1], 2), np.int64), first.copy()
    for rule in rules:
        for end in places[low[rule] : high[rule]] + length[rule]:
            spans[free[end]] = length[rule], rule
            free[end] += 1
    best, extra = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.bool_)
    sizes = np.full(len(length) + 1, 1 << 60)
    for move in range(-1, len(length)):
        if move >= 0 and chosen[move] == adding:
            continue
        new, without, span = adding and move >= 0, -1 if adding else move, length[move]
        if new:
            extra[places[low[move] : high[move]] + span] = True
        total = 0
        for string in range(len(bounds) - 1):
            start, stop = bounds[string], bounds[string + 1] - 1
            total += _window(start, stop, size, first, spans, extra, span, without, best)
        for rule in np.append(rules, move) if new else rules:
            if rule != without:
                start, stop = places[low[rule]], places[low[rule]] + length[rule]
                whole = length[rule] - 1
                total += _window(start, stop, whole, first, spans, extra, span, without, best)
        if new:
            extra[places[low[move] : high[move]] + span] = False
        sizes[move] = total
    return sizes[-1], sizes[:-1]


def plain_zz(text, repeats):
    """Which candidates are chosen."""
    chosen = np.zeros(len(repeats.length), np.bool_)

    def phase(adding, least):
        gained = 0
        while len(chosen):
            now, sizes = _neighbours(text.first, *repeats, chosen, adding)
            if now - sizes.min() < least:
                break
            chosen[sizes.argmin()] = adding
            gained += now - sizes.min()
        return gained

    while phase(True, 0) + phase(False, 0) or phase(True, 1):
        pass
    return chosen
