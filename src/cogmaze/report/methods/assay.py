"""The measures of an assay's trials, and their tests."""

from collections.abc import Iterator

from cogmaze.report.methods.references import cite
from cogmaze.report.methods.words import define
from cogmaze.report.wording import number
from cogmaze.study.assays.trials import CHANCE, START
from cogmaze.study.results.outcomes import Results
from cogmaze.task.task import Task


def on_arena(task: Task) -> Iterator[str]:
    """Say how an arena was made into a graph."""
    arena = task.arena
    assert arena
    if arena.has_holes:
        yield (
            f"The maze had {task.file.holes} {define('hole')}s, evenly spaced on a circle. A "
            f"{define('route')}, or move, led from one hole, or from the centre, to any other."
        )
        return
    place = "pool" if task.assay == "water-maze" else "arena"
    yield (
        f"We covered the {place} with {len(arena.points)} hexagonal {define('cell')}s, "
        f"{_length(task, arena.spacing)} apart, one of them centred on the {task.goal_word}. The "
        "animal was taken to move to the nearest neighbouring cell whenever it was over three "
        f"quarters of that spacing from its own. Each such move was a {define('route')}."
    )


def on_measures(results: Results) -> Iterator[str]:
    task, trials, goal = results.task, results.trials, results.task.goal_word
    if "errors" in trials:
        yield (
            f"{define('Errors')} were the other holes that a trial tried before the {goal}, not "
            "counting where it began, and with visits to one hole in a row counted once."
        )
    if "latency" in trials:
        yield (
            f"{define('Latency')} was the time until the animal reached the {goal} or, if it never "
            "did, the length of the trial."
        )
    if "path_length" in trials:
        yield f"{define('Path length')} and mean {define('speed')} were taken over that time."
    if "near_wall" in trials and task.arena:
        yield (
            f"{define('Time near the wall')} was the share of it spent within "
            f"{_length(task, task.arena.wall)} of the wall."
        )
    if "quadrant_target" in trials:
        yield (
            f"In a {define('probe')}, the {goal} was taken away, and the whole trial counted. We "
            "measured the share of time in the quadrant centred on where it had been, and how "
            "often that place was crossed."
        )
    if "entries" in trials:
        yield (
            f"The {define('share of alternations')} was the share of runs of three arm entries "
            "that took in all three arms. Re-entries of the same arm were merged first, so chance "
            "was 50% whether or not an animal made them."
        )
    yield from _on_tests(results)


def _on_tests(results: Results) -> Iterator[str]:
    if (tests := results.table("trial_tests")).empty or tests["n_subjects"].max() < 2:
        return
    compared = []
    for row in tests[tests["against"] == START].head(1).to_dict("records"):
        first, last = (f"{row['unit']} {row[column]}" for column in ("from_stage", "stage"))
        compared.append(f"between {first} and {last}")
    if (tests["against"] == CHANCE).any():
        compared.append("with chance")
    yield (
        f"Subjects' means were compared {' and '.join(compared)} by two-sided signed-rank tests "
        f"({cite('Wilcoxon')}), corrected for their number, {len(tests)} ({cite('Holm')})."
    )


def _length(task: Task, length: float) -> str:
    unit = task.file.arena.unit if task.file.arena else ""
    return f"{number(length)} {unit or 'units'}"
