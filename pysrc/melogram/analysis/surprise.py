"""Each note's information content and entropy, given only the notes before it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from melogram import runtime
from melogram.analysis.held_out import Splits
from melogram.models.base import Model, Trained
from melogram.models.message import Melody, Message, Unit, place_of
from melogram.scores.piece import Piece

Row = dict[str, Any]


def surprise(fitted: Trained, message: Message, name: str) -> list[Row]:
    """A row for each note. A melody's information and end information add up to its bits."""
    rows, counted = [], Counter[tuple[Any, ...]]()
    for melody, (bits, entropies) in zip(
        message.melodies, fitted.information(message), strict=True
    ):
        place, count = place_of(melody), len(melody)
        voice = (place["piece"], place["voice"])
        what = "pitch" if isinstance(melody, Piece) else "symbol"
        values = melody.pitches.tolist() if isinstance(melody, Piece) else melody.symbols
        ending = [None] * (count - 1) + [float(bits[-1])]
        columns = zip(values, bits.tolist(), ending, entropies.tolist(), strict=False)
        rows += [
            {**place, "note": counted[voice] + note, what: value, "model": name}
            | {"information": information, "end_information": end, "entropy": entropy}
            for note, (value, information, end, entropy) in enumerate(columns, 1)
        ]
        counted[voice] += count
    return rows


def cross_validated(
    model: Model, pieces: Sequence[Melody], splits: Splits, unit: Unit, name: str
) -> list[Row]:
    """The rows of each split's test pieces, under a model of its others, in the pieces' order."""

    def one(split: int) -> list[Row]:
        train, test = (Message.of(side, unit) for side in splits[split])
        return surprise(model.fit(train), test, name)

    order = {piece.name: index for index, piece in enumerate(pieces)}
    rows = [row for some in runtime.parallel(one, range(len(splits))) for row in some]
    return sorted(rows, key=lambda row: order[row["piece"]])


def idyom_rows(rows: list[Row]) -> list[Row]:
    """The same figures under the names of IDyOM's output."""
    numbers: dict[tuple[Any, ...], int] = {}
    return [
        {
            "melody.id": numbers.setdefault((row["piece"], row["voice"]), len(numbers) + 1),
            "note.id": row["note"],
            "melody.name": row["piece"],
            "cpitch": row.get("pitch"),
            "probability": 2 ** -row["information"],
            "information.content": row["information"],
            "entropy": row["entropy"],
            "model": row["model"],
        }
        for row in rows
    ]
