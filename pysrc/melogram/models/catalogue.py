"""From a model as a user writes it, such as `phmm:states=18` or `mine.pl`, to the model."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from melogram.exceptions import GrammarError, MelogramError, unknown
from melogram.models.base import Model
from melogram.models.priors import EVERY, Priors, bare_name
from melogram.models.sentences import Encoding
from melogram.pdcg import sources, terms
from melogram.pdcg.program import Program

if TYPE_CHECKING:
    from melogram.models.probabilistic import ProbabilisticModel

ModelName = str | os.PathLike[str]
DEFAULT_MODELS = ("p1gram", "p2gram", "phmm", "i1gram", "i2gram", "gilbert2", "slg")
_BY_SWITCH = ("alpha", "decay", "fixed")
_SHARED = (*_BY_SWITCH, "method", "restarts", "anneal", "route", "viewpoint", "backoff")
_COMPRESSORS = {
    "slg": "one straight-line grammar of all the intervals, searched for the fewest bits",
    "sequitur": "Sequitur's grammar of all the intervals",
    "lzw": "Lempel-Ziv-Welch on the intervals",
    "bwt": "the Burrows-Wheeler transform of the intervals, with run lengths",
    "gzip": "gzip on the intervals",
    "xz": "xz on the intervals",
}
_BUILT_IN = {
    "hybrid": "an elaboration grammar whose spans may be motifs, of the piece or of the corpus",
    "ppm": "variable-order Markov models of several viewpoints, mixed",
    **_COMPRESSORS,
}


def descriptions() -> dict[str, tuple[str, str]]:
    """Each built-in model's summary and file. A file's first line is `% name: summary.`"""
    described = {
        name: (
            path.read_text("utf-8").partition("\n")[0].partition(": ")[2].rstrip("."),
            str(path.resolve()),
        )
        for name, path in sources.shipped().items()
    }
    return described | {name: (summary, "") for name, summary in _BUILT_IN.items()}


def needs_prolog(given: str) -> bool:
    return _split(given)[0].lower() not in ("ppm", *_COMPRESSORS)


def resolve(given: ModelName, *, trusted: bool = False, **settings: Any) -> Model:
    """Find and check a model. A grammar is loaded, so that its mistakes show before any work.

    `settings` are `seed` and the options that every grammar has. Those written after the model's
    name count first, and those that are None do not count.
    """
    name, options = _split(os.fspath(given))
    if name.lower() == "ppm":
        from melogram.models.ppm import OPTIONS, PpmModel

        _check_options(name, options, list(OPTIONS))
        return PpmModel(options)
    if name.lower() == "hybrid":
        from melogram.models.hybrid import model as hybrid

        _check_options(name, options, [*hybrid.OPTIONS, *_BY_SWITCH])
        own = {key: options.pop(key, default) for key, default in hybrid.OPTIONS.items()}
        grammar = _grammar(own.pop("grammar"), options, trusted, settings)
        try:
            return hybrid.HybridModel(grammar.program, grammar.priors, own)
        except MelogramError as error:
            raise type(error)(f"{name}: {error}") from None
    if name.lower() in _COMPRESSORS:
        from melogram.models.straight_line import StraightLineModel
        from melogram.slg.methods import Search

        _check_options(name, options, ["method"] * (name.lower() == "slg"))
        method = options.get("method", "bits") if name.lower() == "slg" else name
        return StraightLineModel(Search(method.lower(), seed=settings.get("seed", 0)))
    return _grammar(name, options, trusted, settings)


def _grammar(
    name: str, options: dict[str, str], trusted: bool, settings: dict[str, Any]
) -> "ProbabilisticModel":
    if name.lower().endswith(".pl"):
        path = Path(name).expanduser()
    elif name.lower() in sources.shipped():
        path = sources.shipped()[name.lower()]
    else:
        raise MelogramError(
            unknown("model", name, [it for it in descriptions() if it != name.lower()])
            + " (or give a .pl file)"
        )
    if "viewpoint" in options:
        options["viewpoint"] = "+".join(Encoding.of(options["viewpoint"]).names)
    program = Program.read(path, name, options, trusted)
    _check_options(name, options, [*(fields[0] for fields in program.declared("option")), *_SHARED])
    try:
        return of_program(program, {key: it for key, it in settings.items() if it is not None})
    except MelogramError as error:
        raise type(error)(f"{name}: {error}") from None


def encoding_of(program: Program) -> Encoding:
    """What a grammar's terminals are."""
    declared = [str(terms.symbol_of(fields[0])) for fields in program.declared("viewpoint")]
    if not declared:
        raise GrammarError("say what its terminals are, as in :- viewpoint(interval).")
    return Encoding.of(program.options.get("viewpoint", re.sub("[ ']", "", declared[0])))


