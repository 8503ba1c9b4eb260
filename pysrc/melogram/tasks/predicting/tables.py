"""Each note's information content and entropy, given only the notes before it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from melogram.libraries import pd
from melogram.models.base import Profile
from melogram.models.message import content_of, place_of
from melogram.scores.piece import Piece

Row = dict[str, Any]


def note_rows(profiles: Iterable[tuple[Piece, Profile]], name: str) -> list[Row]:
    """Return a row for each note, with its information content and entropy under model `name`.

    A melody's last row also has the information of its ending. The information columns together
    add up to the melody's bits.
    """
    rows, counted = [], Counter[tuple[Any, ...]]()
    for melody, (bits, entropies, onset_bits, onset_entropies) in profiles:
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
        if onset_bits is not None and onset_entropies is not None:
            onsets = zip(rows[-count:], onset_bits.tolist(), onset_entropies.tolist(), strict=True)
            for row, information, entropy in onsets:
                row |= {"onset_information": information, "onset_entropy": entropy}
                row["seconds"] = row.pop("seconds")
        counted[voice] += count
    return rows


def as_idyom(table: "pd.DataFrame") -> "pd.DataFrame":
    """Convert a table of `note_rows` to the column names of IDyOM's output.

    IDyOM has used both `information.content` and `ic` for the same value, so both are written. With
    two targets, the plain columns have the sums, and each target has columns of its own.
    """
    parts = {"cpitch": ""} | ({"onset": "onset_"} if "onset_information" in table else {})
    bits, entropy = (
        sum(
            table[prefix + name].fillna(0.0) if prefix else table[name] for prefix in parts.values()
        )
        for name in ("information", "entropy")
    )
    columns = {
        "melody.id": table.groupby(["piece", "voice"], sort=False, dropna=False).ngroup() + 1,
        "note.id": table["note"],
        "melody.name": table["piece"],
        "cpitch": table.get("pitch"),
        "probability": 2.0**-bits,
        "information.content": bits,
        "entropy": entropy,
        "model": table["model"],
        "ic": bits,
    }
    for target, prefix in parts.items() if len(parts) > 1 else ():
        columns[f"{target}.probability"] = 2.0 ** -table[f"{prefix}information"]
        columns[f"{target}.information.content"] = table[f"{prefix}information"]
        columns[f"{target}.entropy"] = table[f"{prefix}entropy"]
    return pd.DataFrame(columns | {it: table[it] for it in ("seconds", "given") if it in table})
