"""What a prediction may read of a melody, which follows from what is given and what is coded.

Viewpoints are only ever shown a copy of the notes that has no other fields.
"""

from dataclasses import dataclass

import numpy as np

from melogram.exceptions import MelogramError, unknown
from melogram.models.encoding import Encoding
from melogram.scores import tonality
from melogram.scores.piece import NOTE, Notes, Piece
from melogram.viewpoints import SYMBOLS, Viewpoint

PITCH, WITH_ONSETS = "pitch", "pitch+onset"
KEY_FIELDS = ("tonic", "sharps")
_ONSET_FIELDS = ("onset", "bar", "metre", "beat", "strength")
_REMEDIES = {
    "rhythm": "use --given rhythm",
    "metre": "use --given rhythm",
    "key": "use --given key",
    "phrases": "use --given rhythm, and the option phrases=true",
    "spelling": "--given offers only rhythm and key",
}


@dataclass(frozen=True)
class Access:
    """What the receiver is `given`, the `target` that it is sent, and whether it has `phrases`."""

    given: frozenset[str] = frozenset()
    target: str = PITCH
    phrases: bool = False

    def __post_init__(self) -> None:
        for name in sorted(self.given - {"rhythm", "key"}):
            raise MelogramError(unknown("thing to give", name, ["rhythm", "key"]))
        if self.target not in (PITCH, WITH_ONSETS):
            raise MelogramError(unknown("target", self.target, [PITCH, WITH_ONSETS]))
        if self.codes_onsets and "rhythm" in self.given:
            raise MelogramError("the rhythm cannot be both given and coded")
        if self.phrases and "rhythm" not in self.given:
            raise MelogramError("phrases=true needs --given rhythm")

    @property
    def codes_onsets(self) -> bool:
        """Whether each onset is coded, before the pitch there."""
        return self.target == WITH_ONSETS

    @property
    def has_onsets(self) -> bool:
        """Whether a note's onset is known before its pitch, and with it that the note exists."""
        return self.codes_onsets or "rhythm" in self.given

    @property
    def fields(self) -> list[str]:
        """The fields of a note array that may be read, besides the pitch."""
        return [
            *_ONSET_FIELDS * self.has_onsets,
            *["duration"] * ("rhythm" in self.given),
            *KEY_FIELDS * ("key" in self.given),
            *["phrase"] * self.phrases,
        ]

    def refusal(self, viewpoint: Viewpoint) -> str:
        """Say why a prediction may not use a viewpoint, or give an empty string if it may."""
        known = {"pitch", "symbols", *self.given, *["phrases"] * self.phrases}
        known.update(["rhythm", "metre"] * self.has_onsets)
        # An estimated key follows the pitches, so it may no more be read ahead than they may.
        if viewpoint.looks_ahead and viewpoint.needs & {"pitch", "spelling", "key", "symbols"}:
            return (
                "a model needs a symbol for each note that looks no further ahead, "
                f"which {viewpoint.name} lacks"
            )
        if viewpoint.looks_ahead and "rhythm" not in self.given:
            return f"the viewpoint {viewpoint.name} reads later notes: use --given rhythm"
        for need in sorted(viewpoint.needs - known):
            return (
                f"the viewpoint {viewpoint.name} needs the {need}, which the model neither codes "
                f"nor is given: {_REMEDIES[need]}"
            )
        return ""

    def blank(self, count: int, content: str) -> Notes:
        """Make rows with the readable fields, and first the `content`: "pitch" or "symbol"."""
        first = (content, NOTE["pitch"] if content == "pitch" else np.dtype(object))
        return np.zeros(count, [first, *((name, NOTE[name]) for name in self.fields)])

    def notes_of(self, melody: Piece, content: str) -> Notes:
        """Copy what may be read of a melody. An unstated key comes from the notes so far."""
        notes = self.blank(len(melody), content)
        if content == "pitch":
            notes[content] = melody.pitches
        else:
            notes[content] = np.fromiter(Encoding.of(SYMBOLS).sentence(melody), object)
        source = tonality.as_heard(melody.notes) if "key" in self.given else melody.notes
        for name in self.fields:
            notes[name] = source[name]
        return notes


def shown_to(viewpoint: Viewpoint, notes: Notes) -> Notes:
    """Hide the pitches and the key from a viewpoint that does not say that it needs them."""
    needed = {"pitch": "pitch", "symbol": "symbols", **dict.fromkeys(KEY_FIELDS, "key")}
    names = notes.dtype.names or ()
    return notes[[it for it in names if it not in needed or needed[it] in viewpoint.needs]]
