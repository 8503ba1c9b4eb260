"""Every public name is in the reference, with its parameters, its result and an example."""

import dataclasses
import doctest
import inspect
import pkgutil
import re
from functools import cached_property
from pathlib import Path

import pytest

import melogram

PAGE = (Path(__file__).parent.parent / "docs/reference.md").read_text("utf-8")
LISTED = " ".join(re.findall(r"^```api\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)).split()
EXPORTED = [f"melogram.{name}" for name in melogram.__all__]
PUBLIC = {path: pkgutil.resolve_name(path) for path in EXPORTED + LISTED}
CLASSES = {path: it for path, it in PUBLIC.items() if inspect.isclass(it)}


def members(cls):
    """The public attributes that a class has from melogram's own code, inherited ones too."""
    own = [base for base in reversed(cls.__mro__) if base.__module__.startswith("melogram.")]
    return {name: it for base in own for name, it in vars(base).items() if name[0] != "_"}


FUNCTIONS = {path: it for path, it in PUBLIC.items() if path not in CLASSES}
PROPERTIES = {}
for path, cls in CLASSES.items():
    fields = getattr(cls, "__dataclass_fields__", ())
    for name, member in members(cls).items():
        if isinstance(member, property | cached_property):
            PROPERTIES[f"{path}.{name}"] = member
        elif inspect.isroutine(getattr(cls, name)) and name not in fields:
            FUNCTIONS[f"{path}.{name}"] = getattr(cls, name)


def sections(thing):
    """The text under each heading of a NumPy-style docstring."""
    _, *parts = re.split(r"^(\w[\w ]*)\n---+\n", inspect.cleandoc(thing.__doc__ or ""), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(thing, heading):
    """The names in a section, each perhaps with a type, that have a description under them."""
    return re.findall(r"^(\S.*?)(?: : .*)?\n +\S", sections(thing).get(heading, ""), re.MULTILINE)


def test_the_page_lists_every_public_name_once():
    assert sorted(it for it in LISTED if it.count(".") == 1) == sorted(EXPORTED)
    assert len(set(LISTED)) == len(LISTED)


def test_inherited_members_are_checked_too():
    assert {"melogram.Compression.expand", "melogram.Study.index"} <= FUNCTIONS.keys()
    assert {"melogram.Compression.rules", "melogram.Study.rival"} <= PROPERTIES.keys()


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_describes_its_parameters_and_its_result(path):
    function = FUNCTIONS[path]
    signature = inspect.signature(function)
    assert function.__doc__
    assert described(function, "Parameters") == [it for it in signature.parameters if it != "self"]
    assert bool(described(function, "Returns")) == (signature.return_annotation is not None)


@pytest.mark.parametrize("path", CLASSES)
def test_a_class_describes_its_fields_and_properties(path):
    cls = CLASSES[path]
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    else:
        names = inspect.signature(cls).parameters if "__init__" in vars(cls) else ()
    wanted = {name for name in getattr(cls, "_fields", names) if name[0] != "_"}
    assert wanted <= {*described(cls, "Attributes"), *described(cls, "Parameters")}
    own = {name: it for name, it in PROPERTIES.items() if name.rpartition(".")[0] == path}
    assert [name for name, it in own.items() if not it.__doc__] == []


@pytest.mark.parametrize("path", PUBLIC)
def test_a_function_or_class_has_an_example(path):
    """pytest runs the examples themselves, as doctests of their modules."""
    assert doctest.DocTestParser().get_examples(sections(PUBLIC[path]).get("Examples", ""))
