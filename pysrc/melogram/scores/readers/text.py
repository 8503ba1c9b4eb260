"""Plain text: a note list, a bare list of pitches, or a sequence of symbols on each line."""

from melogram.scores import symbols
from melogram.scores.readers import text_of
from melogram.scores.readers.table import columns, reader
from melogram.scores.score import Score


def read(data: bytes) -> list[Score]:
    """Read a table or a list of pitches if the text looks like one, and otherwise symbols."""
    text = text_of(data)
    if (
        columns.has_header(text)
        or columns.is_pitch_list(text)
        or symbols.are_meant_as_pitches(symbols.words_in(text))
    ):
        return reader.read(data)
    lines = symbols.sequences_in(text)
    return [Score(number=str(number), symbols=line) for number, line in lines.items()]
