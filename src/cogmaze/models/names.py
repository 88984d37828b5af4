"""The one place where a model's name is taken apart: ``Map[@view][:cue].Rule[+part...]``."""

import re
from typing import NamedTuple

from cogmaze.errors import CogmazeError

_WORD = re.compile(r"([^@:]+)(?:@([^@:]+))?(:cue)?", re.IGNORECASE)


class Word(NamedTuple):
    """A map or a part, with the view that is written after it."""

    head: str
    features: tuple[str, ...]
    cued: bool


class Name(NamedTuple):
    """A model's name, parsed."""

    representation: Word | None
    """None where only the parts are named."""
    parts: tuple[Word, ...]


def parse_name(text: str) -> Name:
    representation, dot, parts = text.strip().partition(".")
    if not dot:
        representation, parts = "", representation
    return Name(
        parse_word(representation) if dot else None, tuple(map(parse_word, parts.split("+")))
    )


def parse_word(text: str) -> Word:
    if not (match := _WORD.fullmatch(text.strip())):
        raise CogmazeError(
            f'"{text}" is not a map or a part. Write a name as in Turns@2.DRL+habit@1+bias@turn, '
            "with :cue after any view that has the cue too."
        )
    return Word(match[1], parse_view(match[2]) if match[2] else (), bool(match[3]))


def parse_view(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip() for name in text.split(",")))
