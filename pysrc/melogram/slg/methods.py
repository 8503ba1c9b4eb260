"""The ways to compress a text, by name. Each is imported, and compiled, only if it is used."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from melogram.exceptions import MelogramError, unknown
from melogram.slg import code
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.matching import Allowed
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text

DEFAULT = "anneal"
MAX_EFFORT = 10_000


class Found(NamedTuple):
    """The result of compressing a text: its size, its code length in bits, and its grammar.

    `grammar` is None for a general-purpose compressor. Only the method `exact` gives a
    `lower_bound` on the size.
    """

    size: int
    bits: float
    grammar: StraightLineGrammar | None = None
    lower_bound: int | None = None


@dataclass(frozen=True)
class Search:
    """A compression method with its settings. Calling it on a text compresses that text."""

    method: str = DEFAULT
    allowed: Allowed = field(default_factory=Allowed)
    effort: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise MelogramError(unknown("method", self.method, METHODS))
        if self.allowed and self.method not in ("anneal", "zz", "zz-nested"):
            raise MelogramError(
                f"transforms need the method anneal, zz or zz-nested, not {self.method}"
            )
        if not (0 < self.effort <= MAX_EFFORT and self.seed >= 0):
            raise MelogramError(
                f"effort must be above 0 and at most {MAX_EFFORT:,}, and seed 0 or more"
            )

    @property
    def finds_rules(self) -> bool:
        """Whether the method gives a grammar, and not only a size."""
        return self.method not in ("lzw", "bwt", "gzip", "xz")

    def __call__(self, text: Text) -> Found:
        return METHODS[self.method](text, self)


def _module(name: str) -> Any:
    return importlib.import_module(f"melogram.slg.{name}")


def _found(grammar: StraightLineGrammar, lower_bound: int | None = None) -> Found:
    return Found(grammar.size, code.bits(grammar), grammar, lower_bound)


def _irr(text: Text, search: Search) -> Found:
    return _found(_module("irr").irr(text, find_repeats(text), search.method.removeprefix("irr-")))


def _zigzag(text: Text, search: Search) -> Found:
    if search.allowed:
        nested = _module("nested")
        find = nested.warm_zigzag if search.method == "zz" else nested.nested_zigzag
        return _found(find(text, search.allowed))
    return _found(_module("zigzag").zigzag(text))


METHODS: dict[str, Callable[[Text, Search], Found]] = {
    "anneal": lambda text, how: _found(
        _module("annealing").anneal(text, how.allowed, how.effort, how.seed)
    ),
    "bits": lambda text, _: _found(_module("fewest_bits").fewest_bits(text)),
    "exact": lambda text, how: _found(*_module("exact").exact(text, how.effort, how.seed)),
    "zz": _zigzag,
    "zz-nested": _zigzag,
    "irr-mc": _irr,
    "irr-ml": _irr,
    "irr-mf": _irr,
    "irc-oo": lambda text, _: _found(_module("zigzag").best_first(text)),
    "bitmask": lambda text, _: _found(_module("bitmask").bitmask(text)),
    "sequitur": lambda text, _: _found(_module("sequitur").sequitur(text)),
    "lzw": lambda text, _: Found(*_module("baselines").lzw(text)),
    "bwt": lambda text, _: Found(*_module("baselines").bwt(text)),
    "gzip": lambda text, _: Found(*_module("baselines").gzip_size(text)),
    "xz": lambda text, _: Found(*_module("baselines").xz_size(text)),
}
