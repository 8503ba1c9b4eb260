import pytest


@pytest.fixture(autouse=True)
def examples_leave_nothing_behind(request):
    """An example in a docstring may write a file or register a name."""
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setattr("melogram.models.registry._registered", [])
        monkeypatch.setattr("melogram.viewpoints.registry._registered", {})
