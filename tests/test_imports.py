"""import-linter checks the layers. This adds that no files import each other in a circle."""

import subprocess
import sys
from graphlib import TopologicalSorter

import pytest


def test_no_files_import_each_other_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("cogmaze", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "cogmaze.task.task" in imports["cogmaze.data.subject"]
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_a_report_needs_no_optional_or_slow_library():
    code = "import sys, cogmaze.report.page; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "matplotlib" in imported
    assert imported.isdisjoint(["jax", "optax", "distributed", "pygmo", "h5py", "pynwb"])
    assert "scipy.stats" not in imported
