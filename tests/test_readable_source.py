"""The rules that keep the source readable, where no linter has them."""

import ast
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from radon.visitors import ComplexityVisitor

ROOT = Path(__file__).parents[1]
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"]["root_packages"]
MOST_COMPLEX = 19


@pytest.fixture(scope="module")
def trees():
    files = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    return {str(file.relative_to(ROOT)): ast.parse(file.read_text(encoding="utf-8")) for file in files}


def nodes(trees, kind):
    return [(name, node) for name, tree in trees.items() for node in ast.walk(tree) if isinstance(node, kind)]


def test_the_source_has_no_import_circle():
    """Imports inside functions and under `TYPE_CHECKING` count too. A failure names the modules of one circle."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["sheets.cells.rows"]
    TopologicalSorter(imports).prepare()


def test_no_function_is_too_complex(trees):
    """The measure is radon's cyclomatic complexity, which `radon cc -s FILE` prints."""
    functions = nodes(trees, ast.FunctionDef)
    scores = {
        f"{name}: {node.name}": ComplexityVisitor.from_ast(node).functions[0].complexity for name, node in functions
    }
    assert scores and {name: score for name, score in scores.items() if score > MOST_COMPLEX} == {}


def test_no_text_or_list_is_multiplied_by_a_truth_value(trees):
    def is_text_or_list(node):
        return isinstance(node, ast.JoinedStr | ast.List) or isinstance(getattr(node, "value", None), str)

    def is_a_truth_value(node):
        is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("bool", "all", "any")
        return is_call or isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Attribute)

    products = [(name, node) for name, node in nodes(trees, ast.BinOp) if isinstance(node.op, ast.Mult)]
    found = [f"{name}:{n.lineno}" for name, n in products if is_text_or_list(n.left) and is_a_truth_value(n.right)]
    assert products and found == []
