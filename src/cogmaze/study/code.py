"""The user's own code, as it is kept with results."""

import inspect
from collections.abc import Iterable
from contextlib import suppress
from modulefinder import ModuleFinder
from pathlib import Path

from cogmaze.rules.library import RuleSource
from cogmaze.task.views import Feature


def gather_code(sources: Iterable[RuleSource]) -> dict[str, str]:
    """Return texts by file name. A source whose names are taken gets a numbered folder."""
    code: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        # A class typed at a prompt has no source to keep.
        with suppress(OSError, TypeError):
            texts = _read(source)
            clashes = any(code.get(name, text) != text for name, text in texts.items())
            code |= {f"{number}/" * clashes + name: text for name, text in texts.items()}
    return code


def _read(source: RuleSource) -> dict[str, str]:
    if isinstance(source, type | Feature):
        item = source.function if isinstance(source, Feature) else source
        return {f"{item.__name__}.py": inspect.getsource(item)}
    path = Path(source)
    finder = ModuleFinder([str(path.parent)], excludes=["cogmaze"])
    # An import that is never carried out may name a file that is broken.
    with suppress(ImportError, SyntaxError):
        finder.run_script(str(path))
    found = (Path(getattr(module, "__file__", None) or "") for module in finder.modules.values())
    return {
        file.relative_to(path.parent).as_posix(): file.read_text("utf-8", errors="replace")
        for file in (path, *(each for each in found if each.suffix == ".py"))
    }
