"""Parsing melodies into trees."""

from melogram.models.family import Settings
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.options import documented
from melogram.tasks.parsing.analyses import Analyses
from melogram.tasks.parsing.parses import parser
from melogram.tasks.session import working
from melogram.tasks.training import Choice, ModelLike


@documented
def parse(
    source: Source,
    model: ModelLike | None = None,
    *,
    top: int = 1,
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    unit: Unit = "phrase",
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Analyses:
    """Find the most probable parses of each phrase or melody.

    Give at most one of ``train``, ``params``, ``uniform`` and a fitted model. A model that is not
    yet fitted is trained on the same unit as it parses.

    Parameters
    ----------
    top
        How many parses to give for each phrase or melody, from 1 to 1,000.

    Returns
    -------
    Analyses
        A list of the `Parses` of each phrase or melody, in order.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.parse([60, 62, 64], uniform=True, unit="melody").table()["tree"][0]
    '(s (i[4]:pass (i[2]:term 2) (i[2]:term 2)) (i[end]:term end))'
    """
    work, settings = parser(top), Settings(seed, trusted, alpha)
    with working(jobs, progress):
        choice = Choice.of(
            source, model, settings, voice, train=train, params=params, uniform=uniform
        )
        return Analyses(parses for _, parses in choice.applied(work, unit))
