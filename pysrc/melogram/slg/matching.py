"""The search for substrings of a text that are transforms of other substrings.

Substrings, called words here, are never compared in pairs. Each is put into canonical forms, for
example by subtracting its first value from all its values, and words with the same form are found
by a join on the forms' hashes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from melogram import runtime
from melogram.arrays import Ints, joined, offsets, ranges
from melogram.exceptions import LimitError
from melogram.slg.repeats import Repeats, find_repeats
from melogram.slg.text import Text
from melogram.slg.transforms import ARGUMENTS, EDITS, MODES, Function, Transform

MAX_LENGTH = 50_000
LONGEST_WORD = 64
# How many transforms are kept for the search: edits, which seldom pay, and all other kinds.
EDIT_POOL, POOL = 4, 32
_MARGIN = 3
# Edits take a copy of the words for each index, so in a long text only short words are edited.
_EDIT_WORK = 17_000_000
# A shorter word of these kinds matches by accident, and saves too little to pay for its transform.
_SHORTEST = {"mode": 5, "substitute": 7, "insert": 7, "delete": 7}
_KINDS = list(ARGUMENTS)
# For each mode, the scale degree of each number of semitones above the final, or -1.
_DEGREES = np.array([[mode.index(n) if n in mode else -1 for n in range(12)] for mode in MODES])
_PRIMES = np.random.default_rng(0).integers(1 << 62, size=LONGEST_WORD + 3) * 2 + 1


@dataclass(frozen=True)
class Allowed:
    """The transforms that a search may use. It is false if there are none.

    `kinds` names the built-in kinds, and `custom` holds the user's functions by name. If `modulus`
    is not 0, transformed values are reduced by it. With `about_zero`, every reflection has the axis
    0, as suits intervals.
    """

    kinds: frozenset[str] = frozenset()
    modulus: int = 0
    about_zero: bool = False
    custom: Mapping[str, Function] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.kinds or self.custom)


class Matches(NamedTuple):
    """The candidates for a search with transforms, and the transforms that relate them.

    The last `len(ranks)` candidates in `repeats` are images, that is, results of transforms, and
    `ranks` holds their `Lattice.rank`. Each row of `links` is (source candidate, index into
    `transforms`, image), and the rows are sorted by source.
    """

    repeats: Repeats
    ranks: Ints
    transforms: list[Transform]
    links: Ints


class _Words(NamedTuple):
    """The distinct words of one length.

    Word `w` has the values `values[w]`, and starts at the positions `places[first[w]:first[w +
    1]]`, which are in rising order.
    """

    values: Ints
    first: Ints
    places: Ints


def find_matches(text: Text, allowed: Allowed) -> Matches:
    """Return the exact repeats, and the words that the most promising transforms relate.

    Transforms are ranked by the number and length of their matches, relative to their own size, and
    the best POOL of them are kept, with the best EDIT_POOL edits.
    """
    if len(text.letters) > MAX_LENGTH + text.strings:
        raise LimitError(
            f"transforms are searched in at most {MAX_LENGTH:,} symbols: split the input"
        )
    words: dict[int, _Words] = {}
    rows = [np.zeros((0, 10), np.int64)]
    for length in range(3, LONGEST_WORD + 1):
        runtime.checkpoint()
        words[length] = _words(text, length)
        joins = list(_match_rows(words, length, allowed))
        rows += joins
        # A match contains shorter ones, so past the minimum lengths the first gap is final.
        if length > max(_SHORTEST.values()) and not any(map(len, joins)) and not allowed.custom:
            break
    rows += _custom_rows(words, allowed)
    table = np.concatenate(rows)
    # Sorting whole rows is slow, so they are first told apart by a hash.
    _, first, kind = np.unique(_hash(table[:, 4:]), return_index=True, return_inverse=True)
    codes, place = np.unique(table[first, 4:], axis=0, return_inverse=True)
    which = place[kind]
    transforms = [_transform(code, allowed) for code in codes.tolist()]
    # A long match holds many short ones, so counting matches favours the long.
    promise = np.bincount(which, table[:, 2] - 2.9, len(codes)) / [at.size**2 for at in transforms]
    order = np.argsort(-promise, kind="stable")
    is_edit = np.array([transforms[at].kinds[0] in EDITS for at in order], np.bool_)
    pool = np.append(order[~is_edit][:POOL], order[is_edit][:EDIT_POOL])
    number = np.full(len(codes), -1)
    number[pool] = np.arange(len(pool))
    kept = np.column_stack([table[:, :4], number[which]])[number[which] >= 0]
    return _candidates(text, words, kept, [transforms[at] for at in pool])


def _words(text: Text, length: int) -> _Words:
    """Return the distinct words of one length that contain no separator."""
    separators = offsets(text.letters >= len(text.alphabet))
    places = np.flatnonzero(separators[length:] == separators[:-length])
    if not len(places):
        return _Words(np.zeros((0, length), np.int64), offsets([]), places)
    windows = sliding_window_view(text.letters, length)[places]
    _, first, word = np.unique(_hash(windows), return_index=True, return_inverse=True)
    order = np.argsort(word, kind="stable")
    return _Words(text.alphabet[windows[first]], offsets(np.bincount(word)), places[order])


def _hash(rows: Ints) -> Ints:
    return np.asarray(rows @ _PRIMES[: rows.shape[1]])


def _pairs(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """Return all the pairs of indices (i, j) at which `one[i] == other[j]`, as two arrays."""
    order = np.argsort(other, kind="stable")
    # Most keys have no partner, and a sieve on their low bits shows that sooner than a search.
    sieve = np.zeros(16 << len(other).bit_length(), np.bool_)
    sieve[other & (len(sieve) - 1)] = True
    possible = np.flatnonzero(sieve[one & (len(sieve) - 1)])
    low, high = (np.searchsorted(other[order], one[possible], side) for side in ("left", "right"))
    return np.repeat(possible, high - low), order[ranges(low, high - low)]


def _match_rows(words: dict[int, _Words], length: int, allowed: Allowed) -> Iterator[Ints]:
    """Yield tables, of shape (matches, 10), of the built-in transforms' matches at one length.

    A row holds the source word's length and index, the target word's length and index, and six
    numbers that encode the transform. They are the index of a mode change or an edit in _KINDS, or
    -1; its two arguments; 1 for a reversal; -1 for a reflection, and otherwise 1; and an offset.
    """
    kinds = {kind for kind in allowed.kinds if length >= _SHORTEST.get(kind, 0)}
    values = words[length].values

    def wrapped(numbers: Ints) -> Ints:
        return numbers % allowed.modulus if allowed.modulus else numbers

    def join(source: Ints, target: Ints, sign: int = 1) -> tuple[Ints, Ints, Ints]:
        """The rows that are equal but for an offset, if one is allowed."""
        slides = not allowed.about_zero if sign < 0 else "translate" in kinds
        keys = (_hash(wrapped(side - side[:, :1] * slides)) for side in (sign * source, target))
        one, other = _pairs(*keys)
        return one, other, wrapped(target[other, 0] - sign * source[one, 0])

    def rows(*columns: Ints | int) -> Ints:
        table = np.empty((np.size(columns[1]), len(columns)), np.int64)
        for at, column in enumerate(columns):
            table[:, at] = column
        return np.asarray(table[(table[:, 0] != table[:, 2]) | (table[:, 1] != table[:, 3])])

    for backwards in (0, 1) if "reverse" in kinds else (0,):
        for sign in (1, -1) if "reflect" in kinds else (1,):
            one, other, offset = join(values[:, ::-1] if backwards else values, values, sign)
            yield rows(length, one, length, other, -1, 0, 0, backwards, sign, offset)
    if "mode" in kinds:
        final = values.min(axis=1, keepdims=True)
        octave, step = np.divmod(values - final, 12)
        degrees = _DEGREES[:, step]
        mode, word = np.nonzero((degrees >= 0).all(axis=2))
        anchored = final[word] * ("translate" not in kinds)
        keys = _hash(np.hstack([degrees[mode, word] + 7 * octave[word], anchored]))
        one, other = _pairs(keys, keys)
        changed = _hash(step)[word[one]] != _hash(step)[word[other]]
        one, other = one[changed], other[changed]
        offset = final[word[other], 0] - final[word[one], 0]
        code = (_KINDS.index("mode"), mode[one], mode[other], 0, 1, offset)
        yield rows(length, word[one], length, word[other], *code)
    if not kinds & set(EDITS) or length * values.size > _EDIT_WORK:
        return
    # Every word's hash with each symbol left out. Near an end, a shorter rule does as well.
    slides, indices = "translate" in kinds, np.arange(_MARGIN, length - _MARGIN)
    shapes = wrapped(values - values[:, :1] * slides)
    before = np.cumsum(shapes * _PRIMES[:length], axis=1)
    after = np.cumsum((shapes[:, 1:] * _PRIMES[: length - 1])[:, ::-1], axis=1)[:, ::-1]
    gapped = before[:, indices - 1] + after[:, indices]
    if "substitute" in kinds:
        keys = (gapped + indices * _PRIMES[-1]).ravel()
        ordered = np.sort(keys)
        shared = np.flatnonzero(np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]]))
        (one, other), (at, _) = np.divmod(
            shared[np.array(_pairs(keys[shared], keys[shared]))], len(indices)
        )
        offset = wrapped(values[other, 0] - values[one, 0])
        edit = (
            _KINDS.index("substitute"),
            indices[at],
            wrapped(values[other, indices[at]] - offset),
        )
        yield rows(length, one, length, other, *edit, 0, 1, offset)
    if kinds & {"insert", "delete"}:
        briefer = words[length - 1].values
        cell, short = _pairs(gapped.ravel(), _hash(wrapped(briefer - briefer[:, :1] * slides)))
        long, index = cell // len(indices), indices[cell % len(indices)]
        offset = wrapped(briefer[short, 0] - values[long, 0])
    if "delete" in kinds:
        yield rows(length, long, length - 1, short, _KINDS.index("delete"), index, 0, 0, 1, offset)
    if "insert" in kinds:
        edit = (_KINDS.index("insert"), index, wrapped(values[long, index] + offset))
        yield rows(length - 1, short, length, long, *edit, 0, 1, wrapped(-offset))


def _custom_rows(words: dict[int, _Words], allowed: Allowed) -> list[Ints]:
    """Return the matches of the user's functions, in the format of `_match_rows`."""
    if not allowed.custom:
        return []
    where = {
        tuple(word): (length, index)
        for length, of_length in words.items()
        for index, word in enumerate(of_length.values.tolist())
    }
    rows = []
    for number, function in enumerate(allowed.custom.values()):
        for word, source in where.items():
            target = where.get(tuple(function(list(word)) or ()), source)
            if target != source:
                rows.append((*source, *target, _KINDS.index("own"), number, 0, 0, 1, 0))
    return [np.array(rows, np.int64).reshape(-1, 10)]


