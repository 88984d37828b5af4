"""Pieces of the methods' sentences."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape


def either(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def define(name: str) -> str:
    """Mark the place where a name is defined, between two control characters."""
    return f"\x02{name}\x03"


def as_html(paragraph: str) -> Markup:
    """Escape a paragraph, and set each name in italics where it is defined."""
    return Markup(re.sub("\x02(.*?)\x03", r"<dfn>\1</dfn>", str(escape(paragraph))))
