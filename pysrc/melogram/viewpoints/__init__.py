"""Viewpoints: the one place where values are derived from notes.

The compressors, the grammars, `ppm` and the wrong-note detector all take their names from the
registry here. Names that are joined by + are linked, and a symbol is then a tuple. The idea is that
of Conklin and Witten (1995), and the first viewpoints are those of Humphreys (2022, section 3.3).
"""

from melogram.viewpoints.entry import Formula, Frame, Function, Need, View, Viewpoint
from melogram.viewpoints.registry import (
    SYMBOLS,
    Given,
    Link,
    link,
    names,
    register_viewpoint,
    registered,
)

__all__ = [
    "SYMBOLS",
    "Formula",
    "Frame",
    "Function",
    "Given",
    "Link",
    "Need",
    "View",
    "Viewpoint",
    "link",
    "names",
    "register_viewpoint",
    "registered",
]
