"""Which column of a sheet holds what."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from cogmaze.data.cells import SECONDS_IN, Column, fold
from cogmaze.data.diagnostics import Diagnostics, quote
from cogmaze.data.sheet import Sheet, split_header
from cogmaze.errors import CogmazeError, listing, look_up
from cogmaze.task.task import Task


@dataclass(frozen=True)
class Role:
    """Something that a column can hold.

    `synonyms` are headers that can mean nothing else. `doubtful` matches headers that might
    mean it: to pass over such a column would merge animals or lose times, so we ask.
    """

    name: str
    synonyms: tuple[str, ...] = ()
    doubtful: str = ""
    required: bool = False


_ANIMALS = ("subject", "subj", "animal", "rat", "mouse", "participant")
SUBJECT = Role(
    "subject",
    tuple(name + end for name in _ANIMALS for end in ("", "_id", "id", "_name", "_no", "_number")),
    doubtful=r"^(id|name|sub|pid)$|subj|animal|participant|(^|_)(rat|mouse)(_|$)",
)
SESSION = Role(
    "session",
    ("session_id", "sessionid", "session_no", "session_number", "sess", "day", "date"),
    doubtful=r"sess|(^|_)(day|date)(_|$)",
)
_REWARD = Role("reward", ("rewarded", "rewards"), required=True)
_SIMULATED = Role("simulated")


def table_roles(task: Task) -> list[Role]:
    """Return the roles in a task's visit table or trial table. The first says where it went."""
    if trials := task.file.trials:
        timed = ("reaction_time", "rt", "response_time", "duration")
        roles = [
            Role(trials.choice, required=True),
            Role(trials.reaction_time, timed, doubtful=r"latency|react|(^|_)(rt|dur)(_|$)"),
            Role("trial", ("trial_no", "trial_number")),
            *([Role(trials.cue, required=True)] if trials.cue else []),
        ]
    else:
        roles = [
            Role("node", required=True),
            Role("duration", ("travel_time",)),
            Role("time", ("arrival", "arrival_time", "timestamp")),
            Role("departure", ("departure_time",)),
            Role("visit"),
        ]
    roles += [SUBJECT, SESSION, _REWARD, _SIMULATED]
    taken = {role.name for role in roles}
    return roles + [Role(name) for name in task.context_columns if name not in taken]


@lru_cache(maxsize=10_000)
def key(header: str) -> str:
    return split_header(header)[0]


class Layout:
    """The roles to look for, and the headers that the user gave them. "" means no column."""

    def __init__(self, roles: Iterable[Role], chosen: Mapping[str, str]) -> None:
        self.roles = {role.name: role for role in roles}
        self.chosen = {
            look_up(name, self.roles, "column role"): str(header) for name, header in chosen.items()
        }
        synonyms = [name for role in self.roles.values() for name in role.synonyms]
        self._known = {key(name) for name in (*self.roles, *synonyms, *self.chosen.values())} - {""}

    def recognises(self, header: str) -> bool:
        return key(header) in self._known

    def fits(self, sheet: Sheet) -> bool:
        """Say whether a sheet looks like data, rather than a workbook's page of remarks."""
        required = (self.chosen.get(r.name, r.name) for r in self.roles.values() if r.required)
        return not {key(c.header) for c in sheet.columns}.isdisjoint(map(key, required))

    def assign(
        self, sheet: Sheet, diagnostics: Diagnostics, settled: Iterable[str] = ()
    ) -> tuple[dict[str, Column], list[Column]]:
        """Return the column of each role that has one, and the columns left over.

        The roles in `settled` are known from elsewhere, and get no column.
        """
        found: dict[str, Column] = {}
        spare = list(sheet.columns)
        problems = []
        open_roles = [r for r in self.roles.values() if r.name not in settled]
        open_roles.sort(key=lambda role: role.name not in self.chosen)
        for search in (self._by_name, self._by_synonym):
            for role in list(open_roles):
                matches = search(role, spare)
                if len(matches) > 1:
                    problems.append(
                        f"{_headers(matches)} could each be the {role.name} column. Remove one, "
                        f'or choose with --column "{role.name}={matches[0].header}".'
                    )
                if matches:
                    found[role.name] = matches[0]
                    spare = [column for column in spare if column is not matches[0]]
                    open_roles.remove(role)
                    if search == self._by_synonym:
                        diagnostics.note(
                            f'The column "{matches[0].header}" is read as {role.name}.'
                        )
        problems += filter(None, (self._miss(role, sheet, spare) for role in open_roles))
        if problems:
            raise CogmazeError("\n".join(f"{sheet.name}: {problem}" for problem in problems))
        return found, spare

    def _by_name(self, role: Role, columns: list[Column]) -> list[Column]:
        name = self.chosen.get(role.name, role.name)
        exact = [column for column in columns if fold(column.header) == fold(name)]
        return exact or [column for column in columns if name and key(column.header) == key(name)]

    def _by_synonym(self, role: Role, columns: list[Column]) -> list[Column]:
        synonyms = () if role.name in self.chosen else role.synonyms
        return [column for column in columns if key(column.header) in synonyms]

    def _miss(self, role: Role, sheet: Sheet, spare: list[Column]) -> str | None:
        """Say what is wrong with having no column for a role, if anything is."""
        if role.required or self.chosen.get(role.name):
            return (
                f'there is no column "{self.chosen.get(role.name) or role.name}" among '
                f"{_headers(sheet.columns)}. If it has another name, pass --column "
                f"{role.name}=NAME; if this is another kind of table, check --task."
            )
        if role.doubtful and role.name not in self.chosen:
            return ask_about(role.name, role.doubtful, spare)
        return None


def ask_about(role: str, doubtful: str, spare: Iterable[Column]) -> str | None:
    """Return a question about the first unused column whose header suggests a role."""
    for column in spare:
        if re.search(doubtful, key(column.header)):
            return (
                f'there is no column "{role}", but there is {quote(column.header)}. If that is '
                f'it, pass --column "{role}={column.header}"; if not, pass --column {role}=.'
            )
    return None


def seconds_in_unit(column: Column, time_unit: str | None) -> float | None:
    """Return the seconds in a unit of a column's numbers, or None if nothing states the unit."""
    stated = SECONDS_IN.get(column.unit)
    if time_unit is None:
        return stated or (1.0 if column.is_clock else None)
    given = SECONDS_IN.get(fold(time_unit))
    if given is None:
        raise CogmazeError(f'there is no time unit "{time_unit}". Use s, ms or min.')
    if stated not in (None, given):
        raise CogmazeError(
            f'"{column.header}" is in {column.unit}, but --time-unit says {time_unit}. Drop one.'
        )
    return given


def _headers(columns: Iterable[Column]) -> str:
    return listing(quote(column.header) for column in columns)
