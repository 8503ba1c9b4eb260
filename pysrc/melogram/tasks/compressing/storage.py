"""Straight-line grammars as JSON."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from melogram import saving
from melogram.arrays import offsets
from melogram.exceptions import MelogramError
from melogram.slg.grammar import StraightLineGrammar
from melogram.slg.methods import Found
from melogram.slg.transforms import ARGUMENTS, Transform
from melogram.tasks.compressing.rules import Rules, Strand

FORMAT, VERSION = "melogram grammar", 1
Loaded = TypeVar("Loaded", bound=Rules)
_FACTS = ("piece", "viewpoint", "method", "length", "seconds")


def dumps(compression: Rules) -> str:
    """Return a grammar as JSON text.

    Each rule's body is a list of [symbol, transform], where -1 means no transform. A user's own
    function cannot be stored, so it is saved as a table of its results on the words it is applied
    to.
    """
    grammar = compression.grammar
    items = np.column_stack([grammar.symbols, grammar.applied])
    words, offset = grammar.words(), grammar.strings - len(grammar.alphabet)
    transforms = []
    for number, transform in enumerate(grammar.transforms):
        changed = [words[it + offset] for it in np.unique(items[items[:, 1] == number, 0]).tolist()]
        table = [[word, transform(word)] for word in changed if transform.name]
        fields = {"parts": transform.parts, "modulus": transform.modulus, "name": transform.name}
        transforms.append(fields | {"table": table})
    try:
        return saving.stored(
            FORMAT,
            VERSION,
            **{
                name: getattr(compression, name)
                for name in (*_FACTS, "size", "bits", "lower_bound", "meanings")
            },
            alphabet=grammar.alphabet.tolist(),
            bodies=[body.tolist() for body in np.split(items, grammar.first[1:-1])],
            transforms=transforms,
            strands=[strand._asdict() for strand in compression.strands],
        )
    except TypeError as error:
        raise MelogramError(f"the viewpoint's symbols cannot be saved: {error}") from None


def load(path: Path, kind: type[Loaded]) -> Loaded:
    """Read a grammar that `dumps` wrote, as an instance of the class `kind`."""
    return saving.restore(path, {(FORMAT, VERSION): partial(_compression, kind)})


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _transform(stored: dict[str, Any]) -> Transform:
    transform = Transform(_hashable(stored["parts"]), int(stored["modulus"]), str(stored["name"]))
    if any(len(values) != ARGUMENTS[kind] for kind, *values in transform.parts):
        raise ValueError("a transform has the wrong number of arguments")
    table = dict(_hashable(stored["table"]))
    return (
        replace(transform, function=lambda word: table[tuple(word)])
        if transform.name
        else transform
    )


def _compression(kind: type[Loaded], stored: dict[str, Any]) -> Loaded:
    """Rebuild a grammar from the fields of its file, and check that they are consistent."""
    strands, bodies = tuple(Strand(**it) for it in stored["strands"]), stored["bodies"]
    symbols, changes = np.array([it for body in bodies for it in body], np.int64).reshape(-1, 2).T
    grammar = StraightLineGrammar(
        np.array(stored["alphabet"], np.int64),
        len(strands),
        offsets([len(body) for body in bodies]),
        symbols,
        tuple(map(_transform, stored["transforms"])),
        changes,
    )
    found = Found(grammar.size, float(stored["bits"]), grammar, stored["lower_bound"])
    compression = kind(
        *(stored[name] for name in _FACTS), found, strands, _hashable(stored["meanings"])
    )  # type: ignore[call-arg]
    voices = compression.expand()
    fitting = all(
        len(it.first) == len(it.last) == len(it.bar) == len(it.beat)
        and len(it.first) in (0, len(voice))
        for it, voice in zip(strands, voices, strict=True)
    )
    if symbols.min(initial=0) < 0 or changes.min(initial=0) < -1 or not fitting:
        raise ValueError("its rules do not fit its notes")
    return compression
