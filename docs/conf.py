"""How Sphinx builds the manual as a site. `scripts/docs` runs it.

The source folder is the whole checkout, so a relative link means the same on the site as on GitHub.
"""

import inspect
import pkgutil
import re
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

import melogram

project = "melogram"
release = melogram.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "site"]

myst_heading_anchors = 6
myst_fence_as_directive = ["toctree"]
# Quotes stay straight, so that a value such as "top" can be copied from the text.
smartquotes_action = "D"

# In a docstring, a name in single backquotes links to its entry in the reference.
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseException, list, Mapping, Sequence, tuple",
}
napoleon_google_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"melogram {release}"
html_copy_source = False
html_show_copyright = False


def _entry(path: str) -> str:
    """Write the autodoc directive for a function or a class, given its dotted path."""
    module, _, name = path.rpartition(".")
    kind = "class" if inspect.isclass(pkgutil.resolve_name(path)) else "function"
    return f".. currentmodule:: {module}\n\n.. auto{kind}:: {name}\n"


def _expand_names(app: Sphinx, page: str, source: list[str]) -> None:
    """Turn each `api` block, which on GitHub is a plain list of names, into their entries."""

    def entries(block: re.Match[str]) -> str:
        return "```{eval-rst}\n" + "\n".join(map(_entry, block[1].split())) + "```"

    source[0] = re.sub(r"^```api\n(.*?)^```", entries, source[0], flags=re.MULTILINE | re.DOTALL)


def _skip_fields(app: Sphinx, what: str, name: str, member: object, *_: object) -> bool | None:
    """Leave out the fields of a named tuple, which its Attributes section describes."""
    return (inspect.getdoc(member) or "").startswith("Alias for field number") or None


def _add_front_page(app: Sphinx, error: Exception | None) -> None:
    """Make the site's own address lead to the README."""
    if error is None:
        redirect = '<!doctype html><meta http-equiv="refresh" content="0; url=README.html">\n'
        Path(app.outdir, "index.html").write_text(redirect, "utf-8")


def setup(app: Sphinx) -> None:
    for language in ("abc", "csv", "kern"):
        app.add_lexer(language, TextLexer)
    app.connect("source-read", _expand_names)
    app.connect("autodoc-skip-member", _skip_fields)
    app.connect("build-finished", _add_front_page)
