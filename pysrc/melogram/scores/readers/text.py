"""Plain text: trees, a note list, a list of pitches, or a sequence of symbols on each line."""

from melogram.scores import symbols
from melogram.scores.readers import text_of
from melogram.scores.readers.brackets import reader as brackets
from melogram.scores.readers.brackets.syntax import begins_with_tree
from melogram.scores.readers.table import columns, reader
from melogram.scores.score import Score


def read(data: bytes) -> list[Score]:
    """Read trees, a table or a list of pitches if the text looks like that, or else symbols."""
    text = text_of(data)
    if begins_with_tree(text):
        return brackets.read(data)
    if (
        columns.has_header(text)
        or columns.is_pitch_list(text)
        or symbols.are_meant_as_pitches(symbols.words_in(text))
    ):
        return reader.read(data)
    lines = symbols.sequences_in(text)
    return [Score(number=str(number), symbols=line) for number, line in lines.items()]
