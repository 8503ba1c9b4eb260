"""Conversion between Python values and the text of Prolog terms.

A user's text enters a query only through `quoted`, so that it can never be read as code.
"""

import math
import re
from collections.abc import Hashable, Iterable
from numbers import Integral, Real

from melogram.exceptions import MelogramError

_UNSAFE = re.compile(r"[^A-Za-z0-9 _(),.:=+/$-]")
_QUOTED = r"'(?:[^'\\]|\\x?[0-9A-Fa-f]+\\|\\.)*'"
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]+)\\|([0-7]+)\\|u([0-9A-Fa-f]{4})|(.))")
_CONTROLS = dict(zip("abfnrtves", "\a\b\f\n\r\t\v\x1b ", strict=True))


def quoted(text: str, mark: str = '"') -> str:
    """Quote text as a Prolog string, or as an atom if `mark` is ', in ASCII and on one line."""
    return mark + _UNSAFE.sub(lambda match: f"\\x{ord(match[0]):x}\\", text) + mark


def listed(items: Iterable[str]) -> str:
    """A Prolog list of terms."""
    return "[" + ",".join(items) + "]"


def plain(symbol: object, *, nested: bool = False) -> Hashable:
    """Normalise a symbol to an int, a float, a str, or a flat tuple of two or more of these.

    A whole number becomes an int, so that a duration of 1.0 is the terminal 1.
    """
    if isinstance(symbol, str):
        return str(symbol)
    if isinstance(symbol, Integral):
        return int(symbol)
    if isinstance(symbol, Real) and math.isfinite(symbol):
        return int(float(symbol)) if float(symbol).is_integer() else float(symbol)
    if isinstance(symbol, tuple) and len(symbol) > 1 and not nested:
        return tuple(plain(part, nested=True) for part in symbol)
    raise MelogramError(f"a grammar's terminal is a number, a text or a tuple of them: {symbol!r}")


def term(symbol: Hashable) -> str:
    """Write a symbol that `plain` has normalised as a Prolog term. A str becomes an atom."""
    if isinstance(symbol, tuple):
        return "(" + ",".join(map(term, symbol)) + ")"
    if isinstance(symbol, str):
        return quoted(symbol, "'")
    return f"{symbol:.17e}" if isinstance(symbol, float) else str(symbol)


def symbol_of(text: str) -> Hashable:
    """Read a Prolog term as a symbol: the inverse of `term`. Other terms are left as text."""
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    if re.fullmatch(r"-?\d+\.\d+(e[+-]?\d+)?", text):
        return float(text)
    if re.fullmatch(_QUOTED, text):
        return _ESCAPE.sub(_unescaped, text[1:-1])
    parts = re.findall(rf" *\(?({_QUOTED}|[^,()' ]+)\)?(?:,|$)", text)
    bare = re.sub(_QUOTED, "", text)
    if len(parts) > 1 and not re.search(r"[^,(]\(|[\[{]", bare):
        return tuple(map(symbol_of, parts))
    return text


def _unescaped(escape: re.Match[str]) -> str:
    hexadecimal, octal, unicode, other = escape.groups()
    if other:
        return _CONTROLS.get(other, other)
    return chr(int(octal, 8) if octal else int(hexadecimal or unicode, 16))
