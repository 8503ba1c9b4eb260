"""What a grammar's terminals are, and how its text and its priors are stored.

A saved model holds its grammar, so it needs no other file. It never runs outside the sandbox unless
its reader says so.
"""

import re
from dataclasses import asdict
from pathlib import Path

from melogram.exceptions import GrammarError
from melogram.models.base import Training
from melogram.models.encoding import Encoding
from melogram.models.priors import Priors
from melogram.pdcg import terms
from melogram.pdcg.program import Program
from melogram.pdcg.sources import Used
from melogram.saving import Fields


def encoding_of(program: Program) -> Encoding:
    """Find the viewpoint that a grammar declares, or the one that the user gave in its place."""
    declared = [str(terms.symbol_of(fields[0])) for fields in program.declared("viewpoint")]
    if not declared:
        raise GrammarError("say what its terminals are, as in :- viewpoint(interval).")
    return Encoding.of(program.options.get("viewpoint", re.sub("[ ']", "", declared[0])))


def text_fields(program: Program) -> Fields:
    """Give the fields that every saved model with a grammar begins with."""
    return {
        "name": Path(program.origin).name,
        "grammar": program.text,
        "used": [use._replace(origin=Path(use.origin).name)._asdict() for use in program.used],
        "options": dict(program.options),
    }


def program_from(stored: Fields, *, trusted: bool) -> Program:
    """Rebuild the grammar of `text_fields`."""
    used = tuple(Used(**use) for use in stored.get("used", ()))
    return Program(stored["grammar"], str(stored["name"]), stored["options"], trusted, used)


def fields_of(program: Program, priors: Priors, training: Training) -> Fields:
    """Give the first fields of a saved model whose grammar has switches."""
    return text_fields(program) | {"priors": asdict(priors), "training": asdict(training)}


def from_fields(stored: Fields, trusted: bool) -> tuple[Program, Priors]:
    """Rebuild the grammar and the priors of `fields_of`."""
    priors = stored["priors"]
    fixed = {name: probabilities or "uniform" for name, probabilities in priors["fixed"].items()}
    return (
        program_from(stored, trusted=trusted),
        Priors().updated(priors["alpha"], priors["decay"], fixed, priors["shared"]),
    )
