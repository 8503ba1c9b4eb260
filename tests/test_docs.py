"""The examples in the manual run, and print what the manual says.

A block that follows a line ending in a file's name and a colon is saved as that file, or added to
it if the line says "Add to". Blocks of `pycon` and `console` are then run as doctests.
"""

import doctest
import re
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    assert len(BLOCK.findall(text)) == text.count("```") / 2
    for lead, language, code in BLOCK.findall(text):
        if saved := re.search(r"`([\w./-]+\.\w+)`:$", lead):
            with Path(saved[1]).open("a" if "Add to" in lead else "w") as file:
                file.write(code)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        elif language == "console":
            for command, expected in re.findall(
                r"^\$ melogram (.*)\n((?:(?!\$ ).*\n)*)", code, re.M
            ):
                outcome = cli(*shlex.split(command, comments=True))
                printed = outcome.err if outcome.status else outcome.out
                assert (outcome.status == 0) != expected.startswith("error"), printed
                assert not expected or doctest.OutputChecker().check_output(
                    expected, printed, FLAGS
                ), printed
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()


def test_the_notebook(tmp_path):
    notebook = nbformat.read(CHECKOUT / "docs/tour.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    kinds = [
        kind
        for cell in notebook.cells
        for it in cell.get("outputs", ())
        for kind in it.get("data", ())
    ]
    assert (kinds.count("image/svg+xml"), kinds.count("image/png")) == (4, 3)
    assert "<iframe" in notebook.cells[-1].outputs[0].data["text/html"]
