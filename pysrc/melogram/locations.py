"""Where the package keeps its own files, and where it keeps its cache."""

import os
from pathlib import Path

import platformdirs

_DATA = Path(__file__).parent / "_data"
PROLOG = _DATA / "prolog"
MODELS = _DATA / "models"
CORPORA = _DATA / "corpora"
EXPERIMENTS = _DATA / "experiments"


def cache_folder() -> Path:
    """Return the folder named by MELOGRAM_CACHE, or else the platform's user cache folder."""
    return Path(os.environ.get("MELOGRAM_CACHE") or platformdirs.user_cache_dir("melogram"))
