"""The values of the ABC fields that bear on time: metre, unit note length, tempo and parts."""

import functools
import re

from melogram.scores.readers import notation
from melogram.scores.readers.abc import tokens
from melogram.scores.score import FREE_METRE, Metre, ReadError
from melogram.scores.unfolding import MAX_PASSAGES

_COUNT = r"[1-9]\d{0,5}(?!\d)"
_METRE = rf"\(?(\d{{1,6}}(?:[+ ]+\d{{1,6}})*) *\)?\s*/\s*({_COUNT})"
_BEAT = rf"{_COUNT}/{_COUNT}"
_TEMPO = re.compile(
    rf"""(?:(?:(?P<beats>{_BEAT}(?:[\s+]+{_BEAT})*)|[CL](?P<units>[\d/]*))\s*=\s*)?
    (?:ca?\.?\s*)?(?P<rate>\d{{1,6}}(?:\.\d+)?)(?:\s*-\s*\d+)?(?:\s*[A-Za-z][A-Za-z. ]*)?""",
    re.VERBOSE,
)


@functools.lru_cache(maxsize=256)
def metre(value: str) -> Metre:
    """A numerator and a denominator, or FREE_METRE. The terms of 2/4+3/8 are added up."""
    if common := {"C": (4, 4), "C|": (2, 2)}.get(value.upper().replace(" ", "")):
        return common
    found = re.match(rf"{_METRE}(?:\s*\+\s*{_METRE}){{0,8}}", value)
    if not found:
        return FREE_METRE
    terms = [
        (sum(map(int, re.findall(r"\d+", counts))), int(beat))
        for counts, beat in re.findall(_METRE, found[0])
    ]
    return notation.summed_metre(terms)


def default_unit(count: int, beat: int) -> float:
    """The unit note length, in quarter notes, of a tune whose header has this metre and no L:."""
    return 0.25 if beat and count / beat < 0.75 else 0.5


@functools.lru_cache(maxsize=256)
def unit(value: str) -> float:
    """The length that an L: field gives, in quarter notes."""
    found = re.match(rf"({_COUNT})\s*/\s*({_COUNT})|1$", value)
    if not found:
        raise ReadError(f"L:{value[:20]} is not a note length, such as 1/8")
    return 4 * int(found[1] or 1) / int(found[2] or 1)


def tempo(value: str, unit_length: float) -> float | None:
    """The quarter notes a minute that a Q: field gives, or None if it has only words.

    A beat may be a sum of lengths, as in 1/4 3/8=40. The old forms Q:120 and Q:C3=40 count unit
    note lengths.
    """
    figures = re.sub(r'"[^"]*"|^[A-Za-z][A-Za-z., ]+\s(?=\d)', " ", value).strip()
    if not re.search(r"\d", figures):
        return None
    found = _TEMPO.fullmatch(figures)
    if not found or not float(found["rate"]):
        raise ReadError(f"Q:{value[:40]} is not a tempo, such as 1/4=120")
    if found["beats"]:
        beat = sum(map(unit, re.findall(_BEAT, found["beats"])))
    else:
        beat = unit_length * tokens.length(found["units"] or "")
    return beat * float(found["rate"])


def form(value: str) -> list[str]:
    """The order of parts that a header's P: field gives, as in A2(BC)3. Other text gives none."""
    order = re.sub(r"[.\s]", "", value)
    if not re.fullmatch(r"[A-Z(][A-Z()\d]*", order):
        return []
    while found := re.search(r"([A-Z])(\d+)|\(([A-Z]*)\)(\d*)", order):
        parts, times = found[1] or found[3], float(found[2] or found[4] or 1)
        if len(order) + max(len(parts), 1) * times > MAX_PASSAGES:
            raise ReadError(f"the P: field unfolds to over {MAX_PASSAGES:,} passages")
        order = order[: found.start()] + parts * int(times) + order[found.end() :]
    if order and not order.isalpha():
        raise ReadError(f"P:{value[:40]} is not an order of parts, such as A2(BC)3")
    return list(order)
