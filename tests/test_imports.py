"""import-linter checks the layers. This adds that no files import each other in a circle."""

from graphlib import TopologicalSorter

import pytest


def test_no_files_import_each_other_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("cogmaze", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "cogmaze.task.task" in imports["cogmaze.data.subject"]
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
