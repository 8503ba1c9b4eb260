"""New melodies from a model."""

from melogram import runtime
from melogram.models.family import Settings
from melogram.models.message import Unit, lines_of
from melogram.models.priors import Weights
from melogram.models.registry import ModelName
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.extending import has_metre
from melogram.tasks.options import documented
from melogram.tasks.sampling import melodies
from melogram.tasks.session import working
from melogram.tasks.terms import Target
from melogram.tasks.training import FOR_ONSETS, Choice, ModelLike

# Each opening has its own random stream, which no usual seed gives to another.
_SEEDS_APART = 1 << 64


@documented
def sample(
    model: ModelLike | None = None,
    *,
    count: int = 1,
    max_notes: int = 1000,
    opening: Source | None = None,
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
    model
        A model's name, NAME:OPTION=VALUE or a .pl file; by default, gilbert2, or hybrid if onsets
        are drawn too. It may also be a fitted model.
    opening
        Continue this melody, by one note or more. If the source has several, each gets ``count``
        continuations. A model of pitch alone adds quarter notes.
    target
        What is drawn: pitch, or pitch+onset for rhythm too. The metre is that of the opening, or
        else 4/4 from a downbeat. A fitted model keeps its own target.
    train
        What the model learns from; by default, chorales185.
    unit
        What the model learns from and draws: whole melodies or phrases. A fitted model keeps the
        unit that it was trained on.
    voice
        The voices to take from the training and the opening: a number, a name, top, chords or all.
        The default corpus always gives its top voice.

    Returns
    -------
    Corpus
        The melodies, named sample-1, sample-2 and so on. They are sequences of symbols if the
        model's viewpoint has no pitch. Each includes its opening, and if there are several openings
        its name begins with that of its own.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.sample("i1gram", count=2, train=[[60, 62, 64]]).names
    ['sample-1', 'sample-2']
    >>> list(mg.sample("i1gram", opening=[67, 65], train=[[60, 62, 64]])[0])[:2]
    [67, 65]
    """
    with working(jobs, progress):
        settings = terms.on_terms(Settings(seed, trusted, alpha), None, target)
        if model is None and params is None and target != "pitch":
            model = FOR_ONSETS
        choice = Choice.of(
            *(opening, model, settings, voice),
            train=train,
            params=params,
            uniform=uniform,
            is_opening=True,
        )
        fitted, drawn = choice.whole(unit), []
        openings = lines_of(choice.pieces)
        if fitted.codes_onsets and not (openings and all(map(has_metre, openings))):
            runtime.notice("With no metre given, the rhythm is drawn in 4/4, from a downbeat.")
        if len(openings) < 2:
            return Corpus(melodies.sample(fitted, count, seed, max_notes, *openings))
        voices = len(openings) > len(choice.pieces)
        for at, line in enumerate(openings):
            name = line.name + f"-{line.top}" * voices
            own = melodies.sample(fitted, count, seed + at * _SEEDS_APART, max_notes, line)
            drawn += [it.renamed(f"{name}-{it.name}", None) for it in own]
        return Corpus(drawn)
