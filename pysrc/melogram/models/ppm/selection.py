"""Selecting viewpoints by a stepwise search, on some training melodies that are held out."""

from collections.abc import Sequence

from melogram import runtime
from melogram.models.ppm.options import Options, System
from melogram.models.ppm.predictor import Predictor, Target
from melogram.scores.piece import Notes
from melogram.viewpoints import Link

_PARTS = 4
# A change must save so many bits for each held-out note, or the search would chase noise.
_LEAST_GAIN = 0.001


def selected(
    target: Target,
    start: System,
    candidates: Sequence[Link],
    options: Options,
    melodies: Sequence[Notes],
) -> tuple[System, float]:
    """Add and drop viewpoints one at a time, for as long as that helps on held-out melodies.

    The last quarter of the melodies is predicted from the rest. A memory that starts empty stays
    so. Returns the system, and the bits that name it: one for each viewpoint that it might have.
    """
    if len(melodies) < _PARTS:
        if melodies:
            runtime.notice(f"ppm selects no viewpoints from fewer than {_PARTS} melodies.")
        return start, 0.0
    cut = len(melodies) - len(melodies) // _PARTS
    train, test = melodies[:cut], melodies[cut:]
    pools = [[*dict.fromkeys([*links, *candidates])] if links else [] for links in start]
    choices = [(memory, link) for memory, pool in enumerate(pools) for link in pool]

    def system(chosen: set[tuple[int, Link]]) -> System:
        return System(*(tuple(it for it in pools[at] if (at, it) in chosen) for at in (0, 1)))

    def cost(chosen: set[tuple[int, Link]]) -> float:
        readings = Predictor(target, system(chosen), options, train).read(test)
        return float(sum(it.information.sum() for it in readings)) / sum(map(len, test))

    chosen = {(memory, link) for memory, links in enumerate(start) for link in links}
    least, step, unchanged = cost(chosen), 0, 0
    while unchanged < len(choices):
        trial = chosen ^ {choices[step % len(choices)]}
        step, unchanged = step + 1, unchanged + 1
        if trial and (bits := cost(trial)) < least - _LEAST_GAIN:
            chosen, least, unchanged = trial, bits, 1
    return system(chosen), float(len(choices))
