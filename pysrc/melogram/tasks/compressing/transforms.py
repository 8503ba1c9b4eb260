"""What transforms mean in each viewpoint: which are worth looking for, and what to call them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from melogram.exceptions import MelogramError, unknown
from melogram.scores import pitch
from melogram.slg.matching import Allowed
from melogram.slg.transforms import ARGUMENTS, EDITS, Function, Transform

BYTES = "bytes"
OwnTransform = Callable[[list[Any]], Sequence[Any] | None]
Transforms = bool | str | Iterable[str | OwnTransform]

_ANYWHERE = frozenset({"reverse", *EDITS})
_INTERVALS = ("interval", "diatonic-interval", "contour", "diatonic-contour")
_MODULI = {"pitch-class": 12, "diatonic-pitch-class": 7}
_MEANINGFUL = {
    "pitch": _ANYWHERE | {"translate", "reflect", "mode"},
    **dict.fromkeys(("diatonic-pitch", BYTES, *_MODULI), _ANYWHERE | {"translate", "reflect"}),
    **dict.fromkeys(_INTERVALS, _ANYWHERE | {"reflect"}),
}
_SEMITONES = ["unison", "semitone", "tone", "minor third", "major third", "fourth", "tritone"]
_SEMITONES += ["fifth", "minor sixth", "major sixth", "minor seventh", "major seventh"]
_STEPS = ["unison", "step", "third", "fourth", "fifth", "sixth", "seventh"]
_MODES = ["Ionian", "Dorian", "Phrygian", "Lydian", "Mixolydian", "Aeolian", "Locrian"]


def allowed_in(viewpoint: str, wanted: Transforms, meanings: Sequence[Hashable] = ()) -> Allowed:
    """Check the transforms that a user asks for, and return them in the form a search takes.

    `wanted` is True for all that make sense in the viewpoint, False for none, or else names and
    functions. If the text's integers stand for other symbols, `meanings` lists those.
    """
    meaningful = _MEANINGFUL.get(viewpoint, _ANYWHERE)
    if isinstance(wanted, bool):
        wanted = meaningful if wanted else ()
    items = [it.strip() for it in wanted.split(",")] if isinstance(wanted, str) else list(wanted)
    kinds = frozenset(it.lower() for it in items if isinstance(it, str))
    for kind in sorted(kinds - meaningful):
        if kind in ARGUMENTS and kind != "own":
            raise MelogramError(
                f"{kind} means nothing in {viewpoint}: use {', '.join(sorted(meaningful))}"
            )
        raise MelogramError(unknown("transform", kind, sorted(meaningful)))
    custom: dict[str, Function] = {}
    for function in filter(callable, items):
        name = getattr(function, "__name__", "").strip("<>") or "own"
        custom[name + f" {len(custom) + 1}" * (name in custom)] = _on_numbers(function, meanings)
    return Allowed(kinds, _MODULI.get(viewpoint, 0), viewpoint in _INTERVALS, custom)


def _on_numbers(function: Any, meanings: Sequence[Hashable]) -> Function:
    """Wrap a user's function of viewpoint symbols, so that it works on the text's integers.

    A resulting symbol that is not among the `meanings` becomes -1, which matches nothing.
    """
    numbers: Mapping[Hashable, int] = {meaning: at for at, meaning in enumerate(meanings)}

    def changed(word: list[int]) -> list[int] | None:
        result = function([meanings[it] for it in word] if meanings else word)
        return (
            None if result is None else [numbers.get(it, -1) if meanings else it for it in result]
        )

    return changed


def in_words(transform: Transform, viewpoint: str, meanings: Sequence[Hashable] = ()) -> str:
    """Describe a transform in words, such as 'up a fifth' or 'retrograde, inverted about E4'."""
    if transform.name or viewpoint == BYTES:
        return str(transform)
    if viewpoint in _INTERVALS and "reverse" in transform.kinds:
        # Played backwards, every interval also turns over.
        return "retrograde" if "reflect" in transform.kinds else "retrograde, inverted"
    return ", ".join(_part_in_words(part, viewpoint, meanings) for part in transform.parts)


def _part_in_words(part: tuple[Any, ...], viewpoint: str, meanings: Sequence[Hashable]) -> str:
    kind, *values = part
    if kind == "reverse":
        return "retrograde"
    if kind == "mode":
        return f"{_MODES[values[0]]} to {_MODES[values[1]]}"
    if kind == "translate":
        names = _STEPS if viewpoint.startswith("diatonic") else _SEMITONES
        octaves, rest = divmod(abs(values[0]), len(names))
        sizes = ["an octave" if octaves == 1 else f"{octaves} octaves"] * bool(octaves)
        return ("up " if values[0] > 0 else "down ") + " and ".join(
            sizes + [f"a {names[rest]}"] * bool(rest)
        )
    if kind == "reflect":
        return "inverted" + _axis(values[0], viewpoint)
    if kind == "delete":
        return f"symbol {values[0] + 1} left out"
    value = meanings[values[1]] if meanings else values[1]
    return (
        f"symbol {values[0] + 1} changed to {value}"
        if kind == "substitute"
        else f"{value} put in as symbol {values[0] + 1}"
    )


def _axis(twice: int, viewpoint: str) -> str:
    """Name the axis of an inversion, given twice its value. It may lie between two pitches."""
    if viewpoint not in ("pitch", "diatonic-pitch"):
        return ""
    sides = dict.fromkeys((twice // 2, (twice + 1) // 2))
    spelled = (
        (it, pitch.steps_in(it)) if viewpoint == "pitch" else (pitch.natural(it), it)
        for it in sides
    )
    return " about " + "/".join(pitch.name(*each) for each in spelled)
