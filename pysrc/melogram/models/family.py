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
    """What a command says to every model. A model's own options count before these.

    A family passes over the ones that mean nothing to it. `melogram.fit` describes them all.
    """

    seed: int = 0
    trusted: bool = False
    alpha: Weights | None = None
    decay: Weights | None = None
    fixed: Fixed | None = None
    method: str | None = None
    restarts: int | None = None
    anneal: bool | None = None


@dataclass(frozen=True)
class Family:
    """A family of models, as `register_family` takes it.

    Attributes
    ----------
    models
        The name of each model, in lower case, with a line that describes it.
    build
        Makes a model from its name, the options that were written after that, and the settings.
    formats
        For each name and version of a format that `Trained.stored` has ever written, a function
        that rebuilds the model from the file's fields and from whether the user trusts the file.
    files
        The file that defines each model, for those that have one.
    suffix
        If it is not empty, any path that ends in it names a model of this family.
    needs_prolog
        Whether the models need SWI-Prolog, which then starts while the scores are read.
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
    """Declare a field of a family's options. `read` takes the field's name and a user's text."""
    return field(default=default, metadata={"read": read})


def choice(default: str, known: Collection[str], called: str = "") -> Any:
    """Declare an option that is one of some words. Messages use what it is `called`."""
    return option(default, lambda name, text: _among(known, called or f"value for {name}", text))


def flag(default: bool) -> Any:
    """Declare an option that is written as true or false."""
    words = ("true", "false")
    return option(default, lambda name, text: _among(words, f"value for {name}", text) == "true")


def number(default: int | None, least: int, most: int) -> Any:
    """Declare an option that is a whole number within some bounds."""

    def read(name: str, text: str) -> int:
        if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
            raise MelogramError(f"{name} must be from {least} to {most}, not {text!r}")
        return int(text)

    return option(default, read)


def several(default: tuple[str, ...], known: Collection[str] | None, called: str = "") -> Any:
    """Declare an option that is some words joined by +, or none. With no `known`, any word goes."""

    def read(_: str, text: str) -> tuple[str, ...]:
        words = (word for word in dict.fromkeys(text.split("+")) if word != "none")
        return tuple(word if known is None else _among(known, called, word) for word in words)

    return option(default, read)


def _among(known: Collection[str], called: str, text: str) -> str:
    if text not in known:
        raise MelogramError(unknown(called, text, known))
    return text


def read_options(kind: type[Options], texts: Mapping[str, str]) -> Options:
    """Check a user's options against a dataclass whose fields were declared with `option`."""
    readers = {each.name: each.metadata["read"] for each in fields(kind)}  # type: ignore[arg-type]
    names = (_among(readers, "option", name) for name in texts)
    return kind(**{name: readers[name](name, texts[name].lower()) for name in names})


def write_options(options: object) -> dict[str, str]:
    """Give the texts from which `read_options` makes the same options again."""
    return {
        name: ("+".join(value) or "none") if isinstance(value, tuple) else str(value).lower()
        for name, value in vars(options).items()
    }
