"""Turning an experiment's tracks into one visit table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaze.arguments import with_options
from cogmaze.data.diagnostics import Diagnostics
from cogmaze.data.sessions import order_sessions
from cogmaze.data.visits import Source
from cogmaze.errors import CogmazeError, at, listing
from cogmaze.task.names import fold, whole
from cogmaze.task.task import Task, load_task
from cogmaze.tracking.account import Account
from cogmaze.tracking.arena import Arena
from cogmaze.tracking.conversion import Conversion
from cogmaze.tracking.exports import ExportReader
from cogmaze.tracking.folders import find_tracks
from cogmaze.tracking.payments import RewardLog, pay_by_rule, pay_from_log
from cogmaze.tracking.session import Session
from cogmaze.tracking.sources import read_tracks
from cogmaze.tracking.track import Settings


@with_options(Settings)
def extract_visits(
    tracks: Source | Iterable[Source],
    task: Task | str | PathLike[str],
    *,
    rewards: Source | None = None,
    **options: Any,
) -> Conversion:
    """Turn tracking into a visit table.

    Parameters
    ----------
    tracks
        Files, folders or DataFrames: tables of time, x and y, exports of EthoVision or ANY-maze,
        or pose files of DeepLabCut, SLEAP or NWB.
    task
        A task with ``[zones]``, or one whose nodes have zone columns in the files.
    rewards
        A log of reward times, on the tracks' clock. Without one, the task's rule is used.
    **options
        Those of `Settings`.

    Returns
    -------
    Conversion
        The visits, the cleaned positions and each session's quality.

    Examples
    --------
    >>> track = next(cogmaze.simulate_tracks(tracked))
    >>> conversion = cogmaze.extract_visits(track.frames, tracked.task)
    >>> conversion.quality["routes"].tolist()
    [70]
    """
    task, diagnostics = load_task(task), Diagnostics()
    if task.file.trials:
        raise CogmazeError(f'"{task.name}" is a task of trials. Tracking needs feeders and edges.')
    reader = ExportReader(task, Settings(**options), diagnostics)
    log_source = rewards if rewards is None or isinstance(rewards, pd.DataFrame) else Path(rewards)
    log = None if log_source is None else RewardLog(log_source, reader.settings, diagnostics)
    sources = [tracks] if isinstance(tracks, str | PathLike | pd.DataFrame) else list(tracks)
    paths = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    files = find_tracks(paths, log_source if isinstance(log_source, Path) else None, reader)
    frames = [source for source in sources if isinstance(source, pd.DataFrame)]

    account = Account(reader.settings, log.used if log else ())
    sessions = _read_sessions([*files, *frames], reader, account)
    account.refuse_unused_options()
    sessions = _in_order(sessions, reader.order)
    if reader.order:
        diagnostics.note("To keep this order of sessions, read the table with --column order=rows.")
    if not any(session.n_trusted for session in sessions):
        raise CogmazeError(
            f"{listing((s.source for s in sessions), 2)}: the animal is never in a zone, as no "
            "frame has a usable point. Are x or y empty or frozen, or is --min-confidence too high?"
        )
    if not any(len(session.stays) for session in sessions):
        raise CogmazeError(
            f"{listing((s.source for s in sessions), 2)}: the animal is never in a zone. See "
            "the zones over the track with cogmaze task show TASK --over FILE."
        )
    paid, origin = (
        pay_from_log(sessions, log, diagnostics) if log else pay_by_rule(sessions, diagnostics)
    )
    if task.is_carried:
        n_trials = sum(session.trial.max(initial=0) for session in sessions)
        hint = "" if task.file.starts else " If some are missing, name the starts in the task file."
        diagnostics.note(f"Trials found: {n_trials:,}. The time in the hand is left out.{hint}")
    quality = pd.DataFrame(map(Session.quality, sessions, paid))
    for row in quality[~(quality.irregular_share <= 0.5)].itertuples():
        note = "few routes were found. Check the zones against the track."
        diagnostics.note(note, f"{row.subject} session {row.session}")
    account.write_notes(diagnostics)
    visits = pd.concat(s.table(r, origin) for s, r in zip(sessions, paid, strict=True))
    positions = pd.concat(s.positions for s in sessions).reset_index(drop=True)
    lengths = [len(session.positions) for session in sessions]
    for column in ("session", "subject"):
        labels = quality[column].astype("category").repeat(lengths)
        positions.insert(0, column, labels.reset_index(drop=True))
    inputs = (*files, *([log_source] if isinstance(log_source, Path) else []))
    visits = visits.reset_index(drop=True)
    return Conversion(task, visits, positions, quality, diagnostics.notes, inputs)


def _read_sessions(
    sources: Sequence[Path | pd.DataFrame], reader: ExportReader, account: Account
) -> list[Session]:
    task, diagnostics = reader.task, reader.diagnostics
    arena = Arena(task) if task.zones and not reader.zones.chosen else None
    sessions = []
    for source in sources:
        stem = source.stem if isinstance(source, Path) else "1"
        for track in read_tracks(source, reader):
            diagnostics.raise_problems()
            account.add(track)
            if len(sources) > 1 and "subject" not in track.names:
                raise CogmazeError(
                    f"{track.source}: whose track is this? Say how the files are named, as in "
                    '--pattern "{subject}_day{session}", or add subject and session columns.'
                )
            defaults = {"subject": stem, "session": stem if len(sources) > 1 else "1"}
            named = replace(track, names=defaults | dict(track.names))
            sessions.append(Session.from_track(named, task, arena, reader.settings))
            if track.zone is not None:
                diagnostics.note("Visits come from the tracker's own zone columns.")
    if not sessions:
        advice = "There is no track to read. Name a tracker's file, or a folder of them."
        raise CogmazeError("\n".join([*diagnostics.notes, advice]))
    return sessions


def _in_order(sessions: Sequence[Session], stated: str | None) -> list[Session]:
    by_subject: dict[str, dict[str, Session]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for session in sessions:
        subject = spelling.setdefault(fold(session.subject), session.subject)
        if whole(subject) != whole(session.subject):
            raise CogmazeError(
                f'{session.source}: the subjects "{subject}" and "{session.subject}" differ only '
                "in letter case. Spell them alike if they are one animal, or rename one."
            )
        if twin := by_subject[subject].get(session.label):
            raise CogmazeError(
                f'{twin.source} and {session.source} are both session "{session.label}" of '
                f'subject "{subject}". Remove one, or tell them apart with --pattern.'
            )
        by_subject[subject][session.label] = replace(session, subject=subject)
    ordered = []
    for subject, its in by_subject.items():
        in_one_file = len({session.source for session in its.values()}) == 1
        with at(f'Subject "{subject}"'):
            labels = order_sessions(tuple(its), listed_in_order=in_one_file, stated=stated)
        ordered += [its[label] for label in labels]
    return ordered
