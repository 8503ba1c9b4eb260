"""Probabilistic and straight-line grammars of melodies, compared in bits per note.

Each name is imported when it is first used, so that a program pays only for what it calls.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from melogram.analysis.compression import Compression as Compression
    from melogram.analysis.editing import Edit as Edit
    from melogram.analysis.parses import Parse as Parse
    from melogram.analysis.parses import Parses as Parses
    from melogram.analysis.patterns.results import Pattern as Pattern
    from melogram.analysis.patterns.results import Patterns as Patterns
    from melogram.analysis.study import Study as Study
    from melogram.api.analysing import analyse as analyse
    from melogram.api.checking import errors as errors
    from melogram.api.classifying import classify as classify
    from melogram.api.classifying import confusion as confusion
    from melogram.api.classifying import distances as distances
    from melogram.api.classifying import nearest as nearest
    from melogram.api.comparing import compare as compare
    from melogram.api.comparing import list_models as list_models
    from melogram.api.compressing import census as census
    from melogram.api.compressing import compress as compress
    from melogram.api.compressing import compress_bytes as compress_bytes
    from melogram.api.compressing import load_grammar as load_grammar
    from melogram.api.fitting import fit as fit
    from melogram.api.fitting import load_model as load_model
    from melogram.api.fitting import sample as sample
    from melogram.api.health import doctor as doctor
    from melogram.api.inducing import Induced as Induced
    from melogram.api.inducing import induce as induce
    from melogram.api.model import FittedModel as FittedModel
    from melogram.api.motifs import edit as edit
    from melogram.api.motifs import patterns as patterns
    from melogram.api.parsing import Analyses as Analyses
    from melogram.api.parsing import parse as parse
    from melogram.api.parsing import save as save
    from melogram.api.predicting import surprise as surprise
    from melogram.api.running import dry_run as dry_run
    from melogram.api.running import run as run
    from melogram.api.scores import corpora as corpora
    from melogram.api.scores import load as load
    from melogram.api.scores import notes as notes
    from melogram.api.scores import symbols as symbols
    from melogram.exceptions import GrammarError as GrammarError
    from melogram.exceptions import LimitError as LimitError
    from melogram.exceptions import MelogramError as MelogramError
    from melogram.exceptions import MelogramWarning as MelogramWarning
    from melogram.exceptions import PrologMissingError as PrologMissingError
    from melogram.exceptions import ScoreError as ScoreError
    from melogram.experiments.results import Results as Results
    from melogram.render.figures import plot_rules as plot_rules
    from melogram.render.figures import plot_tree as plot_tree
    from melogram.render.plots import plot_comparison as plot_comparison
    from melogram.render.plots import plot_dendrogram as plot_dendrogram
    from melogram.render.plots import plot_information as plot_information
    from melogram.render.plots import plot_switches as plot_switches
    from melogram.render.plots import save_figure as save_figure
    from melogram.scores.corpus import Corpus as Corpus
    from melogram.scores.piece import Piece as Piece

_HOMES = {
    "analysis.compression": "Compression",
    "analysis.editing": "Edit",
    "analysis.parses": "Parse Parses",
    "analysis.patterns.results": "Pattern Patterns",
    "analysis.study": "Study",
    "api.analysing": "analyse",
    "api.checking": "errors",
    "api.classifying": "classify confusion distances nearest",
    "api.comparing": "compare list_models",
    "api.compressing": "census compress compress_bytes load_grammar",
    "api.fitting": "fit load_model sample",
    "api.health": "doctor",
    "api.inducing": "Induced induce",
    "api.model": "FittedModel",
    "api.motifs": "edit patterns",
    "api.parsing": "Analyses parse save",
    "api.predicting": "surprise",
    "api.running": "dry_run run",
    "api.scores": "corpora load notes symbols",
    "experiments.results": "Results",
    "render.figures": "plot_rules plot_tree",
    "render.plots": "plot_comparison plot_dendrogram plot_information plot_switches save_figure",
    "exceptions": "GrammarError LimitError MelogramError MelogramWarning "
    "PrologMissingError ScoreError",
    "scores.corpus": "Corpus",
    "scores.piece": "Piece",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(_HOME_OF)
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("melogram")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'melogram' has no attribute {name!r}")
    return getattr(importlib.import_module(f"melogram.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOME_OF)
