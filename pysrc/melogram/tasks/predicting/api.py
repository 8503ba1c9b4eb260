"""The information in each note."""

from collections.abc import Iterable
from typing import Literal, get_args

from melogram import runtime
from melogram.exceptions import MelogramError, unknown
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
from melogram.tasks.predicting import distributions, listening, tables
from melogram.tasks.session import are_symbols, working
from melogram.tasks.terms import Given, Target
from melogram.tasks.training import FOR_ONSETS, Choice, ModelLike

Show = Literal["notes", "next", "distributions"]


@documented
def surprise(
    source: Source,
    models: ModelLike | Iterable[ModelLike] | None = None,
    *,
    show: Show = "notes",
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
        A model's name, NAME:OPTION=VALUE or a .pl file; by default, listener, the best
        predictor of listeners. It may also be a fitted model, or a list of any of these. The
        default is given the rhythm if the source has a metre. It gives way to hybrid if onsets are
        coded, and otherwise to gilbert2 with ``train``, ``uniform``, ``folds`` or ``alpha``.
    train
        What the model learns from; by default, chorales185, or for listener Essen and the chorales.
        A default is used without the variants of the melody that is scored, and a source that you
        name is used whole.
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
        - ``onset_information`` and ``onset_entropy``, if the model codes onsets: the same two for
          the time from the note before to this one. They are 0 on a first note, and the figures
          for pitch are then those once the onset is known.
        - ``seconds``, the note's onset, where the source has a tempo.
        - ``given``, if anything is.

        With ``idyom``, they are ``melody.id``, ``note.id``, ``melody.name``, ``cpitch``,
        ``probability``, ``information.content``, ``entropy``, ``model``, ``ic`` and ``seconds``.
        If onsets are coded, those figures are for pitch and onset together, and the parts are in
        ``cpitch.information.content``, ``onset.information.content`` and so on.

        With ``show="next"`` there is a row for each of the 128 MIDI pitches after each sentence:
        ``piece``, ``voice``, ``phrase``, ``pitch``, ``model``, the ``probability`` of that pitch if
        a note comes, and the ``end_probability`` that none does. A model that codes onsets sums
        over the next onset. With ``show="distributions"`` there are such rows for each ``note``,
        with its ``seconds``, and ``heard`` is True for the pitch that it has.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.surprise([60, 62], "i1gram", uniform=True)["information"].round(2).tolist()
    [7.0, 6.36]
    >>> table = mg.surprise([60, 62], "i1gram", train=[[60, 62, 64, 66]], show="next")
    >>> int(table.loc[table["probability"].idxmax(), "pitch"])
    64
    """
    if show not in get_args(Show):
        raise MelogramError(unknown("value for show", show, get_args(Show)))
    if idyom and show != "notes":
        raise MelogramError(f"idyom names the columns of the notes: leave out it or show={show}")
    named = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    frames, settings = [], terms.on_terms(Settings(seed, trusted, alpha), given, target)
    with working(jobs, progress):
        # The command line gives alpha as a text.
        usual_priors = not uniform and alpha in (1, "1")
        if models is None and params is None and target != "pitch":
            runtime.notice(f"The figures are those of {FOR_ONSETS}, which predicts onsets too.")
            named = [FOR_ONSETS]
        elif all(it is None for it in (models, train, params, folds)) and usual_priors:
            source, settings = listening.default_for(source, voice, settings)
            named = [listening.MODEL]
        for model in named:
            choice = Choice.of(
                *(source, model, settings, voice),
                train=train,
                params=params,
                uniform=uniform,
                folds=folds,
                group=group,
            )
            choice = listening.with_broad_training(choice)
            choice.say_if_seen()
            # The next model takes the notes as they are, with no second round of warnings.
            source = choice.pieces if choice.model.encoding.of_notes else source
            usual = choice.model.training.unit if isinstance(choice.model, Trained) else "melody"
            with runtime.task(f"Predicting with {choice.name}"):
                frame = _table(choice, show, unit or usual)
            frames.append(frame.assign(given=terms.given_text(settings.given | choice.model.given)))
    if not frames:
        raise MelogramError("there is no model to predict with")
    table = pd.concat(frames, ignore_index=True)
    table = table.drop(columns="given") if (table["given"] == "none").all() else table
    return tables.as_idyom(table) if idyom else table


def _table(choice: Choice, show: Show, unit: Unit) -> "pd.DataFrame":
    if show == "notes":
        profiles = choice.applied(lambda fitted, some: fitted.information(some), unit)
        return pd.DataFrame(tables.note_rows(profiles, choice.name)).astype(
            {"voice": "Int64", "phrase": "Int64", "end_information": float}
        )
    if are_symbols(choice.pieces):
        raise MelogramError(f"show={show} gives pitches, which chord symbols do not have")
    if show == "distributions":
        distributions.check_size(sum(map(len, choice.pieces)))
        found = choice.applied(distributions.of_notes, unit)
        return distributions.table(found, choice.name, notes=True)
    if "rhythm" in choice.model.given:
        runtime.notice(
            f"{choice.name} reads the rhythm, so the next note is taken to begin as the last one "
            "stops, to be as long, and to be the last. For another rhythm, add notes to the "
            "source and use --show distributions."
        )
    found = choice.applied(distributions.after_last, unit)
    return distributions.table(found, choice.name, notes=False)
