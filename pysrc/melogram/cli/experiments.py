"""The command that runs experiments."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import melogram as mg
from melogram.cli import options
from melogram.cli.printing import remark, show


def run(
    experiment: Annotated[
        str, Argument(metavar="EXPERIMENT", help="A .toml file, or a ready-made one: fig-7-10.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The folder; by default, NAME-results.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs, and run none.")] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this dask scheduler.")
    ] = None,
    trusted: options.Trusted = False,
    jobs: options.Jobs = None,
    quiet: options.Quiet = False,
    style: options.Format = "table",
) -> None:
    """Run a grid of corpora, models and options, or go on with one. Exits with 1 if a job fails."""
    if dry_run:
        show(mg.dry_run(experiment, output, trusted=trusted, jobs=jobs, progress=not quiet), style)
        return
    found = mg.run(
        experiment, output, scheduler=scheduler, trusted=trusted, jobs=jobs, progress=not quiet
    )
    show(found["differences"], style)
    remark(f"The tables and summary.html are in {found.folder}", quiet)
    raise typer.Exit(int(not found["failures"].empty))
