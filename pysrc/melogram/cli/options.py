"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from melogram.render import tables
from melogram.scores import reading

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE...",
        help="A corpus name, a piece in one (chorales185:bwv270), a file, a folder or a glob.",
    ),
]
Format = Annotated[tables.Format, Option("--format", help="CSV and JSON keep every digit.")]
Unit = Annotated[Literal["melody", "phrase"], Option(help="What one sentence is.")]
Voice = Annotated[str, Option(help="A voice's number or name, 'top' or 'all'.")]
Ties = Annotated[reading.Ties | None, Option(help="Merge tied notes (default) or keep them apart.")]
Chords = Annotated[
    reading.Chords | None, Option(help="Take a chord's top note (default) or spell it upwards.")
]
Repeats = Annotated[
    reading.Repeats | None, Option(help="Read repeats as written (default) or as played.")
]
Phrases = Annotated[
    reading.Phrases | None,
    Option(help="Take phrases from marks and fermatas (default) or from an ABC file's lines."),
]
Strict = Annotated[bool, Option("--strict", help="Stop at a score that is skipped or repaired.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, help="Cores to use; by default, all.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
Seed = Annotated[int, Option(min=0, help="Fixes every random choice.")]
Alpha = Annotated[
    str,
    Option(metavar="A", help="Every Dirichlet weight; or a grid such as 0.1/1, which is paid for."),
]
Trusted = Annotated[bool, Option("--trusted", help="Run grammar files outside the sandbox.")]
Model = Annotated[
    str | None,
    Option("--model", "-m", help="A name, NAME:OPTION=VALUE or a .pl file; by default, gilbert2."),
]
Models = Annotated[
    list[str] | None,
    Option("--model", "-m", help="A name, NAME:OPTION=VALUE or a .pl file. Repeat for more."),
]
Train = Annotated[
    list[str] | None,
    Option(metavar="SOURCE", help="What to learn from; by default, chorales185. Repeat for more."),
]
Params = Annotated[Path | None, Option(help="A model that `melogram fit -o` saved.")]
Uniform = Annotated[bool, Option("--uniform", help="Leave every switch uniform.")]
Folds = Annotated[int | None, Option(help="Hold out each of so many folds of pieces in turn.")]
Group = Annotated[
    Literal["variants", "label", "none"],
    Option(help="What stays on one side of a held-out split; none is the plain deal."),
]
Method = Annotated[
    str,
    Option(
        help="anneal, bits, exact, zz, zz-nested, irr-mc, irr-ml, irr-mf, irc-oo, bitmask or "
        "sequitur. lzw, bwt, gzip and xz give a size, but no rules."
    ),
]
Transforms = Annotated[
    bool, Option("--transforms", help="Let references be transposed, inverted and so on.")
]
Effort = Annotated[float, Option(help="10 does ten times the work of 1.")]
Figure = Annotated[Path | None, Option(help="Also draw the result, as .svg, .pdf or .png.")]
Over = Annotated[Literal["notation", "roll"], Option(help="How a figure shows the notes.")]
