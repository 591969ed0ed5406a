"""No modules import one another in a circle, not even inside a function or for a type."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

PACKAGE = "perceptron_lab"


def test_there_is_no_import_circle():
    graph = grimp.build_graph(PACKAGE, cache_dir=None)
    # The package itself lists every public name for type checkers, and loads none until it is used.
    modules = graph.modules - {PACKAGE}
    imports = {name: graph.find_modules_directly_imported_by(name) - {name} for name in modules}
    assert any(imports.values())
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as circle:
        pytest.fail(" is imported by ".join(circle.args[1]))
