"""Splitting pieces into training and test sets, so that no model has seen what it scores."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar, get_args

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Ints
from melogram.exceptions import MelogramError, unknown
from melogram.models.base import Model, Trained
from melogram.models.message import Message, Unit, lines_of
from melogram.scores.piece import Piece
from melogram.tasks.held_out import variants

Group = Literal["variants", "label", "none"]
Result = TypeVar("Result")
# A training set that holds variants of what is scored is divided into so many fixed folds.
_TRAINING_FOLDS = 10


class Split(NamedTuple):
    """What a model learns from, and what it then scores."""

    train: Sequence[Piece]
    test: Sequence[Piece]


def check_choice(count: int | None, test: object) -> None:
    """Refuse a number of folds together with a test set."""
    if count is not None and test is not None:
        raise MelogramError("give folds or test, not both")


def chosen(
    pieces: Sequence[Piece],
    test: Sequence[Piece] | None,
    count: int | None,
    seed: int,
    group: Group,
) -> list[Split]:
    """Give the splits for a test set or for so many folds. With neither, there are none."""
    if test is not None:
        return [against(pieces, test, group)]
    return [] if count is None else folds(pieces, count, seed, group)


def folds(pieces: Sequence[Piece], count: int, seed: int, group: Group) -> list[Split]:
    """Deal the pieces at random into folds, keeping each group in one fold.

    Each split has one fold as its test set, and the others as its training set. The largest groups
    are dealt first, each to the emptiest fold, so the folds are as even as the groups allow.
    """
    groups = _groups(pieces, group)
    sizes = np.bincount(groups)
    if not 2 <= count <= len(pieces):
        raise MelogramError(
            f"folds must be from 2 to the number of pieces, {len(pieces)}, not {count}"
        )
    if count > len(sizes):
        raise MelogramError(
            f"the {len(pieces)} pieces make only {len(sizes)} group(s) by {group}, too few for "
            f"{count} folds: take fewer folds, or deal the pieces one by one with --group none"
        )
    if len(sizes) < len(pieces):
        runtime.notice(
            f"{sizes[sizes > 1].sum():,} pieces make {(sizes > 1).sum():,} group(s) by {group}, "
            "and each group stays in one fold."
        )
    turns = np.random.default_rng(seed).permutation(len(sizes))
    fullness, fold_of = [(0, fold) for fold in range(count)], np.zeros(len(sizes), np.int64)
    for dealt in np.lexsort((turns, -sizes)).tolist():
        size, fold = fullness[0]
        heapq.heapreplace(fullness, (size + int(sizes[dealt]), fold))
        fold_of[dealt] = fold
    return [
        Split(_chosen(pieces, fold_of[groups] != fold), _chosen(pieces, fold_of[groups] == fold))
        for fold in range(count)
    ]


def against(train: Sequence[Piece], test: Sequence[Piece], group: Group) -> Split:
    """Make one split of two sources, without the training pieces of any test piece's group."""
    if group == "variants":
        related = np.isin(np.arange(len(train)), variants.between(test, train).other)
    else:
        groups = _groups([*train, *test], group)
        related = np.isin(groups[: len(train)], groups[len(train) :])
    what = "a copy, excerpt or variant of" if group == "variants" else "of the same label as"
    if related.all():
        raise MelogramError(
            f"every training piece is {what} some test piece, so nothing would be held out: "
            "give other pieces, or train on them all the same with --group none"
        )
    if related.any():
        runtime.notice(
            f"Left out {related.sum():,} of the {len(train):,} training pieces: "
            f"each is {what} some test piece."
        )
    return Split(_chosen(train, ~related), test)


def apart(train: Sequence[Piece], pieces: Sequence[Piece]) -> list[Split]:
    """Give each piece a training set that holds no copy, excerpt or variant of it.

    A piece with no variant in `train` gets all of it. Any other is scored as in cross-validation:
    it does without its variants' groups, and without the fixed fold that holds the closest of them.
    So a whole corpus takes few models, and a piece's model never depends on the other pieces.
    """
    links = variants.between(pieces, train)
    if not len(links.one):
        return [Split(train, pieces)]
    groups = variants.groups(train)
    fold_of = groups % _TRAINING_FOLDS
    related: dict[int, list[int]] = defaultdict(list)
    for link in np.lexsort((links.other, -links.score)).tolist():
        related[int(links.one[link])].append(int(links.other[link]))
    members: dict[tuple[int, ...], list[Piece]] = defaultdict(list)
    for at, piece in enumerate(pieces):
        own = related.get(at, [])
        barred = np.isin(groups, groups[own]) | (fold_of == fold_of[own[0]]) if own else []
        members[tuple(np.flatnonzero(barred).tolist())].append(piece)
    runtime.notice(
        f"Left out {len(set(links.other.tolist())):,} of the {len(train):,} training melodies as "
        f"copies, excerpts or variants. Each of the {len(related):,} piece(s) that they match is "
        f"scored without the one fold in {_TRAINING_FOLDS} that holds its own."
    )
    return [
        Split(_chosen(train, ~np.isin(np.arange(len(train)), barred)), some)
        for barred, some in members.items()
    ]


def applied(
    work: Callable[[Trained, Message], Sequence[Result]],
    model: Model,
    splits: Sequence[Split],
    pieces: Sequence[Piece],
    unit: Unit,
) -> list[tuple[Piece, Result]]:
    """Fit a model to each split, and apply `work` to the sentences of its test set.

    `work` gives a result for each sentence. They come back with their sentences, in the order that
    those have in `pieces`.
    """

    def one(split: Split) -> list[tuple[Piece, Result]]:
        fitted, message = model.fit(Message.of(split.train, unit)), Message.of(split.test, unit)
        return list(zip(message.melodies, work(fitted, message), strict=True))

    order = {(line.name, line.top): at for at, line in enumerate(lines_of(pieces))}
    found = [pair for pairs in runtime.parallel(one, splits) for pair in pairs]
    return sorted(found, key=lambda pair: order[pair[0].name, pair[0].top])


def _groups(pieces: Sequence[Piece], group: Group) -> Ints:
    """Number the pieces from 0, so that those which must stay together have one number."""
    if group not in get_args(Group):
        raise MelogramError(unknown("group", group, get_args(Group)))
    if group == "variants":
        return variants.groups(pieces)
    labels = [piece.label if group == "label" else None for piece in pieces]
    if group == "label" and not any(labels):
        raise MelogramError("no piece has a label to group by: name a labels file in a manifest")
    numbers: dict[str | int, int] = {}
    keys = (at if label is None else label for at, label in enumerate(labels))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _chosen(pieces: Sequence[Piece], wanted: Bools) -> list[Piece]:
    return [piece for piece, keep in zip(pieces, wanted.tolist(), strict=True) if keep]
