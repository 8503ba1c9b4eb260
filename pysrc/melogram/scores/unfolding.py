"""Unfolding repeats and jumps into the order in which a score is played."""

from collections import Counter
from collections.abc import Iterable, Iterator

from melogram.scores.score import NEAR, Kind, ReadError, Score, Sign, snapped

MAX_PASSAGES = 10_000
_REPEAT_SIGNS = (Kind.FORWARD, Kind.BACKWARD)


def passages(score: Score, end: float) -> list[tuple[float, float]]:
    """Return the start and stop of each passage of written time, in the order of performance."""
    signs = sorted({sign._replace(onset=snapped(sign.onset)) for sign in score.signs})
    stretches = [(0.0, end)]
    if score.form and score.sections:
        starts = sorted({snapped(onset) for onset, _ in score.sections} | {end})
        stops = dict(zip(starts, [*starts[1:], end], strict=True))
        known = {label: snapped(onset) for onset, label in reversed(score.sections)}
        if absent := [label for label in score.form if label not in known]:
            raise ReadError(f"the order of play names a section {absent[0]!r} that is not there")
        stretches = [(0.0, starts[0])] + [(known[it], stops[known[it]]) for it in score.form]
    played = []
    for start, stop in stretches:
        inside = [sign for sign in signs if belongs_to(sign, start, stop)]
        for passage in _perform(inside, start, stop):
            played.append(passage)
            if len(played) > MAX_PASSAGES:
                raise ReadError(f"the repeats unfold to over {MAX_PASSAGES:,} passages")
    return played


def belongs_to(sign: Sign, start: float, stop: float) -> bool:
    """Whether a sign belongs to the passage from `start` to `stop`.

    On a boundary, a closing sign belongs to the passage before it, and an opening sign to the next.
    """
    onset = sign.onset + (NEAR if sign.kind.opens else -NEAR)
    return start < onset < stop


def _perform(signs: list[Sign], start: float, stop: float) -> Iterator[tuple[float, float]]:
    """Follow the signs from `start` to `stop`, and yield each passage that is played.

    After a da capo or dal segno the last endings are played, and no repeat is taken unless it is
    marked `after_jump`. A jump with a label goes to the segno or coda with that label, and may
    follow another jump. A jump with `passes` acts on those arrivals at its place, and on no others.
    """
    signs = [Sign(start, Kind.FORWARD), *signs]
    targets, taken, jumps = [0], Counter[int](), set[float]()
    turn, ending, jumped, at, since = 1, tuple[int, ...](), False, 0, start
    arrivals, reached = Counter[float](), start
    while (at := at + 1) < len(signs):
        onset, kind, numbers, passes, after_jump = signs[at]
        arrivals[onset] += onset > reached
        leap, reached = None, onset
        if passes and arrivals[onset] not in passes:
            continue
        if kind == Kind.FORWARD:
            targets.append(at)
            turn, ending = 1, ()
        elif kind == Kind.ENDING:
            skip = _skip_target(signs, at)
            if skip is not None and (jumped or turn not in numbers):
                yield since, onset
                at, since, ending = skip - 1, signs[skip].onset, ()
                continue
            ending = numbers
        elif kind == Kind.BACKWARD:
            times = len(ending) + 1 if ending else (*numbers, 2)[0]
            if (after_jump or not jumped) and taken[at] + 1 < times:
                taken[at] += 1
                leap, turn = targets[-1], turn + 1
                for inner in range(leap, at):
                    taken[inner] *= bool(ending)
                ending = ()
            else:
                _close(targets, at)
                turn, ending = 1, ()
        elif kind == Kind.DOUBLE_BAR and ending:
            _close(targets, at)
            turn, ending = 1, ()
        elif kind in (Kind.DA_CAPO, Kind.DAL_SEGNO):
            if passes or (onset not in jumps and (numbers or not jumped)):
                segno = _target(signs, range(at), Kind.SEGNO, numbers)
                leap, jumped = (segno or 0) if kind == Kind.DAL_SEGNO else 0, True
                jumps.add(onset)
                taken.clear()
                targets = [max(it for it in range(leap + 1) if signs[it].kind in _REPEAT_SIGNS)]
        elif kind == Kind.FINE and (jumped or passes):
            stop = onset
            break
        elif (jumped or passes) and (kind == Kind.TO_CODA or (kind == Kind.CODA and not numbers)):
            later = (index for index in range(at + 1, len(signs)) if signs[index].onset > onset)
            leap = _target(signs, later, Kind.CODA, numbers)
        if leap is not None:
            yield since, onset
            at, since, reached = leap, signs[leap].onset, signs[leap].onset
    yield since, stop


def _target(
    signs: list[Sign], among: Iterable[int], kind: Kind, numbers: tuple[int, ...]
) -> int | None:
    """Return the index of the first sign of a kind that has this label, or else of any label."""
    candidates = [index for index in among if signs[index].kind == kind]
    return min(candidates, key=lambda index: signs[index].numbers != numbers, default=None)


def _close(targets: list[int], at: int) -> None:
    """End a repeat, so that a later backward sign with no forward sign returns to here."""
    if len(targets) > 1:
        targets.pop()
    targets[0] = at


def _skip_target(signs: list[Sign], at: int) -> int | None:
    """Return the index of the sign to skip to if an ending is not played.

    That is the next ending, or else the ending's own backward repeat. It is None for a last ending.
    """
    backward = None
    for index in range(at + 1, len(signs)):
        onset, kind, numbers, *_ = signs[index]
        if kind == Kind.ENDING and min(numbers) > min(signs[at].numbers):
            return index
        closed = kind == Kind.DOUBLE_BAR and backward is None
        if kind in (Kind.ENDING, Kind.FORWARD) or closed:
            break
        if backward is not None and onset > signs[backward].onset:
            break
        if kind == Kind.BACKWARD:
            backward = index
    return backward
