"""Probabilistic and straight-line grammars of melodies, compared in bits per note.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that a program
pays only for what it calls.
"""

import importlib

import lazy_loader

_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("melogram")
    return _public(name)
