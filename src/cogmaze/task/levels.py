"""The levels of a column that the task does not name, as of groups, conditions or a view."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from cogmaze.errors import CogmazeError, join

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]\d\d?)?", re.ASCII | re.IGNORECASE)
_GAP_IN_A_WORD = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])")
_LONGEST_NUMBER = 24
_RARE = 0.2


@lru_cache(maxsize=100_000)
def level_of(cell: str) -> str:
    """Return the level that a cell names: a word as it is spelt, a number in its shortest form."""
    text = unicodedata.normalize("NFC", cell).strip().replace("−", "-")
    if _NUMBER.fullmatch(text) and len(text) <= _LONGEST_NUMBER:
        return format(Decimal(text.replace(",", ".")).normalize() + 0, "f")
    return text


@lru_cache(maxsize=100_000)
def loose_level(cell: str) -> str:
    """Return a level without case or gaps, so that "Wild type" equals "wild-type".

    A code of one letter, such as "A" or "Dd", keeps its case, since that is how it is told apart.
    """
    level = level_of(cell)
    is_code = len(set(filter(str.isalpha, level.casefold()))) == 1
    return level if is_code else _GAP_IN_A_WORD.sub("", level).casefold()


def check_spellings(column: str, counts: Iterable[tuple[str, int]]) -> None:
    """Raise an error if two levels may be spellings of one.

    `counts` has each cell's text, and how often it occurs.
    """
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in counts:
        if count:
            alike[loose_level(cell).casefold()][level_of(cell)] += count
    for spellings in (each for each in alike.values() if len(each) > 1):
        (usual, most), *_, (odd, fewest) = spellings.most_common()
        if loose_level(usual) == loose_level(odd) or fewest < _RARE * most:
            quoted = join([f'"{each}"' for each in spellings])
            raise CogmazeError(
                f'The column "{column}" has {quoted}. If they are one level, spell them alike, or '
                f'pass --column "words={column}: {odd}={usual}". If they differ, give one another '
                "name in the same way."
            )
