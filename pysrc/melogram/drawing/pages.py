"""Helpers for HTML pages. Every value given to a template is escaped, unless it is Markup."""

from pathlib import Path
from typing import Any

import jinja2

from melogram.drawing import tables
from melogram.libraries import pd


def fill(template: Path, **values: Any) -> str:
    """Render a template, which may include the files beside it and those that all pages share."""
    folders = jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("templates")])
    environment = jinja2.Environment(loader=folders, autoescape=True)
    return environment.get_template(template.name).render(values)


def table(frame: "pd.DataFrame") -> dict[str, Any]:
    """Give a table in the form that the macro `table` takes."""
    columns = [tables.shown(name, values) for name, values in tables.columns_of(frame).items()]
    return {"heads": list(frame.columns), "rows": list(zip(*columns, strict=True))}
