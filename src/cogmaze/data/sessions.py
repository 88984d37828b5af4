"""Putting a subject's sessions in the order in which they were run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from cogmaze.data.files import natural
from cogmaze.errors import CogmazeError, listing

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?<!\d)(\d{{1,4}}([./-])\d\d?\2\d{{1,4}}|\d{{4}}_\d\d_\d\d|\d\d_\d\d_\d{{4}}|\d{{8}}|\d{{6}}"
    rf"|\d\d?\W?{_MONTH}(?:\W?\d{{2,4}})?|{_MONTH}\W?\d\d?(?:\W+\d{{4}})?|\d\d?/\d\d?)(?!\d)",
    re.IGNORECASE,
)
_DATE_FORMATS = (
    *(
        gap.join(f"%{field}" for field in order)
        for order in ("Ymd", "dmY", "mdY", "ymd", "dmy", "mdy", "dbY", "dby", "bdY")
        for gap in (" ", "")
    ),
    *("%d %b", "%b %d", "%d%b", "%b%d", "%d %m", "%m %d"),
)


@lru_cache(maxsize=1000)
def order_sessions(labels: tuple[str, ...], *, listed_in_order: bool) -> tuple[str, ...]:
    """Sort sessions by the numbers or dates in their labels.

    `listed_in_order` says that they stand in one table, whose order settles what the labels
    leave open. The order of files settles nothing: a shell lists them alphabetically.
    """
    if len(labels) == 1:
        return labels
    orders = {
        tuple(sorted(labels, key=dict(zip(labels, keys, strict=True)).__getitem__))
        for keys in _readings(labels)
    }
    if listed_in_order and (labels in orders or not orders):
        return labels
    if len(orders) == 1:
        return orders.pop()
    cause = "can be read in more than one order" if orders else "do not say which came first"
    raise CogmazeError(
        f"the sessions {listing(labels, 4)} {cause}. Number them, or write dates as 2024-01-31."
    )


def _readings(labels: Sequence[str]) -> Iterator[Sequence[Any]]:
    """Yield sort keys for each way in which all the labels can be read."""
    dates = [_spell_date(found[0]) for label in labels if (found := _DATE.search(label))]
    are_dates = False
    for form in _DATE_FORMATS if len(dates) == len(labels) else ():
        with suppress(ValueError):
            # A leap year, so that 29 February is a date even when no year is given.
            days = [
                datetime.strptime(date, form)
                if "%y" in form.lower()
                else datetime.strptime(f"2000 {date}", f"%Y {form}")
                for date in dates
            ]
            # Unseparated digits may fit a form only by dropping a zero: 010224 as the year 102.
            if not dates[0].isdigit() or [day.strftime(form) for day in days] == dates:
                yield list(zip(days, map(natural, labels), strict=True))
                are_dates = True
    if are_dates:
        return
    keys = [natural(label) for label in labels]
    if len({key[::2] for key in keys}) == 1 or all(key[0] == "" for key in keys):
        yield keys
    with suppress(ValueError):
        yield [float(label) for label in labels]


def _spell_date(text: str) -> str:
    return re.sub(r"([a-z]{3})[a-z]+", r"\1", re.sub(r"[\W_]+", " ", text.lower()))
