"""The commands on models."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

import melogram as mg
from melogram.cli.binding import Call, command
from melogram.cli.printing import Figure, Format, Over, check_figure, remark, show, show_rows


@command()
def compare(call: Call, figure: Figure = None, style: Format = "table") -> None:
    """Rank models by the bits that each needs for the same melodies."""
    check_figure(figure)
    show(table := call(), style)
    if figure:
        mg.save_figure(mg.plot_comparison(table), figure)


@command()
def parse(
    call: Call,
    rows: Annotated[
        Literal["parses", "notes", "nodes", "spans"],
        Option("--show", help="Trees; each note's role; each tree's nodes; or every span."),
    ] = "parses",
    reductions: Annotated[
        Path | None, Option(help="Write each melody, level by level, as MusicXML or MIDI.")
    ] = None,
    figure: Figure = None,
    over: Over = "notation",
    style: Format = "table",
) -> None:
    """Parse each melody or phrase into its best trees."""
    check_figure(figure)
    _check_scores(reductions)
    found = call()
    if reductions:
        _save(call, found.reductions(), reductions)
    if (rows, style) == ("parses", "table"):
        print(found)
    else:
        show(found.table(rows), style)
    if figure:
        mg.save_figure(mg.plot_tree(found, over=over), figure)


@command()
def evaluate(
    call: Call,
    style: Format = "table",
) -> None:
    """Score models' trees, or their phrases, against an analyst's."""
    show(call(), style)


@command(without=("decay", "fixed"))
def fit(
    call: Call,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the model as JSON.")] = None,
    figure: Figure = None,
    switch: Annotated[str | None, Option(help="Which switch, or name, to draw.")] = None,
    rows: Annotated[
        Literal["switches", "weights"], Option("--show", help="Switches, or features' weights.")
    ] = "switches",
    style: Format = "table",
) -> None:
    """Learn a model's switches or weights, and show them."""
    from melogram.models import storage

    check_figure(figure)
    call.check_outputs(output)
    if output:
        storage.check_path(output)
    fitted = call()
    if output:
        fitted.save(output)
    show(getattr(fitted, rows), style)
    if figure:
        mg.save_figure(mg.plot_switches(fitted, switch), figure)
    remark(repr(fitted).strip("<>").removeprefix("FittedModel "), call.quiet)


@command()
def induce(
    call: Call,
    output: Annotated[Path, Option("--output", "-o", help="Write the grammar to this .pl file.")],
    style: Format = "table",
) -> None:
    """Grow a grammar from gilbert2, keeping each change that saves bits."""
    show(call().steps, style)
    remark(f"Wrote {output}", call.quiet)


@command()
def sample(
    call: Call,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write them as MusicXML or MIDI.")
    ] = None,
    style: Format = "table",
) -> None:
    """Draw new melodies from a model."""
    _check_scores(output)
    drawn = call()
    if output:
        _save(call, drawn, output)
    if drawn[0].symbols is None:
        show(mg.notes(drawn), style)
    else:
        show_rows([{"piece": it.name, "symbols": " ".join(map(str, it))} for it in drawn], style)


@command()
def surprise(call: Call, figure: Figure = None, style: Format = "table") -> None:
    """Give each note's information content and entropy, from the notes before it."""
    check_figure(figure)
    if figure and call.given["show"] != "notes":
        raise mg.MelogramError("--figure draws the information of the notes: leave out --show")
    show(table := call(), style)
    if figure:
        mg.save_figure(mg.plot_information(table), figure)


@command()
def analyse(
    call: Call,
    rows: Annotated[
        Literal["agreement", "index", "bits", "spans"], Option("--show", help="What to print.")
    ] = "agreement",
    style: Format = "table",
) -> None:
    """Show both analyses on the score, and measure where they agree."""
    show(getattr(call(), {"bits": "note_bits", "spans": "rule_spans"}.get(rows, rows))(), style)
    output = call.given["output"]
    remark(f"Wrote {output}" if output else "Add -o report.html to see the score.", call.quiet)


@command()
def run(
    call: Call,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs, and run none.")] = False,
    style: Format = "table",
) -> None:
    """Run a grid of corpora, models and options, or go on with one. Exits with 1 if a job fails."""
    if dry_run:
        show(call(mg.dry_run), style)
        return
    found = call()
    show(found["differences"], style)
    remark(f"The tables and summary.html are in {found.folder}", call.quiet)
    raise typer.Exit(int(not found["failures"].empty))


def _check_scores(path: Path | None) -> None:
    """Check a path for scores before any work is done. Their own names are known only after it."""
    if path:
        from melogram import saving
        from melogram.drawing.scores import check_suffix

        check_suffix(path)
        saving.check(path)


def _save(call: Call, pieces: Any, path: Path) -> None:
    from melogram.drawing.scores import paths_for

    call.check_outputs(*paths_for(pieces, path))
    paths = mg.save(pieces, path)
    remark(f"Wrote {paths[0]}" + f" and {len(paths) - 1} more" * (len(paths) > 1), call.quiet)
