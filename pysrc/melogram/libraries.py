"""Libraries that are imported only when they are needed, and those that are extras."""

import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from melogram.exceptions import MelogramError

__all__ = ["need_extra", "pd"]


class _Pandas:
    """Stands for pandas, which takes half a second to import, until a table is made."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module("pandas"), name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()


def need_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse some work if the library that it needs is not installed."""
    if find_spec(module) is None:
        raise MelogramError(f"{purpose} needs {module}: install melogram with its extra [{extra}]")
