"""The options that several tasks share, each described once.

A public function's signature gives an option its default, and its docstring describes the options
that are its own. The command line and the keys of an experiment are both read off those two.
"""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# The first sentence of a description is also the option's help on the command line.
SHARED = {
    "source": "A corpus name, a piece in one (chorales185:bwv270), a file, a folder or a glob. In "
    "Python it may be anything that `load` takes or returns.",
    "model": "A model's name, NAME:OPTION=VALUE or a .pl file; by default, gilbert2. It may also "
    "be a fitted model.",
    "train": "What the model learns from; by default, chorales185 without the variants of the "
    "melody that it is given. A source that you name is used whole.",
    "params": "A model that ``melogram fit -o`` saved, to use in place of training one. The file "
    "names its own model, so give no other.",
    "uniform": "Leave every switch uniform, in place of training.",
    "folds": "Deal the pieces into this many folds, and score each fold after training on the "
    "others.",
    "group": "What stays on one side of a held-out split: a tune's variants, the pieces of one "
    "label, or none for the plain deal that most papers use. The values are 'variants', 'label' "
    "and 'none'.",
    "unit": "What one sentence is: a melody or a phrase. Figures of different units cannot be "
    "compared.",
    "given": "What the receiver is given, and a model may read: rhythm (onsets, durations and "
    "metre) or key. In Python it is a list, or a text such as 'rhythm+key'. A model that has no "
    "use for it ignores it.",
    "target": "What is coded: pitch, or pitch+onset for the time to each next note too. The "
    "receiver then has the metre, and the place of each melody's first note.",
    "alpha": "The Dirichlet prior's weight for each value of each switch; or a grid such as "
    "0.1/1, of which the best point is chosen and paid for. A dict gives the weights by switch, "
    "with ``'*'`` for the rest.",
    "voice": "A voice's number or name, or top, chords or all. The voice top is the melody, and "
    "chords is the chord symbols. With all, every voice is taken as a melody.",
    "viewpoint": "The viewpoint that turns notes into symbols, such as interval, "
    "interval+duration or chord. It may also be a function from a voice's note array to its "
    "symbols.",
    "seed": "The seed of every random choice.",
    "trusted": "Run grammar files outside the sandbox. They can then do anything that a Prolog "
    "program can.",
    "jobs": "How many cores to use; by default, all.",
    "progress": "Whether to show progress and notices on standard error.",
    "method": "The search for a grammar: anneal, bits, exact, zz, zz-nested, irr-mc, irr-ml, "
    "irr-mf, irc-oo, bitmask or sequitur; or lzw, bwt, gzip or xz, which give a size but no "
    "rules.",
    "transforms": "Let a reference to a rule be transposed, inverted, reversed or varied. True "
    "allows all that mean something in the viewpoint. A list names the kinds, out of translate, "
    "reflect, reverse, mode, delete, substitute and insert. It may also hold functions of your "
    "own, each from a list of symbols to another or to None.",
    "effort": "How much work the methods anneal and exact do, as a multiple of the usual amount. "
    "It is counted in steps, not seconds, so results repeat.",
    "labels": "A file with a row of piece,label for each labelled piece; by default, the labels "
    "in the corpus's manifest. It may also be a dict or a Series.",
    "show": "What a row is: a note; a pitch that could come next, after the last note; or a pitch "
    "in the distribution for each note. The values are 'notes', 'next' and 'distributions'.",
    "idyom": "Name the columns as IDyOM does.",
    "count": "How many melodies to draw.",
    "max_notes": "Abandon a derivation that grows past this many notes, and draw again. A warning "
    "says how many were abandoned.",
    "ax": "The matplotlib axes to draw on; by default, those of a new figure.",
    "over": "How the notes are shown: as 'notation', or as a piano 'roll'.",
}
_HEADING = "Parameters\n----------\n"
_SECTION = re.compile(r"\n\n(?=\w[\w ]*\n---+\n)")


def descriptions(function: Callable[..., Any]) -> dict[str, str]:
    """Describe each parameter of a function, by its docstring or else by `SHARED`."""
    sections = _SECTION.split(inspect.getdoc(function) or "")
    own = next((it.removeprefix(_HEADING) for it in sections if it.startswith(_HEADING)), "")
    entries = re.findall(r"^(\w+)\n((?: +.*\n?)+)", own, re.MULTILINE)
    known = SHARED | {name: " ".join(text.split()) for name, text in entries}
    return {name: known[name] for name in inspect.signature(function).parameters if name != "self"}


def documented(function: Function) -> Function:
    """Complete a function's NumPy-style docstring with the shared options that it takes."""
    if function.__doc__:
        summary, *sections = _SECTION.split(inspect.cleandoc(function.__doc__))
        entries = (
            f"{name}\n{textwrap.fill(text, 96, initial_indent=' ' * 4, subsequent_indent=' ' * 4)}"
            for name, text in descriptions(function).items()
        )
        others = (section for section in sections if not section.startswith(_HEADING))
        function.__doc__ = "\n\n".join([summary, _HEADING + "\n".join(entries), *others])
    return function
