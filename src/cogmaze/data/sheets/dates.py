"""Reading dates, in every order of day, month and year that fits them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)(?![\d:])"
DATES = tuple(
    re.compile(rf"(?<!\d)(?:{form})(?!\d)", re.IGNORECASE)
    for form in (
        r"\d{4}([._/-])\d\d?\1\d\d?|\d\d?([._/-])\d\d?\2\d{4}|\d\d?([./-])\d\d?\3\d\d?",
        rf"\d{{4}}\W{_MONTH}\W\d\d?|{_DAY}\W{{0,2}}{_MONTH}(?:\W{{0,2}}{_YEAR})?"
        rf"|{_MONTH}\W{{0,2}}{_DAY}(?:\W+\d{{4}})?",
        r"\d{8}",
        r"\d{6}",
        r"\d\d?[./-]\d\d?|\d{4}",
    )
)
"""What may be a date within other text, the surest first."""

_ORDERS = ("Ymd", "dmY", "mdY", "ymd", "dmy", "mdy", "dbY", "dby", "bdY", "Ybd")
_ORDERS_WITHOUT_YEAR = ("db", "bd", "dm", "md")
LEAP_YEAR = 1904
"""The year of dates that give none, so that 29 February is a date."""


def read_dates(texts: Sequence[str]) -> Iterator[list[datetime]]:
    """Yield the days that some dates mean, for each order of day, month and year that fits all."""
    spelt = [_spell(text) for text in texts]
    for order in (*_ORDERS, *_ORDERS_WITHOUT_YEAR):
        for gap in (" ", ""):
            form = gap.join(f"%{field}" for field in order)
            with suppress(ValueError):
                days = [
                    datetime.strptime(f"{LEAP_YEAR} {date}", f"%Y {form}")
                    if order in _ORDERS_WITHOUT_YEAR
                    else datetime.strptime(date, form)
                    for date in spelt
                ]
                # Unseparated digits may fit only by dropping a zero: 010224 as the year 102.
                if gap or [day.strftime(form) for day in days] == spelt:
                    yield days


def _spell(text: str) -> str:
    """Reduce a date to its numbers and three-letter words, separated by spaces."""
    parts = re.findall(r"\d+|[a-z]{3}", re.sub(r"([a-z]{3})[a-z]+", r"\1", text.lower()))
    return " ".join(parts)