def _transform(code: list[int], allowed: Allowed) -> Transform:
    """Build a transform from the six numbers that encode it in a row of `_match_rows`."""
    kind, one, other, backwards, sign, offset = code
    parts = [(_KINDS[kind], *(one, other)[: ARGUMENTS[_KINDS[kind]]])] if kind >= 0 else []
    if _KINDS[kind] == "own" and parts:
        name, function = list(allowed.custom.items())[one]
        return Transform(tuple(parts), name=name, function=function)
    parts += [("reverse",)] * backwards
    parts += [("reflect", offset)] if sign < 0 else [("translate", offset)] * bool(offset)
    return Transform(tuple(parts), allowed.modulus)


def _candidates(
    text: Text, words: dict[int, _Words], rows: Ints, transforms: list[Transform]
) -> Matches:
    """Merge the exact repeats with the sources and targets of some matches.

    Each of `rows` holds the source's length and index, the target's length and index, and an index
    into `transforms`. Sources become rules, and one that is also an exact repeat is recognised by
    its length and first position. Targets become images.
    """
    exact, size = find_repeats(text), len(text.letters)
    before = offsets([len(group.values) for group in words.values()]).tolist()
    base = dict(zip(words, before, strict=False))
    start = np.array([base.get(length, 0) for length in range(LONGEST_WORD + 1)])
    first = len(exact.places) + offsets(joined([np.diff(group.first) for group in words.values()]))
    places = joined([exact.places, *(group.places for group in words.values())])
    source, target = start[rows[:, 0]] + rows[:, 1], start[rows[:, 2]] + rows[:, 3]

    length = np.append(exact.length, rows[:, 0])
    low, high = np.append(exact.low, first[source]), np.append(exact.high, first[source + 1])
    _, rules, rule = np.unique(places[low] - length * size, return_index=True, return_inverse=True)
    rank = np.maximum(rows[:, 0], rows[:, 2])
    _, images, image = np.unique(
        target * (LONGEST_WORD + 1) + rank, return_index=True, return_inverse=True
    )
    repeats = Repeats(
        np.append(length[rules], rows[images, 2]),
        np.append(low[rules], first[target[images]]),
        np.append(high[rules], first[target[images] + 1]),
        places,
    )
    links = np.column_stack([rule[len(exact.length) :], rows[:, 4], len(rules) + image])
    return Matches(repeats, rank[images], transforms, links[np.argsort(links[:, 0], kind="stable")])


def exact_matches(text: Text) -> Matches:
    """Return the exact repeats alone, as `Matches` with no transform."""
    return Matches(find_repeats(text), np.zeros(0, np.int64), [], np.zeros((0, 3), np.int64))
