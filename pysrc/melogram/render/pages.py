"""What the HTML pages share. Whatever goes into a template is escaped, unless it is Markup."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from melogram.render import tables

if TYPE_CHECKING:
    import pandas as pd


def fill(template: str, **values: Any) -> str:
    folder = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(loader=folder, autoescape=True).get_template(template).render(values)


def table(frame: "pd.DataFrame") -> dict[str, Any]:
    """For the macro of this name."""
    columns = [tables.shown(name, values) for name, values in tables.columns_of(frame).items()]
    return {"heads": list(frame.columns), "rows": list(zip(*columns, strict=True))}
