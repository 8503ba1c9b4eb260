"""The macros of ABC's m: field, which are replaced in the music before it is read."""

import re

from melogram.scores import pitch
from melogram.scores.readers.abc import tokens
from melogram.scores.score import ReadError

# The standard's limits.
_LONGEST_TARGET, _LONGEST_REPLACEMENT = 31, 200
_NOT_NOTES = r'"[^"]*"|![^!|\s]*!|\[[A-Za-z]:[^\]]*\]'


class Macros:
    """A tune's macros. In a transposing one, n is any note, and h to w are the notes around it."""

    def __init__(self) -> None:
        self._replacements: dict[str, str] = {}

    def define(self, value: str) -> None:
        """Take an m: field, such as ~n2 = (3o/n/m/ n."""
        target, equals, replacement = map(
            str.strip, value.partition(" =" if " =" in value else "=")
        )
        if not target or not equals or target.count("n") > 1:
            raise ReadError(f"m:{value[:40]} is not a macro, such as m: ~G2 = {{A}}G{{F}}G")
        if len(target) > _LONGEST_TARGET or len(replacement) > _LONGEST_REPLACEMENT:
            limits = f"{_LONGEST_TARGET} characters by {_LONGEST_REPLACEMENT}"
            raise ReadError(f"a macro may replace at most {limits}")
        self._replacements[target] = replacement

    def expand(self, line: str) -> str:
        """A line of music with each macro replaced once. Longer targets are tried first."""
        if not self._replacements:
            return line
        targets = sorted(self._replacements, key=lambda target: (-len(target), "n" in target))

        def replace(found: re.Match[str]) -> str:
            if not found.lastindex:
                return found[0]
            target = targets[found.lastindex - 1]
            before, transposes, after = target.partition("n")
            if not transposes:
                return self._replacements[target]
            note = found[0].removeprefix(before).removesuffix(after)
            return _transposed(self._replacements[target], tokens.note(note)[0])

        return re.sub("|".join([*map(_pattern, targets), _NOT_NOTES]), replace, line)


def _pattern(target: str) -> str:
    """Return the regular expression for a macro's target.

    A target that ends in a note or a length must match the whole note, so ~G does not match ~G,2.
    """
    whole = r"(?![\d/,'])" if re.search(r"[A-Ga-gn\d/,']$", target) else ""
    return "(" + re.escape(target).replace("n", "[A-Ga-g][,']*") + ")" + whole


def _transposed(replacement: str, step: int) -> str:
    def written(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        octave, letter = divmod(step + ord(found[1]) - ord("n") - pitch.step_of("C", 4), 7)
        return pitch.LETTERS[letter] + "'" * octave + "," * -octave

    return re.sub(f"{_NOT_NOTES}|([h-w])", written, replacement)
