"""Tables that fit any page: each cell knows its heading, so that rows can stack on a phone."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import pandas as pd
from markupsafe import Markup

from cogmaze.report.wording import number

NAME = "name"
"""In place of a number's form: text that is a model's or a parameter's name."""
MAX_SHORT_ROWS, MAX_SHORT_CHARACTERS = 20, 1800
"""A table with no more is printed on one page."""
MAX_UNBROKEN = 20
PIECE_OF_A_NAME = re.compile(r".[^+._]{0,31}[._]?", re.DOTALL)


def as_html(rows: Any, columns: Sequence[Sequence[str]], file: str = "", note: str = "") -> Markup:
    """Write a DataFrame, or a list of rows.

    A column is (heading, key) for words, or (heading, key, form). Any that the rows lack, or
    leave blank throughout, is left out. `file` names the saved table that it comes from.
    """
    rows = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else rows
    if not rows:
        return Markup()
    cells = {
        (heading, _kind(*form)): texts
        for heading, key, *form in columns
        if key in rows[0] and set(texts := [_text(row[key], *form) for row in rows]) - {""}
    }
    head = "".join(f"<th{kind}>{escape(heading)}</th>" for heading, kind in cells)
    openings = [f'<td{kind} data-label="{escape(heading)}">' for heading, kind in cells]
    lines = (
        "".join(f"{a}{with_breaks(text)}</td>" for a, text in zip(openings, row, strict=True))
        for row in zip(*cells.values(), strict=True)
    )
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    said = " ".join(filter(None, [note, file and f"From {file}.csv."]))
    caption = f"<caption>{escape(said)}</caption>" if said else ""
    size = sum(len(text) for texts in cells.values() for text in texts)
    is_short = len(rows) <= MAX_SHORT_ROWS and size <= MAX_SHORT_CHARACTERS
    table = '<table class="short">' if is_short else "<table>"
    return Markup(f"{table}{caption}<thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>")


def with_breaks(text: str) -> Markup:
    """Escape a cell's text, and let a long name break between its pieces. Words stay whole."""
    words = (
        "<wbr>".join(map(escape, PIECE_OF_A_NAME.findall(word)))
        if len(word) > MAX_UNBROKEN
        else escape(word)
        for word in text.split(" ")
    )
    return Markup(" ".join(words))


def _kind(form: str = "") -> str:
    return f' class="{"name" if form == NAME else "n"}"' if form else ""


def _text(value: Any, form: str = NAME) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    return str(value) if form == NAME else number(value, form)
