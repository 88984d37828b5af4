"""Names of nodes, options and cues: which one a spelling means, and how to write one plainly."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from cogmaze.errors import CogmazeError, listing, look_up

NOT_AVAILABLE = ("", "-", "na", "n/a", "#n/a", "nan", "null")
"""The ways in which people and programs write a missing value."""

_NO = (*NOT_AVAILABLE, "0", "no", "n", "false", "f", "none")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]\d+)?")
_MARKS = {"-": "minus", "−": "minus", "+": "plus", ".": "dot"} | dict.fromkeys("()[]{}", "")


def fold(text: str) -> str:
    """Normalise a name for comparison, so that "LF " equals "lf", and "1" equals "1.0"."""
    return whole(unicodedata.normalize("NFKC", text).strip().casefold().replace("−", "-"))


def whole(text: str) -> str:
    """Drop the decimals that a spreadsheet adds to a whole number."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def says_yes(cell: str) -> bool:
    """Read a cell of a flag such as `probe` or `simulated`. Any text but a no or a blank is yes."""
    return fold(cell) not in _NO


def plain_name(node: str) -> str:
    """Return the letters and digits of a name."""
    return re.sub(r"[\W_]", "", node)


class Names:
    """A list of distinct names, in which to look up exact or loose spellings.

    Names may differ only in case or in form, as ``T`` and ``t``, or ``1`` and ``1.0``, do.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(dict.fromkeys(names))
        self._spelt: list[dict[Hashable, list[str]]] = [defaultdict(list) for _ in range(3)]
        for name in self.names:
            for spelt, key in zip(self._spelt, _keys(name), strict=True):
                spelt[key].append(name)

    def fitting(self, text: str, *, is_number: bool = False) -> list[str]:
        """Return the name with exactly this spelling, or else all that match it loosely.

        `is_number` says that the text was stored as a number, which has lost its spelling.
        """
        keys = _keys(text)
        found = [spelt.get(key) for spelt, key in zip(self._spelt, keys, strict=True)]
        if is_number and isinstance(keys[-1], float):
            found = found[-1:]
        return next(filter(None, found), [])

    def only(self, text: str) -> str | None:
        """Return the name that a spelling means, if exactly one fits."""
        fits = self.fitting(text)
        return fits[0] if len(fits) == 1 else None

    def look_up(self, text: str, kind: str) -> str:
        """Return the name that a spelling means. Raise an error if none or several fit."""
        if len(fits := self.fitting(text)) > 1:
            raise CogmazeError(f'The {kind} "{text}" {could_be(fits)}')
        return fits[0] if fits else look_up(text, self.names, kind)


def could_be(fits: Sequence[str]) -> str:
    return f"could be any of {listing(fits)}. Spell it exactly as the task does."


def _keys(text: str) -> tuple[Hashable, ...]:
    """Return a name as it is spelt, as it is loosely spelt, and as the number that it may be."""
    loose = fold(text)
    number = float(loose) if _NUMBER.fullmatch(loose) and len(loose) < 16 else loose
    return unicodedata.normalize("NFC", text), loose, number


def plain_spellings(nodes: Sequence[str]) -> dict[str, str]:
    """Spell each node in letters and digits, so that no two are alike in any letter case.

    Marks are left out, except from nodes that need them to differ: ``CS+`` and ``CS-`` become
    ``CSplus`` and ``CSminus``, ``1_1`` beside ``11`` becomes ``1x1``, and ``T`` beside ``t``
    becomes ``capT``.
    """
    spelt = {node: plain_name(node) for node in nodes}
    settled = set(nodes) - _alike(spelt)
    for node in _alike(spelt):
        spelt[node] = re.sub(r"[\W_]", lambda mark: _MARKS.get(mark[0], "x"), node) or "x"
    for node in _alike(spelt) - settled:
        spelt[node] = "".join(f"cap{c}" if c.isupper() else c for c in spelt[node])
    unsettled = _alike(spelt) - settled
    taken = {spelt[node].casefold() for node in nodes if node not in unsettled}
    for node in sorted(unsettled):
        endings = ("", *(f"v{n}" for n in range(2, len(nodes) + 2)))
        spelt[node] += next(end for end in endings if spelt[node].casefold() + end not in taken)
        taken.add(spelt[node].casefold())
    return spelt


def _alike(spelt: dict[str, str]) -> set[str]:
    """Return the nodes whose spelling is empty, or the same as another's in any letter case."""
    uses = Counter(["", *map(str.casefold, spelt.values())])
    return {node for node, spelling in spelt.items() if uses[spelling.casefold()] > 1}
