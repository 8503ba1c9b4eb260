"""The terms of a code: what its receiver is given, and what it must rebuild."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, get_args

from melogram import runtime
from melogram.exceptions import MelogramError, MelogramWarning, unknown
from melogram.models.base import Model
from melogram.models.family import Settings
from melogram.scores.piece import TONIC, Piece

Given = str | Iterable[str] | None
Target = Literal["pitch", "pitch+onset"]
GIVABLE = ("rhythm", "key")
WITH_ONSETS = "pitch+onset"


def on_terms(settings: Settings, given: Given, target: str) -> Settings:
    """Check what a user gives and wants coded, and put both in the settings."""
    texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    words = {it.strip().lower() for text in texts if text for it in str(text).split("+")} - {"none"}
    for word in sorted(words.difference(GIVABLE)):
        raise MelogramError(unknown("value for given", word, GIVABLE))
    if target not in get_args(Target):
        raise MelogramError(unknown("target", target, get_args(Target)))
    check_apart(frozenset(words), target)
    return replace(settings, given=frozenset(words), target=target)


def check_apart(given: frozenset[str], target: str) -> None:
    """Refuse to code what the receiver already has."""
    if "rhythm" in given and target == WITH_ONSETS:
        raise MelogramError(
            f"rhythm cannot be both given and coded: drop --given rhythm or --target {WITH_ONSETS}"
        )


def given_text(given: frozenset[str]) -> str:
    """Write what is given as a table shows it, and as `on_terms` reads it."""
    return "+".join(it for it in GIVABLE if it in given) or "none"


def check_target(name: str, model: Model, settings: Settings) -> None:
    """Refuse a model that does not code the onsets that were asked for."""
    if settings.target == WITH_ONSETS and not model.coded.startswith("onset and pitch"):
        raise MelogramError(
            f"{name} codes {model.coded}, and cannot code {WITH_ONSETS}: use hybrid or ppm, "
            "or in compare slg"
        )


def check_ranked(name: str, model: Model, settings: Settings) -> None:
    """Refuse a model whose bits are not those of a code on a table's terms."""
    check_target(name, model, settings)
    if extra := model.given - settings.given:
        flags = " ".join(f"--given {it}" for it in sorted(extra))
        raise MelogramError(
            f"{name} reads the {' and the '.join(sorted(extra))}, which the receiver is not given, "
            f"so its bits cannot be ranked: add {flags}"
        )


def has_rhythm(piece: Piece) -> bool:
    """Tell whether a piece has a metre or notes of several lengths, unlike a list of pitches."""
    notes = piece.notes
    return bool(notes["metre"].any() or len(set(notes["duration"].round(4).tolist())) > 1)


def check_source(pieces: Sequence[Piece], given: frozenset[str], target: str) -> None:
    """Refuse rhythm as context or target where no piece has any, and say what else is made up."""
    if "rhythm" in given or target == WITH_ONSETS:
        bare = [it.name for it in pieces if not has_rhythm(it)]
        which = "".join(bare[:1]) + f" and {len(bare) - 1:,} more" * (len(bare) > 1)
        fault = f"there is no rhythm in {which} (no metre, and notes of one length)"
        if bare and len(bare) == len(pieces):
            role = "coded" if target == WITH_ONSETS else "given"
            raise MelogramError(f"{fault}, so it cannot be {role}: use a model of pitch alone")
        if bare:
            warnings.warn(
                f"{fault}: figures for their rhythm mean little", MelogramWarning, stacklevel=3
            )
    if "key" in given and (count := sum((it.notes["estimated"] & TONIC).any() for it in pieces)):
        runtime.notice(
            f"{count:,} of the {len(pieces):,} pieces state no key, so at each note theirs is "
            "estimated from the notes so far."
        )
