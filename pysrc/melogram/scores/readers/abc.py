"""ABC notation, read as version 2.1 of its standard says.

music21's parser ignores inline keys, takes some decorations for notes and loses others, and drops
line ends, so the text is read here. This module finds the tunes and their lines.
"""

import re

from melogram.scores.readers import text_of
from melogram.scores.readers.abc_tune import Tune, is_music
from melogram.scores.score import ReadError, Score

# "A:|" is a note before a repeat sign, not a field.
_FIELD = re.compile(r"([A-Za-z+]) ?:(?![|:])(.*)")
_COMMENT = re.compile(r'("[^"]*"|\\%)|%.*')
_INHERITED = "ILMU"


def read(data: bytes) -> list[Score]:
    """One score for each tune. A tune that cannot be read has a fault, and the others go on."""
    defaults: list[tuple[str, str]] = []
    tunes: list[Tune] = []
    paused = typeset = False
    for number, line in enumerate(re.split(r"\r\n?|\n", text_of(data)), 1):
        line = line.strip()
        if line.startswith("%%begin") or typeset:
            typeset = not line.startswith("%%end")
            continue
        if not line:
            paused = True
            continue
        line = "I:" + line[2:] if line.startswith("%%") else line
        if "%" in line:
            line = _COMMENT.sub(lambda found: found[1] or "", line).rstrip()
        field = _FIELD.match(line)
        letter, value = (field[1], field[2].strip()) if field else ("", "")
        in_body = bool(tunes) and tunes[-1].begun
        # People leave out X:, and put empty lines inside a tune.
        headed = letter in ("T", "K") and not tunes
        if letter == "X" or headed or (letter == "T" and paused and in_body):
            tunes.append(Tune(value if letter == "X" else str(len(tunes) + 1), defaults))
        if not tunes:
            defaults += [(letter, value)] * (bool(letter) and letter in _INHERITED)
        elif field:
            tunes[-1].take(number, value, letter)
            paused = paused and letter not in "XTK"
        elif line and (is_music(line) or (in_body and not paused)):
            tunes[-1].take(number, line)
            paused = False
        elif in_body and line.count("|") > 1:
            tunes[-1].score.warnings.append(f"line {number}: left out, as text between tunes")
    if not tunes:
        raise ReadError("it has no tune: a tune begins with X: and has a K: line")
    return [tune.finish() for tune in tunes]
