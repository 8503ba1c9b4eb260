"""What a family of models gives the registry, and how it declares its options."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from melogram.exceptions import MelogramError, unknown
from melogram.models.base import Model, Trained
from melogram.models.priors import Fixed, Weights

Options = TypeVar("Options")


@dataclass(frozen=True)
class Settings:
    """The arguments that a command or function passes to every model that it builds.

    An option that is written after a model's name should override these, and a family ignores the
    ones that mean nothing to it. None means that the caller has no such argument. `melogram.fit`
    describes their values.

    Attributes
    ----------
    seed
        The seed of every random choice.
    trusted
        Whether grammar files may run outside the sandbox.
    alpha
        The Dirichlet weights.
    decay
        The factor by which a value's Dirichlet weight falls with its size.
    fixed
        The switches that are not learned.
    method
        How to learn: "vb", "map", "em" or "viterbi".
    restarts
        How many starts to try.
    anneal
        Whether each start begins with deterministic annealing.
    given
        What the receiver is given, and a model may therefore read: some of "rhythm" (every onset
        and duration, and the metre) and "key".
    target
        What is coded: "pitch", or "pitch+onset". A family that cannot code the target must refuse
        it; `~melogram.models.base.Model.coded` says what its models do code.

    Examples
    --------
    >>> from melogram.models.family import Settings
    >>> settings = Settings(seed=7, alpha=0.1)
    >>> settings.seed, settings.alpha, settings.method
    (7, 0.1, None)
    """

    seed: int = 0
    trusted: bool = False
    alpha: Weights | None = None
    decay: Weights | None = None
    fixed: Fixed | None = None
    method: str | None = None
    restarts: int | None = None
    anneal: bool | None = None
    given: frozenset[str] = frozenset()
    target: str = "pitch"


@dataclass(frozen=True)
class Family:
    """A family of models, as `melogram.register_family` takes it.

    Attributes
    ----------
    models
        A dict from the name of each model, in lower case, to a line that describes it.
    build
        A function that makes a `~melogram.models.base.Model`. It is given the model's name as the
        user wrote it, a dict of the texts of the options after that name, and the `Settings`.
    formats
        A dict from the name and version of each format that the family has ever saved to a function
        that reads it. The function is given the file's fields and whether the user trusts the file,
        and returns a `~melogram.models.base.Trained`.
    files
        A dict from a model's name to the file that defines it, for the models that have one.
    suffix
        If this is not empty, any path that ends in it names a model of this family.
    needs_prolog
        Whether the models need SWI-Prolog, which then starts while the scores are read.

    Examples
    --------
    This family gives a built-in model a second name.

    >>> import melogram as mg
    >>> from melogram.models.family import Family
    >>> from melogram.models.registry import resolve
    >>> def build(name, options, settings):
    ...     return resolve("ngram:order=3", settings)
    >>> mg.register_family(Family({"trigram": "a trigram model of intervals"}, build))
    >>> mg.fit([60, 62, 64], "trigram").training.notes
    3
    """

    models: Mapping[str, str]
    build: Callable[[str, Mapping[str, str], Settings], Model]
    formats: Mapping[tuple[str, int], Callable[[dict[str, Any], bool], Trained]] = field(
        default_factory=dict
    )
    files: Mapping[str, str] = field(default_factory=dict)
    suffix: str = ""
    needs_prolog: bool = False


def option(default: object, read: Callable[[str, str], object]) -> Any:
    """Declare an option with a reader of your own, as a field of a dataclass.

    Parameters
    ----------
    default
        The option's value if the user does not give it.
    read
        A function from the option's name and the user's text, in lower case, to the value. It
        should raise `melogram.MelogramError` for a text that it cannot take.

    Returns
    -------
    dataclasses.Field
        The field, which `read_options` can fill.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import option, read_options
    >>> @dataclass
    ... class Options:
    ...     discount: float = option(0.5, lambda name, text: float(text))
    >>> read_options(Options, {"discount": "0.75"})
    Options(discount=0.75)
    """
    return field(default=default, metadata={"read": read})


def choice(default: str, known: Collection[str], called: str = "") -> Any:
    """Declare an option that is one of some words, as a field of a dataclass.

    Parameters
    ----------
    default
        The option's value if the user does not give it.
    known
        The words that are allowed, in lower case.
    called
        What an error message calls such a word; by default, "value for" and the option's name.

    Returns
    -------
    dataclasses.Field
        The field, which `read_options` can fill.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import choice, read_options
    >>> @dataclass
    ... class Options:
    ...     escape: str = choice("c", ["a", "b", "c"])
    >>> read_options(Options, {"escape": "A"})
    Options(escape='a')
    """
    return option(default, lambda name, text: _among(known, called or f"value for {name}", text))


def flag(default: bool) -> Any:
    """Declare an option that is written as true or false, as a field of a dataclass.

    Parameters
    ----------
    default
        The option's value if the user does not give it.

    Returns
    -------
    dataclasses.Field
        The field, which `read_options` can fill.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import flag, read_options
    >>> @dataclass
    ... class Options:
    ...     smooth: bool = flag(True)
    >>> read_options(Options, {"smooth": "false"})
    Options(smooth=False)
    """
    words = ("true", "false")
    return option(default, lambda name, text: _among(words, f"value for {name}", text) == "true")


def number(default: int | None, least: int, most: int) -> Any:
    """Declare an option that is a whole number within bounds, as a field of a dataclass.

    Parameters
    ----------
    default
        The option's value if the user does not give it.
    least
        The smallest value that is allowed. A user cannot write a negative number.
    most
        The largest value that is allowed.

    Returns
    -------
    dataclasses.Field
        The field, which `read_options` can fill.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import number, read_options
    >>> @dataclass
    ... class Options:
    ...     order: int = number(2, 1, 8)
    >>> read_options(Options, {"order": "5"})
    Options(order=5)
    """

    def read(name: str, text: str) -> int:
        if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
            raise MelogramError(f"{name} must be from {least} to {most}, not {text!r}")
        return int(text)

    return option(default, read)


def several(default: tuple[str, ...], known: Collection[str] | None, called: str = "") -> Any:
    """Declare an option that is some words joined by +, as a field of a dataclass.

    Its value is a tuple of the distinct words, in order. The text "none" gives an empty tuple.

    Parameters
    ----------
    default
        The option's value if the user does not give it.
    known
        The words that are allowed, in lower case, or None to allow any.
    called
        What an error message calls such a word.

    Returns
    -------
    dataclasses.Field
        The field, which `read_options` can fill.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import read_options, several
    >>> @dataclass
    ... class Options:
    ...     features: tuple = several(("step",), ["step", "leap", "turn"], "feature")
    >>> read_options(Options, {"features": "leap+turn"})
    Options(features=('leap', 'turn'))
    """

    def read(_: str, text: str) -> tuple[str, ...]:
        words = (word for word in dict.fromkeys(text.split("+")) if word != "none")
        return tuple(word if known is None else _among(known, called, word) for word in words)

    return option(default, read)


def _among(known: Collection[str], called: str, text: str) -> str:
    if text not in known:
        raise MelogramError(unknown(called, text, known))
    return text


def read_options(kind: type[Options], texts: Mapping[str, str]) -> Options:
    """Check and read the options that a user wrote after a model's name.

    An unknown option, or a value that is not allowed, raises `melogram.MelogramError`.

    Parameters
    ----------
    kind
        A dataclass whose fields are all declared with `choice`, `flag`, `number`, `several` or
        `option`.
    texts
        A dict from the names of options to their texts, as a family's ``build`` is given it.

    Returns
    -------
    object
        An instance of the dataclass. An option that was not given has its default.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import flag, number, read_options
    >>> @dataclass
    ... class Options:
    ...     order: int = number(2, 1, 8)
    ...     smooth: bool = flag(True)
    >>> read_options(Options, {"order": "3"})
    Options(order=3, smooth=True)
    """
    readers = {each.name: each.metadata["read"] for each in fields(kind)}  # type: ignore[arg-type]
    names = (_among(readers, "option", name) for name in texts)
    return kind(**{name: readers[name](name, texts[name].lower()) for name in names})


def write_options(options: object) -> dict[str, str]:
    """Turn a model's options into the texts that `read_options` reads, so that they can be saved.

    Parameters
    ----------
    options
        An instance of a dataclass of options.

    Returns
    -------
    dict
        The text of each option, by name.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from melogram.models.family import flag, number, write_options
    >>> @dataclass
    ... class Options:
    ...     order: int = number(2, 1, 8)
    ...     smooth: bool = flag(True)
    >>> write_options(Options(order=3))
    {'order': '3', 'smooth': 'true'}
    """
    return {
        name: ("+".join(value) or "none") if isinstance(value, tuple) else str(value).lower()
        for name, value in vars(options).items()
    }
