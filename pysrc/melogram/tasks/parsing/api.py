"""Parsing melodies into trees."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from melogram.models.family import Settings
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.options import documented
from melogram.tasks.parsing.analyses import Analyses
from melogram.tasks.parsing.constraints import Pair, Stated
from melogram.tasks.parsing.parses import parser
from melogram.tasks.session import corpus_of, working
from melogram.tasks.training import Choice, ModelLike, default_parser


@documented
def parse(
    source: Source,
    model: ModelLike | None = None,
    *,
    top: int = 1,
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    unit: Unit | None = None,
    constituent: Iterable[Pair] | None = None,
    structural: Iterable[int] | None = None,
    elaborates: Mapping[int, int] | Iterable[Pair] | None = None,
    annotated: bool = False,
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> Analyses:
    """Find the best parses of each melody or phrase.

    Give at most one of ``train``, ``params``, ``uniform`` and a fitted model. A model that is not
    yet fitted is trained on the same unit as it parses.

    Parameters
    ----------
    model
        A model's name, NAME:OPTION=VALUE or a .pl file; by default gttm, or jazz for chords, or
        gilbert2 if there is no rhythm or you say how to train. It may also be a fitted model.
    top
        How many parses to give for each phrase or melody, from 1 to 1,000.
    unit
        What gets one tree: by default a melody under a grammar such as gttm, and a phrase under
        one such as gilbert2. The values are "melody" and "phrase".
    constituent
        Notes that make one unit, as FIRST-LAST. In Python it is a list of those, or of pairs. Like
        the next two options, it is for a source of one melody, whose notes count from 1.
    structural
        A note that outranks all those which are not named so. In Python it is a list.
    elaborates
        A note and the note that it elaborates, as NOTE:PARENT, with 0 for the root. In Python it is
        a list of those or of pairs, or a dict.
    annotated
        Keep to the trees that the source has, and fill in what they leave open. Otherwise a
        treebank's trees are not looked at.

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
    stated = Stated.of(constituent, structural, elaborates)
    constrained = annotated or any(stated)
    work, settings = parser(top, constrained=constrained), Settings(seed, trusted, alpha)
    with working(jobs, progress):
        if model is None and train is None and params is None and not uniform and alpha in (1, "1"):
            source = corpus_of(source, voice)
            model, voice = default_parser(source), "all"
        choice = Choice.of(
            source, model, settings, voice, train=train, params=params, uniform=uniform
        )
        unit = unit or choice.parsing_unit
        if constrained:
            choice = replace(choice, pieces=stated.added_to(choice.pieces, unit, keep=annotated))
        return Analyses(parses for _, parses in choice.applied(work, unit))
