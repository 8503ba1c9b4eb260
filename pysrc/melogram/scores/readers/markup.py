"""XML, parsed without fetching anything that it refers to."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import BinaryIO
from xml.etree import ElementTree

from melogram.scores.pitch import LETTERS
from melogram.scores.score import ReadError

_ROOT_WITHIN, _CHUNK = 1 << 15, 1 << 9
_DECIMAL = re.compile(r"\s*[+-]?(\d{1,12}(\.\d{0,30})?|\.\d{1,30})\s*")


def parse(data: bytes) -> ElementTree.Element:
    """The root element. The parser takes the encoding from the file's own declaration."""
    try:
        return ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise ReadError(f"it is not well-formed XML: {error}") from None
    except (LookupError, ValueError):
        raise ReadError("its first line names an encoding that is not read: use UTF-8") from None


def root_name(file: BinaryIO) -> str:
    """The name of the root element, from the start of a file alone, or '' if it has none there."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    start = file.read(_ROOT_WITHIN).lstrip()
    with suppress(ElementTree.ParseError, LookupError, ValueError):
        for at in range(0, len(start), _CHUNK):
            parser.feed(start[at : at + _CHUNK])
            for *_, element in parser.read_events():
                return str(getattr(element, "tag", ""))
    return ""


@contextmanager
def place(name: str) -> Iterator[None]:
    """Put the name of a place in the score before the message of any ReadError."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{name}: {error}") from None


@functools.lru_cache(maxsize=1 << 12)
def number(text: str | None, name: str) -> Fraction:
    """The decimal number in an attribute or an element, which has this name in messages."""
    if not _DECIMAL.fullmatch(text or ""):
        raise ReadError(f"{name} is {text or ''!r}, which is not a number")
    return Fraction(text or "")


@functools.lru_cache(maxsize=1 << 12)
def integer(text: str | None, name: str, low: int, high: int) -> int:
    """The whole number in an attribute or an element, which must lie from `low` to `high`."""
    value = number(text, name)
    if value.denominator != 1 or not low <= value <= high:
        raise ReadError(f"{name} is {text!r}, which is not a whole number from {low} to {high}")
    return int(value)


def letter(text: str | None, name: str = "the pitch name") -> str:
    """The letter from A to G in an attribute or an element, as a capital."""
    if (capital := (text or "").strip().upper()) not in list(LETTERS):
        raise ReadError(f"{name} is {text or ''!r}, which is not a letter from A to G")
    return capital


def words(element: ElementTree.Element | None) -> str:
    """All the text within an element, on one line."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