def of_program(program: Program, settings: dict[str, Any]) -> "ProbabilisticModel":
    """A loaded grammar as a model. Its own options count before the `settings`."""
    from melogram.inference.estimates import Method
    from melogram.models.probabilistic import ProbabilisticModel

    priors = Priors().updated(**{key: settings.get(key) for key in _BY_SWITCH})
    for option, value in program.options.items():
        key, _, switch = option.partition(".")
        if key in _BY_SWITCH:
            priors = priors.updated(**{key: {switch or EVERY: value}})
    switches = [fields[0] for fields in program.declared("switch_name")]
    backoff = {fields[0] for fields in program.declared("backoff")}
    if "backoff" in program.options:
        backoff = set(program.options["backoff"].split("/")) - {"none"}
    for name in sorted({*map(bare_name, priors.names), *backoff} - set(switches)):
        raise MelogramError(unknown("switch", name, dict.fromkeys(switches)))
    defaults = {"restarts": (program.declared("restarts") or [["1"]])[0][0], "seed": 0}
    chosen = {"method": "vb", "anneal": False, "route": "auto", **defaults, **settings}
    chosen = {key: str(value).lower() for key, value in (chosen | dict(program.options)).items()}
    allowed = {"method": get_args(Method), "anneal": ("true", "false"), "route": ("auto", "tabled")}
    for key, choices in allowed.items():
        if chosen[key] not in choices:
            raise MelogramError(unknown(f"value for {key}", chosen[key], choices))
    for key, pattern, words in (
        ("restarts", r"[1-9]\d{0,3}", "1 to 9999"),
        ("seed", r"\d+", "0 up"),
    ):
        if not re.fullmatch(pattern, chosen[key]):
            raise MelogramError(f"{key} must be a whole number from {words}, not {chosen[key]!r}")
    if len(priors.grid()) > 1 and chosen["method"] != "vb":
        raise MelogramError("only the free energy of method=vb can choose among priors")
    return ProbabilisticModel(
        program,
        encoding_of(program),
        priors,
        method=chosen["method"],
        restarts=int(chosen["restarts"]),
        anneal=chosen["anneal"] == "true",
        seed=int(chosen["seed"]),
        tabled=chosen["route"] == "tabled",
        backoff=frozenset(backoff),
    )


def _split(given: str) -> tuple[str, dict[str, str]]:
    found = re.fullmatch(
        r"((?!hybrid:).*\.pl|[^:]*)(?::(.*))?", given.strip(), re.IGNORECASE | re.DOTALL
    )
    assert found is not None
    options = {}
    # A comma within brackets is part of a switch's name.
    for item in filter(None, re.split(r"[,:](?![^(]*\))", found[2] or "")):
        key, _, value = (part.strip() for part in item.partition("="))
        if not value or key in options:
            raise MelogramError(f"{given}: write each option once, as name=value, not {item!r}")
        options[key] = value
    return found[1], options


def _check_options(name: str, options: dict[str, str], known: list[str]) -> None:
    for option in options:
        key = option.partition(".")[0]
        if (key if key in _BY_SWITCH else option) not in known:
            raise MelogramError(f"{name}: {unknown('option', option, known)}")
