"""Which substrings of a text are transforms of which.

No pair is ever compared. Each word is put into canonical forms, such as its shape with its first
value taken away, and words that share a form are joined through a sorted index of hashes.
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
# How many transforms are searched: edits, which seldom pay, and all others.
EDIT_POOL, POOL = 4, 32
_MARGIN = 3
# Edits take a copy of the words for each index, so in a long text only short words are edited.
_EDIT_WORK = 17_000_000
# A shorter word of these kinds matches by chance, and saves too little to pay for its transform.
_SHORTEST = {"mode": 5, "substitute": 7, "insert": 7, "delete": 7}
_KINDS = list(ARGUMENTS)
_PRIMES = np.random.default_rng(0).integers(1 << 62, size=LONGEST_WORD + 3) * 2 + 1


@dataclass(frozen=True)
class Allowed:
    """The kinds of transform to look for, with the user's own by name.

    With `about_zero`, a reflection has the axis 0, as suits intervals.
    """

    kinds: frozenset[str] = frozenset()
    modulus: int = 0
    about_zero: bool = False
    own: Mapping[str, Function] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.kinds or self.own)


class Matches(NamedTuple):
    """Candidates, of which the last are images with the `ranks` that a lattice needs.

    Each row of `links` is a candidate, the number of a transform, and the image that it gives.
    """

    repeats: Repeats
    ranks: Ints
    transforms: list[Transform]
    links: Ints


class _Words(NamedTuple):
    """The distinct words of one length: their values, and each one's places in rising order."""

    values: Ints
    first: Ints
    places: Ints


def find_matches(text: Text, allowed: Allowed) -> Matches:
    """The exact repeats, and the words that the most promising transforms join."""
    if len(text.letters) > MAX_LENGTH + text.strings:
        raise LimitError(
            f"transforms are searched in at most {MAX_LENGTH:,} symbols: split the input"
        )
    words: dict[int, _Words] = {}
    rows = [np.zeros((0, 10), np.int64)]
    for length in range(3, LONGEST_WORD + 1):
        runtime.checkpoint()
        words[length] = _words(text, length)
        found = list(_joins(words, length, allowed))
        rows += found
        # A match holds shorter ones, except that some kinds begin late.
        if length > max(_SHORTEST.values()) and not any(map(len, found)) and not allowed.own:
            break
    rows += _own_rows(words, allowed)
    table = np.concatenate(rows)
    # Sorting whole rows is slow, so they are first told apart by a hash.
    _, first, kind = np.unique(_hash(table[:, 4:]), return_index=True, return_inverse=True)
    codes, place = np.unique(table[first, 4:], axis=0, return_inverse=True)
    which = place[kind]
    transforms = [_transform(code, allowed) for code in codes.tolist()]
    # A long match holds many short ones, so counting matches favours the long.
    promise = np.bincount(which, table[:, 2] - 2.9, len(codes)) / [it.size**2 for it in transforms]
    order = np.argsort(-promise, kind="stable")
    is_edit = np.array([transforms[it].kinds[0] in EDITS for it in order], np.bool_)
    pool = np.append(order[~is_edit][:POOL], order[is_edit][:EDIT_POOL])
    number = np.full(len(codes), -1)
    number[pool] = np.arange(len(pool))
    kept = np.column_stack([table[:, :4], number[which]])[number[which] >= 0]
    return _candidates(text, words, kept, [transforms[it] for it in pool])


def _words(text: Text, length: int) -> _Words:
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
    """Every pair of places at which two arrays of keys are equal."""
    order = np.argsort(other, kind="stable")
    # Most keys have no partner, and a sieve on their low bits shows that sooner than a search.
    sieve = np.zeros(16 << len(other).bit_length(), np.bool_)
    sieve[other & (len(sieve) - 1)] = True
    hopeful = np.flatnonzero(sieve[one & (len(sieve) - 1)])
    low, high = (np.searchsorted(other[order], one[hopeful], side) for side in ("left", "right"))
    return np.repeat(hopeful, high - low), order[ranges(low, high - low)]


def _joins(words: dict[int, _Words], length: int, allowed: Allowed) -> Iterator[Ints]:
    """Rows of source length and word, target length and word, and a transform's code.

    A code is a first kind (or -1) with two arguments; 1 to reverse; a sign; and an offset.
    """
    kinds = {kind for kind in allowed.kinds if length >= _SHORTEST.get(kind, 0)}
    values = words[length].values

    def wrapped(numbers: Ints) -> Ints:
        return numbers % allowed.modulus if allowed.modulus else numbers

    def join(source: Ints, target: Ints, sign: int = 1) -> tuple[Ints, Ints, Ints]:
        """The rows that are equal but for an offset, if one is allowed."""
        slides = not allowed.about_zero if sign < 0 else "translate" in kinds
        keys = (_hash(wrapped(it - it[:, :1] * slides)) for it in (sign * source, target))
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
        degrees = np.array([[it.index(n) if n in it else -1 for n in range(12)] for it in MODES])[
            :, step
        ]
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


def _own_rows(words: dict[int, _Words], allowed: Allowed) -> list[Ints]:
    if not allowed.own:
        return []
    where = {
        tuple(word): (length, index)
        for length, found in words.items()
        for index, word in enumerate(found.values.tolist())
    }
    rows = []
    for number, function in enumerate(allowed.own.values()):
        for word, source in where.items():
            target = where.get(tuple(function(list(word)) or ()), source)
            if target != source:
                rows.append((*source, *target, _KINDS.index("own"), number, 0, 0, 1, 0))
    return [np.array(rows, np.int64).reshape(-1, 10)]


def _transform(code: list[int], allowed: Allowed) -> Transform:
    kind, one, other, backwards, sign, offset = code
    parts = [(_KINDS[kind], *(one, other)[: ARGUMENTS[_KINDS[kind]]])] if kind >= 0 else []
    if _KINDS[kind] == "own" and parts:
        name, function = list(allowed.own.items())[one]
        return Transform(tuple(parts), name=name, function=function)
    parts += [("reverse",)] * backwards
    parts += [("reflect", offset)] if sign < 0 else [("translate", offset)] * bool(offset)
    return Transform(tuple(parts), allowed.modulus)


def _candidates(
    text: Text, words: dict[int, _Words], rows: Ints, transforms: list[Transform]
) -> Matches:
    """A word is known by its length and its first place."""
    exact, size = find_repeats(text), len(text.letters)
    lengths = list(words)
    base = dict(
        zip(lengths, offsets([len(it.values) for it in words.values()]).tolist(), strict=False)
    )
    start = np.array([base.get(length, 0) for length in range(LONGEST_WORD + 1)])
    first = len(exact.places) + offsets(joined([np.diff(it.first) for it in words.values()]))
    places = joined([exact.places, *(it.places for it in words.values())])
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
    """The same with no transform."""
    return Matches(find_repeats(text), np.zeros(0, np.int64), [], np.zeros((0, 3), np.int64))
