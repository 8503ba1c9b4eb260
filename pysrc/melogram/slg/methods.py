"""The searches for a small grammar, by name."""

from collections.abc import Callable

from melogram.exceptions import MelogramError, unknown
from melogram.slg.fewest_bits import fewest_bits
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.text import Text
from melogram.slg.zigzag import zigzag

Method = Callable[[Text], StraightLineGrammar]
METHODS: dict[str, Method] = {"zz": zigzag, "bits": fewest_bits}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise MelogramError(unknown("method", name, METHODS))
    return METHODS[name.lower()]
