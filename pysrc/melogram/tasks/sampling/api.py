"""New melodies from a model."""

from melogram.models.family import Settings
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.options import documented
from melogram.tasks.sampling import melodies
from melogram.tasks.session import working
from melogram.tasks.terms import Target
from melogram.tasks.training import Choice, ModelLike


@documented
def sample(
    model: ModelLike | None = None,
    *,
    count: int = 1,
    max_notes: int = 1000,
    target: Target = "pitch",
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    unit: Unit = "melody",
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Corpus:
    """Draw new melodies from a model.

    Give at most one of ``train``, ``params``, ``uniform`` and a fitted model.

    Parameters
    ----------
    train
        What the model learns from; by default, chorales185.
    unit
        What the model learns from and draws: whole melodies or phrases. A fitted model keeps the
        unit that it was trained on.
    voice
        The voices of the training pieces to learn from: a number, a name, top, chords or all. The
        default corpus always gives its top voice.

    Returns
    -------
    Corpus
        The melodies, named sample-1, sample-2 and so on. They are sequences of symbols if the
        model's viewpoint has no pitch.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.sample("i1gram", count=2, train=[[60, 62, 64]]).names
    ['sample-1', 'sample-2']
    """
    with working(jobs, progress):
        settings = terms.on_terms(Settings(seed, trusted, alpha), None, target)
        choice = Choice.of(
            None, model, settings, voice, train=train, params=params, uniform=uniform
        )
        return Corpus(melodies.sample(choice.whole(unit), count, seed, max_notes))
