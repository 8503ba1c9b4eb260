"""The class that `fit` and `load_model` return."""

import os
from pathlib import Path

from melogram.exceptions import MelogramError
from melogram.libraries import pd
from melogram.models import storage
from melogram.models.base import Training
from melogram.models.message import Message, Unit, place_of
from melogram.models.priors import Priors
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks import terms
from melogram.tasks.options import documented
from melogram.tasks.parsing.analyses import Analyses
from melogram.tasks.parsing.api import parse
from melogram.tasks.parsing.parses import Parses
from melogram.tasks.predicting.api import Show, surprise
from melogram.tasks.sampling.api import sample
from melogram.tasks.session import corpus_of, working
from melogram.tasks.training import NamedModel


class FittedModel(NamedModel):
    """A model with what it has learned, which can score, predict, parse and sample melodies.

    `fit` and `load_model` return one. It can be given as the model of `parse`, `surprise`, `sample`
    and `errors`.

    Attributes
    ----------
    name
        The model's name, as it appears in tables.
    fitted
        The `~melogram.models.base.Trained` object that does the work, of a class that the model's
        family defines.

    Examples
    --------
    >>> import melogram as mg
    >>> model = mg.fit([[60, 62, 64, 62, 60], [67, 69, 71, 69, 67]], "gilbert2")
    >>> model.training.notes
    10
    >>> scores = model.score({"like": [62, 64, 66, 64, 62], "unlike": [62, 71, 60, 66, 61]})
    >>> scores.sort_values("bits")["piece"].tolist()
    ['like', 'unlike']
    """

    @property
    def training(self) -> Training:
        """What the model was fitted to and how that went, as a `~melogram.models.base.Training`."""
        return self.fitted.training

    @property
    def priors(self) -> Priors:
        """The Dirichlet priors and fixed switches that were used, with the best point of any grid.

        Its fields ``alpha``, ``decay`` and ``fixed`` are dicts by the name of a switch. A model
        that has no priors, such as ``ppm``, raises `MelogramError`.
        """
        return self.fitted.priors

    @property
    def switches(self) -> "pd.DataFrame":
        """A DataFrame of what the model has learned, with a row for each value of each switch.

        The columns are the ``switch``; its ``kind``, which is "rule" for a choice among a
        nonterminal's rules and "draw" for a choice of a value; the ``value``; its learned
        ``probability``; its expected ``count`` in the training; and its Dirichlet weight,
        ``prior``.

        ``ppm`` has no switches, and gives the ``weight`` in its mixture of each ``memory``,
        ``viewpoint`` and ``order``. A conditional grammar, such as ``gttm``, gives the ``weight``
        of each ``value`` of each ``feature``. A model with nothing to show gives an empty table.
        """
        return pd.DataFrame(self.fitted.switch_rows())

    @property
    def weights(self) -> "pd.DataFrame":
        """A DataFrame with the ``weight`` of each ``value`` of each ``feature`` of a grammar.

        A feature of the next note has the values of its context first, and then those of the
        candidate, or "end". A model with no features gives an empty table.
        """
        return pd.DataFrame(self.fitted.weight_rows())

    def parse(self, melody: Source, *, top: int = 1) -> Parses:
        """Find the best parses of one melody or phrase, taken whole as one sentence.

        Parameters
        ----------
        melody
            One piece, as anything that `load` takes or returns. Its top voice is parsed.
        top
            How many parses to give, from 1 to 1,000.

        Returns
        -------
        Parses
            The best parses, with the most probable first.
        """
        found = self.parse_all(melody, top=top, unit="melody")
        if len(found) != 1:
            raise MelogramError(f"parse takes one melody, not {len(found)}: use parse_all")
        return found[0]

    @documented
    def parse_all(
        self,
        source: Source,
        *,
        top: int = 1,
        unit: Unit | None = None,
        voice: Voice = "top",
        jobs: int | None = None,
        progress: bool = True,
    ) -> Analyses:
        """Find the best parses of each melody or phrase of some pieces.

        Parameters
        ----------
        top
            How many parses to give for each melody or phrase, from 1 to 1,000.
        unit
            What one sentence is, "melody" or "phrase"; by default, the unit of the training.

        Returns
        -------
        Analyses
            A list of the `Parses` of each melody or phrase, in order.
        """
        unit = unit or self.training.unit
        return parse(source, self, top=top, unit=unit, voice=voice, jobs=jobs, progress=progress)

    @documented
    def score(
        self, source: Source, *, unit: Unit | None = None, voice: Voice = "top"
    ) -> "pd.DataFrame":
        """Give the bits of each melody or phrase under the learned probabilities.

        Parameters
        ----------
        unit
            What one sentence is, "melody" or "phrase"; by default, the unit of the training.

        Returns
        -------
        pandas.DataFrame
            A row for each sentence, with its ``piece``, ``voice`` and ``phrase``, its number of
            ``notes``, its ``bits`` and its ``bits_per_note``. The bits include those of the first
            pitch, of the end and of any onsets that the model codes.
            A whole melody has no phrase number.
        """
        with working():
            pieces = corpus_of(source, voice, self.fitted.encoding.link)
            target = terms.WITH_ONSETS if self.fitted.codes_onsets else "pitch"
            terms.check_source(pieces, self.fitted.given, target)
            message = Message.of(pieces, unit or self.training.unit)
            bits = self.fitted.bits(message)
        table = pd.DataFrame([place_of(it) | {"notes": len(it)} for it in message.melodies])
        return table.assign(bits=bits, bits_per_note=bits / table["notes"])

    @documented
    def surprise(
        self,
        source: Source,
        *,
        show: Show = "notes",
        unit: Unit | None = None,
        voice: Voice = "top",
        idyom: bool = False,
    ) -> "pd.DataFrame":
        """Give each note's information content and entropy in bits, under this model.

        Parameters
        ----------
        unit
            What one sentence is, "melody" or "phrase"; by default, the unit of the training.

        Returns
        -------
        pandas.DataFrame
            A row for each note, with the columns that `melogram.surprise` describes.
        """
        return surprise(source, self, show=show, unit=unit, voice=voice, idyom=idyom)

    @documented
    def sample(
        self, count: int = 1, *, opening: Source | None = None, seed: int = 0, max_notes: int = 1000
    ) -> Corpus:
        """Draw new melodies from this model.

        Parameters
        ----------
        opening
            A melody to continue, as in `melogram.sample`.

        Returns
        -------
        Corpus
            The melodies, named sample-1, sample-2 and so on. They are sequences of symbols if the
            model's viewpoint has no pitch.
        """
        return sample(self, count=count, opening=opening, seed=seed, max_notes=max_notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its grammar, as JSON that `load_model` reads.

        Parameters
        ----------
        path
            The file to write, usually with the suffix .json. The suffix of a score is refused.
        """
        storage.save(self.fitted, Path(path))

    def __repr__(self) -> str:
        training = self.training
        if not training.notes:
            return f"<FittedModel {self.name}: untrained>"
        rate = (
            f", {training.length.bits / training.notes:.3f} bits per note"
            if training.length
            else ""
        )
        how = f"{self.fitted.method} on {training.notes} notes by {training.unit}{rate}"
        return f"<FittedModel {self.name}: {how}{', not converged' * (not training.converged)}>"

    def _repr_svg_(self) -> str | None:
        from melogram.drawing import plots
        from melogram.tasks.fitting.plot import plot_switches

        if not len(self.switches):
            return None
        ax = plot_switches(self)
        ax.set_title(plots.plain(repr(self).strip("<>")), loc="left", fontsize="small")
        return plots.content(ax, ".svg").decode()
