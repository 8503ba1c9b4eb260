"""Fitting a model, and reading one that was saved."""

from pathlib import Path

from melogram.inference.estimates import Method
from melogram.models import registry
from melogram.models.family import Settings
from melogram.models.message import Message, Unit
from melogram.models.priors import Fixed, Weights
from melogram.models.registry import ModelName
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.fitting.model import FittedModel
from melogram.tasks.options import documented
from melogram.tasks.session import FilePath, working
from melogram.tasks.terms import Given, Target
from melogram.tasks.training import DEFAULT_MODEL, read_for


@documented
def fit(
    source: Source | None,
    model: ModelName = DEFAULT_MODEL,
    *,
    given: Given = None,
    target: Target = "pitch",
    unit: Unit = "melody",
    method: Method = "vb",
    alpha: Weights = 1.0,
    decay: Weights = 1.0,
    fixed: Fixed | None = None,
    restarts: int | None = None,
    anneal: bool = False,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> FittedModel:
    """Fit a model to some melodies. A grammar learns the probabilities of its switches.

    A conditional grammar, such as ``gttm``, learns the weights of its features from the source's
    trees, whole or partial; and ``grouping`` learns from its marked phrases.

    An option that is written after the model's name overrides the argument of the same name. A
    model ignores the arguments that mean nothing to it, as ``ppm`` ignores the priors.

    Parameters
    ----------
    source
        What to learn from: a corpus name, a piece in one, a file, a folder or a glob. In Python it
        may be anything that `load` takes or returns. With None, every switch keeps its prior mean.
    model
        A model's name, NAME:OPTION=VALUE or a .pl file.
    method
        How a grammar learns: by variational Bayes, the posterior's mode, EM or Viterbi training.
        They are named "vb", "map", "em" and "viterbi", and only the first gives a code length.
    decay
        A value's Dirichlet weight is ``alpha * decay ** size``, so that a decay below 1 favours
        small intervals. Like ``alpha``, it may be a grid or a dict.
    fixed
        A dict of the switches that are not learned. Each has a list of probabilities, in the order
        of its values, or "uniform".
    restarts
        How many starts to try; by default, as many as the grammar declares, or 1. The first start
        is almost uniform, and the others are random.
    anneal
        Begin each start with deterministic annealing.

    Returns
    -------
    FittedModel
        The model, with what it has learned.

    Examples
    --------
    >>> import melogram as mg
    >>> model = mg.fit([[60, 62, 64], [67, 69]], "i1gram")
    >>> model.switches.query("switch == 'melody'")["count"].tolist()
    [2.0, 3.0]
    """
    settings = Settings(seed, trusted, alpha, decay, fixed, method, restarts, anneal)
    settings = terms.on_terms(settings, given, target)
    with working(jobs, progress):
        found, pieces = registry.resolve(model, settings), Corpus([])
        if source is not None:
            found, pieces = read_for(found, source, voice)
        terms.check_target(str(model), found, settings)
        terms.check_source(pieces, settings.given | found.given, target)
        return FittedModel(str(model), found.fit(Message.of(pieces, unit)))


@documented
def load_model(path: FilePath, *, trusted: bool = False) -> FittedModel:
    """Read a model that `FittedModel.save` or ``melogram fit -o`` wrote.

    Parameters
    ----------
    path
        The model's file. It holds the grammar too, so nothing else is read.
    trusted
        Run the grammar in the file outside the sandbox.

    Returns
    -------
    FittedModel
        The model as it was saved.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.fit([60, 62, 64], "ppm").save("model.json")
    >>> mg.load_model("model.json").training.notes
    3
    """
    fitted = registry.load(Path(path), trusted=trusted)
    return FittedModel(fitted.name, fitted)
