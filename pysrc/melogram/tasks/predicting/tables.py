"""Each note's information content and entropy, given only the notes before it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from melogram.models.base import Profile
from melogram.models.message import content_of, place_of
from melogram.scores.piece import Piece

Row = dict[str, Any]


def note_rows(profiles: Iterable[tuple[Piece, Profile]], name: str) -> list[Row]:
    """Return a row for each note, with its information content and entropy under model `name`.

    A melody's last row also has the information of its ending. The two information columns together
    add up to the melody's bits.
    """
    rows, counted = [], Counter[tuple[Any, ...]]()
    for melody, (bits, entropies, *_) in profiles:
        place, count = place_of(melody), len(melody)
        voice = (place["piece"], place["voice"])
        (column, values), seconds = content_of(melody), melody.notes["seconds"].tolist()
        ending = [None] * (count - 1) + [float(bits[-1])]
        columns = zip(values, bits.tolist(), ending, entropies.tolist(), seconds, strict=False)
        rows += [
            {**place, "note": counted[voice] + note, column: value, "model": name}
            | {"information": information, "end_information": end, "entropy": entropy}
            | {"seconds": time}
            for note, (value, information, end, entropy, time) in enumerate(columns, 1)
        ]
        counted[voice] += count
    return rows


def idyom_rows(rows: list[Row]) -> list[Row]:
    """Convert the result of `note_rows` to the column names of IDyOM's output.

    IDyOM has used both `information.content` and `ic` for the same value, so both are written.
    """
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
            "ic": row["information"],
            "seconds": row["seconds"],
        }
        for row in rows
    ]
