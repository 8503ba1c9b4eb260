"""A fitted model, as users hold it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from melogram import saving
from melogram.analysis import parsing, sampling
from melogram.analysis.parses import Parses
from melogram.api.session import message_of, working
from melogram.exceptions import MelogramError
from melogram.models import storage
from melogram.models.base import Trained, Training
from melogram.models.message import Melody, Unit, place_of
from melogram.models.priors import Priors
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class FittedModel:
    """A model and what it has learned. `fit` and `load_model` make one."""

    name: str
    fitted: Trained

    @property
    def training(self) -> Training:
        """`unit`, `notes`, `converged`, the objective's `history` in nats, and VB's `length`."""
        return self.fitted.training

    @property
    def priors(self) -> Priors:
        """The priors that were used: from a grid, the best."""
        if not isinstance(priors := getattr(self.fitted, "priors", None), Priors):
            raise MelogramError(f"{self.name} is no grammar, so it has no priors")
        return priors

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
        with working(jobs, progress):
            message = message_of(source, self.fitted.encoding, unit or self.training.unit, voice)
            return parsing.parse(self.name, self.fitted, message, top)

    def score(
        self, source: Source, *, unit: Unit | None = None, voice: Voice = "top"
    ) -> "pd.DataFrame":
        """A row for each melody or phrase, with its bits under the learned probabilities."""
        import pandas as pd

        with working(None, True):
            message = message_of(source, self.fitted.encoding, unit or self.training.unit, voice)
            bits = self.fitted.bits(message)
        table = pd.DataFrame([place_of(it) | {"notes": len(it)} for it in message.melodies])
        return table.assign(bits=bits, bits_per_note=bits / table["notes"])

    def surprise(
        self, source: Source, *, unit: Unit | None = None, voice: Voice = "top", idyom: bool = False
    ) -> "pd.DataFrame":
        """`melogram.surprise` with this model."""
        from melogram.api.predicting import surprise

        return surprise(source, self, unit=unit, voice=voice, idyom=idyom)

    def sample(
        self, count: int = 1, *, seed: int = 0, max_notes: int = 1000
    ) -> Corpus | list[Melody]:
        """New melodies, as a Corpus; or as strings of symbols, if the viewpoint has no pitch.

        A derivation is cut once it passes `max_notes`, and a warning says how many were.
        """
        with working(None, True):
            melodies = sampling.sample(self.fitted, count, seed, max_notes)
        pieces = [melody for melody in melodies if isinstance(melody, Piece)]
        return Corpus(pieces) if pieces else melodies

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, grammar included, as JSON that `load_model` reads."""
        storage.check_path(Path(path))
        saving.write(Path(path), storage.dumps(self.fitted).encode())

    def __repr__(self) -> str:
        training = self.training
        if not training.notes:
            return f"<FittedModel {self.name}: untrained>"
        rate = (
            f", {training.length.bits / training.notes:.3f} bits per note"
            if training.length
            else ""
        )
        method = getattr(self.fitted, "method", "one pass")
        how = f"{method} on {training.notes} notes by {training.unit}{rate}"
        return f"<FittedModel {self.name}: {how}{', not converged' * (not training.converged)}>"

    def _repr_svg_(self) -> str | None:
        from melogram.render import plots

        if not len(self.switches):
            return None
        ax = plots.plot_switches(self)
        ax.set_title(plots.plain(repr(self).strip("<>")), loc="left", fontsize="small")
        return plots.content(ax, ".svg").decode()
