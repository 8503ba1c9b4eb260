"""ABC notation, read as versions 2.1 and 2.2 of its standard and the guide to abc2midi describe it.

music21's parser ignores inline keys, takes some decorations for notes and loses others, and drops
line ends, so the text is read here. This module finds the tunes and their lines.
"""

import re
from collections.abc import Iterator

from melogram.scores.readers import text_of
from melogram.scores.readers.abc.tokens import is_music
from melogram.scores.readers.abc.tune import LEFT_OUT, MUSIC, Line, Tune
from melogram.scores.score import ReadError, Score

# "A:|" is a note before a repeat sign, but "w:|" is a field, since it may stand in a tune's body.
_FIELD = re.compile(r"([IKLMmNPQRrsTUVWw+]|[A-Za-z](?! ?:[|:])) ?:(.*)")
_COMMENT = re.compile(r'("[^"]*"|\\%)|%.*')
_INHERITED = frozenset("ILMUm")
_EMPTY = "empty"


def read(data: bytes) -> list[Score]:
    """Return a score for each tune. A tune that cannot be read has its `fault` set."""
    scores = [Tune(number).read(lines) for number, lines in _tunes(_lines(text_of(data)))]
    if not scores:
        raise ReadError("it has no tune: a tune begins with X: and has a K: line")
    return scores


def _lines(text: str) -> list[Line]:
    """A file's lines, without comments and typeset text, and with continued fields joined."""
    lines: list[Line] = []
    typeset_from = 0
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        line = line.strip()
        if typeset_from or line.startswith(("%%begin", "I:begin")):
            typeset_from = 0 if line.startswith(("%%end", "I:end")) else typeset_from or number
            continue
        if not line:
            lines.append((number, _EMPTY, ""))
            continue
        if "%" in line:
            line = "I:" + line[2:] if line.startswith("%%") else line
            line = _COMMENT.sub(lambda found: found[1] or "", line).rstrip()
        if field := _FIELD.match(line):
            if field[1] != "+":
                lines.append((number, field[1], field[2].strip()))
            elif lines and len(lines[-1][1]) == 1:
                first, letter, value = lines[-1]
                lines[-1] = (first, letter, f"{value} {field[2].strip()}")
        elif line and not (lines and _continues_lyrics(lines[-1], line)):
            lines.append((number, MUSIC, line))
        elif line:
            lines.append((number, "w", line))
    if typeset_from:
        lines.append((typeset_from, LEFT_OUT, "with all that follows, as no %%end closes it"))
    return lines


def _continues_lyrics(before: Line, line: str) -> bool:
    """Whether a line holds words that a backslash has carried over, as ABC 2.0 allows."""
    return before[1] == "w" and before[2].endswith("\\") and not is_music(line)


def _tunes(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    """Each tune's number and lines, which begin with the fields that it takes from the file.

    People leave out X:, and put empty lines inside a tune. So the fields after an empty line wait:
    they are the tune's own if more of its music follows, and otherwise a header for later tunes.
    """
    defaults: list[Line] = []
    waiting: list[Line] = []
    tune: list[Line] = []
    number, count = "", 0
    in_body = paused = False
    for line in lines:
        _, kind, value = line
        if kind == _EMPTY:
            paused = in_body
            continue
        if kind == "X" or (kind in ("T", "K") and not count) or (kind == "T" and paused):
            if count:
                yield number, tune
            defaults += [field for field in waiting if field[1] in _INHERITED]
            count += 1
            number, tune, waiting = value if kind == "X" else str(count), defaults.copy(), []
            in_body = paused = False
        if kind == MUSIC and (paused or not in_body) and not (count and is_music(value)):
            if in_body and value.count("|") > 1:
                tune.append((line[0], LEFT_OUT, "as text between tunes"))
        elif count and (not paused or kind in (MUSIC, "K", LEFT_OUT)):
            if paused:
                tune += waiting
                waiting, paused = [], False
            tune.append(line)
            in_body = in_body or kind == "K"
        else:
            waiting.append(line)
    if count:
        yield number, tune
