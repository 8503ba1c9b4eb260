"""Checking an installation."""

import platform
import tempfile
from collections.abc import Callable
from importlib import metadata

from melogram import locations, runtime
from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.pdcg import engine
from melogram.scores import manifests

_PACKAGES = ("melogram", "numpy", "numba", "scipy", "pandas", "music21", "pyswip")


def doctor() -> "pd.DataFrame":
    """Check that melogram has what it needs.

    Returns
    -------
    pandas.DataFrame
        A row for each ``check``, which says whether it is ``ok``. ``detail`` has what was found,
        such as a version or a folder, or else what is wrong.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.doctor()["check"].tolist()
    ['Python', 'packages', 'SWI-Prolog', 'scores', 'cache', 'cores']
    """
    checks: dict[str, Callable[[], str]] = {
        "Python": platform.python_version,
        "packages": lambda: ", ".join(f"{name} {metadata.version(name)}" for name in _PACKAGES),
        "SWI-Prolog": engine.version,
        "scores": _scores,
        "cache": _cache,
        "cores": lambda: str(runtime.available_cores()),
    }
    rows = []
    for name, check in checks.items():
        try:
            rows.append((name, True, check()))
        except (MelogramError, OSError, ImportError) as error:
            rows.append((name, False, str(error)))
    return pd.DataFrame(rows, columns=["check", "ok", "detail"])


def _scores() -> str:
    folder = manifests.read_manifest(manifests.bundled()["chorales185"]).folder()
    if not any(folder.glob("*.mxl")):
        raise MelogramError(f"music21 was installed without its corpus: {folder} has no score")
    return str(folder.parent)


def _cache() -> str:
    folder = locations.cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise MelogramError(
            f"{folder}: {error.strerror}. Scores are read afresh each time until "
            "MELOGRAM_CACHE names a folder that can be written to"
        ) from None
    return str(folder)
