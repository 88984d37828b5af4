"""No fault in the compilation cache stops a run."""

import os
import re
import time
from pathlib import Path
from types import FunctionType

import numba
import pytest
from numba.core import caching

import cogmaze
from cogmaze.jit import cache, kernel


def double(x):
    return 2 * x


def is_loaded():
    """Call a kernel as a new process would, and say whether its code came from disk."""
    compiled = kernel(FunctionType(double.__code__, globals()))
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    cache._warn_not_saved.cache_clear()
    return tmp_path


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:-99], lambda code: code[:999] + bytes(64) + code[1063:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_damaged_code_is_compiled_again_and_mended(folder, damage):
    assert [is_loaded(), is_loaded()] == [False, True]
    (path,) = folder.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_no_compiled_code_goes_round_this_cache():
    files = Path(cogmaze.__file__).parent.rglob("*.py")
    users = [
        path.parent.name
        for path in files
        if re.search(r"\bn?jit\(|@n?jit", path.read_text("utf-8"))
    ]
    assert users == ["jit"]


def test_a_full_disk_costs_only_the_saving(monkeypatch, caplog):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert [is_loaded(), is_loaded()] == [False, False]
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


def test_having_nowhere_to_write_costs_only_the_saving(monkeypatch, caplog):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert not is_loaded()
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_only_code_that_has_long_lain_unused_is_pruned(folder):
    is_loaded()
    (used,) = folder.glob("*/*")
    unused, other = used.with_name("earlier.nbc"), used.with_name("module.pyc")
    long_ago = time.time() - (cache.DAYS_KEPT + 1) * 24 * 3600
    for path in (used, unused, other):
        path.touch()
        os.utime(path, (long_ago, long_ago))
    assert is_loaded()
    kernel(FunctionType(double.__code__, globals()))(0.5)
    assert [path.exists() for path in (used, unused, other)] == [True, False, True]
