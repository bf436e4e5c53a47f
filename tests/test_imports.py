"""No module imports itself, by however long a way."""

import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp


def test_the_source_has_no_import_circle():
    """Imports inside functions and under `TYPE_CHECKING` count too. A failure names the modules of one circle."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    graph = grimp.build_graph(*project["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["sheets.cells.rows"]
    TopologicalSorter(imports).prepare()
