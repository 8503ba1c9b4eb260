"""The commands on straight-line grammars, and those that put the grammars to work."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import melogram as mg
from melogram import saving
from melogram.cli.binding import Call, command
from melogram.cli.printing import Figure, Format, Over, check_figure, remark, show, show_rows


@command()
def compress(
    call: Call,
    transform: Annotated[
        list[str] | None, Option(help="Allow just this kind of transform. Repeat for more.")
    ] = None,
    as_bytes: Annotated[bool, Option("--bytes", help="Take any file, byte by byte.")] = False,
    rows: Annotated[
        Literal["grammar", "motifs", "occurrences", "bits", "census"],
        Option("--show", help="The rules; a list of motifs; each use; bits; or local optima."),
    ] = "grammar",
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save one grammar: .json, .pl or .txt.")
    ] = None,
    figure: Figure = None,
    over: Over = "roll",
    style: Format = "table",
) -> None:
    """Find a small straight-line grammar for each piece."""
    check_figure(figure)
    call.check_outputs(output, figure)
    together, transforms = call.given["together"], transform or call.given["transforms"]
    if as_bytes and (together or rows == "census"):
        raise mg.MelogramError("--together and --show census take scores, not --bytes")
    if rows == "census":
        show(call(mg.census), style)
        return
    inputs = call.given["source"] if as_bytes else call.read()
    if (output or figure or rows != "grammar") and len(inputs) > 1 and not together:
        raise mg.MelogramError(
            "-o, --figure and --show take one grammar: name one piece, or add --together"
        )
    if as_bytes:
        found = [call(mg.compress_bytes, source=path, transforms=transforms) for path in inputs]
    else:
        result = call(source=inputs, voice="all", transforms=transforms)
        found = [result] if together else result
    if output:
        found[0].save(output)
    if figure:
        mg.save_figure(mg.plot_rules(found[0], over=over), figure)
    if rows != "grammar":
        show(getattr(found[0], rows.replace("bits", "note_bits"))(), style)
    elif style != "table":
        show_rows([each.row() for each in found], style)
    elif len(found) == 1:
        print(found[0])
    else:
        counts = [{"rules": len(it.rules), "transforms": len(it.transforms)} for it in found]
        show_rows([it.row() | own for it, own in zip(found, counts, strict=True)], style)


@command()
def patterns(
    call: Call,
    rows: Annotated[
        Literal["occurrences", "patterns"], Option("--show", help="What a row is.")
    ] = "occurrences",
    output: Annotated[
        Path | None, Option("--output", "-o", help="Export: .txt for MIREX, .dez for Dezrann.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="Print the scores against annotations in either format.")
    ] = None,
    style: Format = "table",
) -> None:
    """Find themes, motifs and repeated sections, with every occurrence."""
    call.check_outputs(output, also=against)
    if output:
        saving.check_suffix(output, (".txt", ".dez"), "a list of patterns")
    found = call()
    if output:
        found.save(output)
    if against:
        scores = found.score(against)
        show_rows([{"measure": name, "value": value} for name, value in scores.items()], style)
    else:
        show(found.table(rows), style)


@command()
def errors(
    call: Call,
    params: Annotated[Path | None, Option(help="A model that `melogram fit -o` saved.")] = None,
    style: Format = "table",
) -> None:
    """Rank the notes that may be wrong, with a correction for each."""
    if params and call.given["model"]:
        raise mg.MelogramError("--params holds its own model: leave out --model")
    table = call(model=call(mg.load_model, path=params)) if params else call()
    show(table, style)
    if table.attrs["unchecked"]:
        remark("Not every voice was checked; --voice all checks them all.", call.quiet)


@command()
def classify(
    call: Call,
    viewpoint: Annotated[
        list[str] | None, Option(help="Repeat for more; 'thesis' stands for its eight.")
    ] = None,
    rows: Annotated[
        Literal["tunes", "confusion", "distances"], Option("--show", help="What to print.")
    ] = "tunes",
    query: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="Instead, list the tunes nearest to this. Repeat for more."),
    ] = None,
    top: Annotated[int, Option(help="How many tunes to list for a query.")] = 5,
    figure: Figure = None,
    style: Format = "table",
) -> None:
    """Give each tune the label of its nearest neighbour, or of the model that codes it best."""
    check_figure(figure)
    if call.given["model"] and (query or figure or rows == "distances"):
        raise mg.MelogramError(
            "--model measures no distances: leave out --query, --figure and --show distances"
        )
    distances, known = None, dict[Any, Any]()
    if query:
        show(call(mg.nearest), style)
    elif rows == "distances":
        show(distances := call(mg.distances), style, index="piece")
    else:
        table = call()
        known = table.set_index("piece")["label"].dropna().to_dict()
        if rows == "tunes":
            show(table, style)
        else:
            show(mg.confusion(table), style, index="label")
        accuracy, count = table.attrs["accuracy"], table["label"].count()
        how = f"{call.given['folds']}-fold" if call.given["folds"] else "Leave-one-out"
        remark(f"{how} accuracy: {accuracy:.3f} on {count} labelled tunes.", call.quiet)
    if figure:
        distances = call(mg.distances) if distances is None else distances
        mg.save_figure(mg.plot_dendrogram(distances, known), figure)


@command(without=("rules",))
def edit(
    call: Call,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="RULE=CHANGE",
            help="Such as R2=reverse, R2=invert, 'R2=transpose 2' or R2=67,64,60. "
            "Rules are named as by compress with the same options; or write R2,R5 or all. "
            "Repeat for more.",
        ),
    ] = None,
    style: Format = "table",
) -> None:
    """Change a rule of a piece's grammar, and have every occurrence follow."""
    rules = {name.strip().upper(): to for name, _, to in (it.partition("=") for it in rule or ())}
    if len(rules) < len(rule or ()) or not all(rules.values()):
        raise mg.MelogramError("write each rule once, as in --rule R2=reverse")
    show(call(rules=rules).changes, style)
    output = call.given["output"]
    remark(f"Wrote {output}" if output else "Nothing was written: add -o FILE.", call.quiet)
