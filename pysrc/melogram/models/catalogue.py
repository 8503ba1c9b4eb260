"""From a model as a user writes it, such as `phmm:states=18` or `mine.pl`, to the model."""

import os
import re
from pathlib import Path

from melogram import locations
from melogram.exceptions import GrammarError, MelogramError, unknown
from melogram.models.base import Model
from melogram.pdcg.program import Program

DEFAULT_MODELS = ("p1gram", "p2gram", "phmm", "i1gram", "i2gram", "gilbert2", "slg")
MAX_GRAMMAR_BYTES = 16 << 20
_SLG = "one straight-line grammar of all the intervals, found by compression"


def _grammars() -> dict[str, Path]:
    return {path.stem: path for path in sorted(locations.MODELS.glob("*.pl"))}


def descriptions() -> dict[str, tuple[str, str]]:
    """Each built-in model's summary and file. A file's first line is `% name: summary.`"""
    described = {
        name: (
            path.read_text("utf-8").partition("\n")[0].partition(": ")[2].rstrip("."),
            str(path.resolve()),
        )
        for name, path in _grammars().items()
    }
    return described | {"slg": (_SLG, "")}


def resolve(given: str | os.PathLike[str], *, alpha: float, seed: int, trusted: bool) -> Model:
    """Find and check a model. A grammar is loaded, so that its mistakes show before any work."""
    name, options = _split(os.fspath(given))
    if name.lower() == "slg":
        from melogram.models.straight_line import StraightLineModel

        _check_options(name, options, [])
        return StraightLineModel()
    if name.lower().endswith(".pl"):
        path = Path(name).expanduser()
    elif name.lower() in _grammars():
        path = _grammars()[name.lower()]
    else:
        raise MelogramError(unknown("model", name, descriptions()) + " (or give a .pl file)")
    program = Program(_grammar_text(path), name, options, trusted)
    declared = [fields[0] for fields in program.declared("option")]
    _check_options(name, options, [*declared, "alpha", "restarts"])
    viewpoint = "".join(fields[0] for fields in program.declared("viewpoint"))
    if viewpoint not in ("pitch", "interval"):
        raise GrammarError(
            f"{name}: say what its terminals are, "
            "with :- viewpoint(pitch). or :- viewpoint(interval)."
        )
    restarts = options.get("restarts") or (program.declared("restarts") or [["1"]])[0][0]
    if not re.fullmatch(r"[1-9]\d{0,3}", restarts):
        raise MelogramError(
            f"{name}: restarts must be a whole number from 1 to 9999, not {restarts!r}"
        )
    if seed < 0:
        raise MelogramError(f"seed must be 0 or more, not {seed!r}")
    from melogram.models.probabilistic import ProbabilisticModel

    return ProbabilisticModel(
        program, viewpoint, _weight(options.get("alpha", alpha)), int(restarts), seed
    )


def _split(given: str) -> tuple[str, dict[str, str]]:
    found = re.fullmatch(r"(.*\.pl|[^:]*)(?::(.*))?", given.strip(), re.IGNORECASE | re.DOTALL)
    assert found is not None
    options = {}
    for item in filter(None, re.split("[,:]", found[2] or "")):
        key, _, value = (part.strip() for part in item.partition("="))
        if not value or key in options:
            raise MelogramError(f"{given}: write each option once, as name=value, not {item!r}")
        options[key] = value
    return found[1], options


def _check_options(name: str, options: dict[str, str], known: list[str]) -> None:
    for option in options:
        if option not in known:
            raise MelogramError(f"{name}: {unknown('option', option, known)}")


def _weight(value: str | float) -> float:
    try:
        if 1e-6 <= float(value) <= 1e6:
            return float(value)
    except ValueError:
        pass
    raise MelogramError(f"alpha must be a number from 1e-6 to 1e6, not {value!r}")


def _grammar_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_GRAMMAR_BYTES + 1)
    except OSError as error:
        raise GrammarError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_GRAMMAR_BYTES:
        raise GrammarError(f"{path}: it is larger than the limit of {MAX_GRAMMAR_BYTES >> 20} MB")
    return text
