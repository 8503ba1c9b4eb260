"""Building a model from a grammar's name and the user's options."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

from melogram.exceptions import MelogramError, unknown
from melogram.models.encoding import Encoding
from melogram.models.family import Settings, read_options
from melogram.models.grammar.model import Learning, ProbabilisticModel
from melogram.models.grammar.programs import encoding_of
from melogram.models.priors import EVERY, Priors, bare_name
from melogram.pdcg import sources
from melogram.pdcg.program import Program

# These may be followed by a dot and the name of a switch.
BY_SWITCH = ("alpha", "decay", "fixed")
_LEARNING = [each.name for each in fields(Learning)]


def path_of(name: str) -> Path:
    """Find the file of a grammar that comes with melogram, or take the path of a .pl file."""
    shipped = sources.shipped()
    if name.lower() not in shipped and not name.lower().endswith(".pl"):
        raise MelogramError(unknown("model", name, shipped) + " (or give a .pl file)")
    return shipped.get(name.lower()) or Path(name).expanduser()


def program_named(name: str, options: Mapping[str, str], settings: Settings) -> Program:
    """Load a grammar that comes with melogram, or a .pl file."""
    if "viewpoint" in options:
        options = {**options, "viewpoint": Encoding.of(options["viewpoint"]).link.name}
    return Program.read(path_of(name), name, options, settings.trusted)


def checked(program: Program, settings: Settings) -> ProbabilisticModel:
    """Refuse any option that a loaded grammar does not have, and make a model of it."""
    grammar_options = [declared[0] for declared in program.declared("option")]
    known = [*grammar_options, *BY_SWITCH, *_LEARNING, "viewpoint", "backoff"]
    for option in program.options:
        if option not in known and option.partition(".")[0] not in BY_SWITCH:
            raise MelogramError(unknown("option", option, known))
    return of_program(program, settings)


def of_program(program: Program, settings: Settings) -> ProbabilisticModel:
    """Make a model of a loaded grammar. The grammar's options override the general `settings`."""
    priors = Priors().updated(settings.alpha, settings.decay, settings.fixed)
    for option, value in program.options.items():
        key, _, switch = option.partition(".")
        if key in BY_SWITCH:
            priors = priors.updated(**{key: {switch or EVERY: value}})
    switches = [declared[0] for declared in program.declared("switch_name")]
    backoff = {declared[0] for declared in program.declared("backoff")}
    if "backoff" in program.options:
        backoff = set(program.options["backoff"].split("/")) - {"none"}
    for name in sorted({*map(bare_name, priors.names), *backoff} - set(switches)):
        raise MelogramError(unknown("switch", name, dict.fromkeys(switches)))
    texts = {"restarts": (program.declared("restarts") or [["1"]])[0][0]}
    for source in (vars(settings), program.options):
        texts |= {key: str(source[key]) for key in _LEARNING if source.get(key) is not None}
    learning = read_options(Learning, texts)
    if settings.seed < 0:
        raise MelogramError(f"seed must be a whole number from 0 up, not {settings.seed!r}")
    if len(priors.grid()) > 1 and learning.method != "vb":
        raise MelogramError("only the free energy of method=vb can choose among priors")
    encoding = encoding_of(program)
    return ProbabilisticModel(
        program, encoding, priors, learning, settings.seed, frozenset(backoff)
    )
