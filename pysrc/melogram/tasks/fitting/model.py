"""A fitted model, as users hold it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from melogram.exceptions import MelogramError
from melogram.models import storage
from melogram.models.base import Training
from melogram.models.message import Message, Unit, place_of
from melogram.models.priors import Priors
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.tasks.parsing.api import parse
from melogram.tasks.parsing.parses import Parses
from melogram.tasks.predicting.api import surprise
from melogram.tasks.sampling.api import sample
from melogram.tasks.session import corpus_of, working
from melogram.tasks.training import NamedModel

if TYPE_CHECKING:
    import pandas as pd


class FittedModel(NamedModel):
    """A model and what it has learned. `fit` and `load_model` make one."""

    @property
    def training(self) -> Training:
        """`unit`, `notes`, `converged`, the objective's `history` in nats, and VB's `length`."""
        return self.fitted.training

    @property
    def priors(self) -> Priors:
        """The priors that were used: from a grid, the best."""
        return self.fitted.priors

    @property
    def switches(self) -> "pd.DataFrame":
        """A row for each value of each switch, with its probability, expected count and prior.

        `ppm` has no switch, and gives the weights of its mixture.
        """
        import pandas as pd

        return pd.DataFrame(self.fitted.switch_rows())

    def parse(self, melody: Source, *, top: int = 1) -> Parses:
        """The `top` best parses of one melody or phrase, taken as one sentence."""
        found = self.parse_all(melody, top=top, unit="melody")
        if len(found) != 1:
            raise MelogramError(f"parse takes one melody, not {len(found)}: use parse_all")
        return found[0]

    def parse_all(
        self,
        source: Source,
        *,
        top: int = 1,
        unit: Unit | None = None,
        voice: Voice = "top",
        jobs: int | None = None,
        progress: bool = True,
    ) -> list[Parses]:
        """The best parses of each melody or phrase: by default, the unit that was trained on."""
        unit = unit or self.training.unit
        return parse(source, self, top=top, unit=unit, voice=voice, jobs=jobs, progress=progress)

    def score(
        self, source: Source, *, unit: Unit | None = None, voice: Voice = "top"
    ) -> "pd.DataFrame":
        """A row for each melody or phrase, with its bits under the learned probabilities."""
        import pandas as pd

        with working():
            pieces = corpus_of(source, voice, self.fitted.encoding.link)
            message = Message.of(pieces, unit or self.training.unit)
            bits = self.fitted.bits(message)
        table = pd.DataFrame([place_of(it) | {"notes": len(it)} for it in message.melodies])
        return table.assign(bits=bits, bits_per_note=bits / table["notes"])

    def surprise(
        self, source: Source, *, unit: Unit | None = None, voice: Voice = "top", idyom: bool = False
    ) -> "pd.DataFrame":
        """`melogram.surprise` with this model."""
        return surprise(source, self, unit=unit, voice=voice, idyom=idyom)

    def sample(self, count: int = 1, *, seed: int = 0, max_notes: int = 1000) -> Corpus:
        """New melodies, as a Corpus; or as strings of symbols, if the viewpoint has no pitch.

        A derivation is cut once it passes `max_notes`, and a warning says how many were.
        """
        return sample(self, count=count, seed=seed, max_notes=max_notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, grammar included, as JSON that `load_model` reads."""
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
