"""The information in each note."""

from collections.abc import Iterable

from melogram import runtime
from melogram.libraries import pd
from melogram.models.base import Trained
from melogram.models.family import Settings
from melogram.models.message import Unit
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.held_out.splits import Group
from melogram.tasks.options import documented
from melogram.tasks.predicting import tables
from melogram.tasks.session import working
from melogram.tasks.terms import Given, Target
from melogram.tasks.training import Choice, ModelLike


@documented
def surprise(
    source: Source,
    models: ModelLike | Iterable[ModelLike] | None = None,
    *,
    given: Given = None,
    target: Target = "pitch",
    train: Source | None = None,
    params: ModelName | None = None,
    uniform: bool = False,
    folds: int | None = None,
    group: Group = "variants",
    idyom: bool = False,
    unit: Unit | None = None,
    alpha: Weights = 1.0,
    voice: Voice = "top",
    seed: int = 0,
    trusted: bool = False,
    jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Give each note's information content and entropy in bits, from the notes before it alone.

    Give at most one of ``train``, ``params``, ``uniform``, ``folds`` and a fitted model.

    Parameters
    ----------
    models
        A model's name, NAME:OPTION=VALUE or a .pl file; by default, gilbert2. It may also be a
        fitted model, or a list of any of these.
    unit
        What one sentence is; by default, a melody, or the unit that a fitted model was trained on.

    Returns
    -------
    pandas.DataFrame
        A row for each note under each model. The columns are:

        - ``piece``, ``voice``, ``phrase`` and ``note``, which say where it is. Notes count from 1
          within the voice, and ``phrase`` is missing if the unit is the melody.
        - ``pitch``, or ``symbol`` for a sequence of symbols; and ``model``.
        - ``information``, the note's information content, and ``entropy``, that of everything that
          could have come in its place.
        - ``end_information``, the information in stopping, on the last note of a sentence.
        - ``seconds``, the note's onset, where the source has a tempo.

        With ``idyom``, they are ``melody.id``, ``note.id``, ``melody.name``, ``cpitch``,
        ``probability``, ``information.content``, ``entropy``, ``model``, ``ic`` and ``seconds``.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.surprise([60, 62], "i1gram", uniform=True)["information"].round(2).tolist()
    [7.0, 6.36]
    """
    named = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    rows, settings = [], terms.on_terms(Settings(seed, trusted, alpha), given, target)
    with working(jobs, progress):
        for model in named:
            choice = Choice.of(
                *(source, model, settings, voice),
                train=train,
                params=params,
                uniform=uniform,
                folds=folds,
                group=group,
            )
            choice.say_if_seen()
            # The next model takes the notes as they are, with no second round of warnings.
            source = choice.pieces if choice.model.encoding.of_notes else source
            usual = choice.model.training.unit if isinstance(choice.model, Trained) else "melody"
            with runtime.task(f"Predicting with {choice.name}"):
                profiles = choice.applied(lambda it, some: it.information(some), unit or usual)
            rows += tables.note_rows(profiles, choice.name)
    if idyom:
        return pd.DataFrame(tables.idyom_rows(rows))
    return pd.DataFrame(rows).astype(
        {"voice": "Int64", "phrase": "Int64", "end_information": float}
    )
