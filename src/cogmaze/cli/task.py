"""The commands for writing and checking task files."""

from pathlib import Path
from typing import Annotated

import typer

import cogmaze
from cogmaze.cli.options import Overwrite
from cogmaze.cli.printing import print_table, say
from cogmaze.cli.reading import ColumnOption, parse_columns
from cogmaze.cli.tracking import BodyPartOption, IndividualOption

MAX_ROUTES_LISTED = 300

app = typer.Typer(help="Write, check and draw task files.", no_args_is_help=True)


@app.command()
def show(
    task: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A built-in task, or a file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The drawing: SVG, PDF or PNG.  [default: NAME.svg]"),
    ] = None,
    over: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the zones over this file's track.")
    ] = None,
    body_part: BodyPartOption = None,
    individual: IndividualOption = None,
    column: ColumnOption = None,
    overwrite: Overwrite = False,
) -> None:
    """Check a task, list its routes and representations, and draw it."""
    from cogmaze.report.task_sheet import draw_task, save_sheet

    loaded = cogmaze.load_task(task)
    _describe(loaded)
    if over:
        from cogmaze.tracking.figures import draw_zones

        point = {"body_part": body_part, "individual": individual}
        figure = draw_zones(loaded, over, columns=parse_columns(column), **point)
    else:
        figure = draw_task(loaded)
    path = out or Path(loaded.source.stem + ("-zones.png" if over else ".svg"))
    save_sheet(figure, path, overwrite)
    say(f"\nDrawing: {path}")


def _describe(task: "cogmaze.Task") -> None:
    from cogmaze.models.catalogue import Catalogue
    from cogmaze.models.names import parse_name
    from cogmaze.rules.library import gather
    from cogmaze.task.representation import find_map, state_view
    from cogmaze.task.rewards import tabulate_rewards

    maze, rewards = task.maze, task.file.rewards
    if rewards:
        tabulate_rewards(task, [tuple(task.context_columns.values())])
    say(f"{task.name}: {task.file.description}".removesuffix(": "))
    say(f"Feeders: {', '.join(maze.feeders)}")
    say(f"Junctions: {', '.join(maze.junctions) or 'none'}")
    for name, nodes in (("Goals", maze.goals), ("Chance nodes", maze.chance)):
        if nodes:
            say(f"{name}: {', '.join(sorted(nodes, key=maze.index.__getitem__))}")
    if task.file.question:
        say(f"Question: {task.file.question.asks}")
    say(f"Episode rule: {task.episode}")
    say(f"Reward rule: {'yes' if rewards else 'none, so nothing can be simulated'}")
    say(f"\n{len(maze.routes)} routes")
    paid = task.payable if rewards and rewards.pay else ()
    routes = [
        (name, ", ".join(route), "yes" if i in paid else "")
        for i, (name, route) in enumerate(zip(task.route_names, maze.routes, strict=True))
    ]
    print_table(
        ("name", "nodes", "pays" if paid else ""), routes[:MAX_ROUTES_LISTED], left=range(3)
    )
    if len(routes) > MAX_ROUTES_LISTED:
        say(f"and {len(routes) - MAX_ROUTES_LISTED} more", "  ")
    say(f"\n{len(maze.approaches)} approaches, so {2 ** len(maze.approaches):,} possible map(s)")
    catalogue = Catalogue(task, gather())
    named = (
        (each.name, each.listed(", ") or "feeders only") for each in catalogue.representations()
    )
    print_table(("representation", "decides at"), named, left=range(2))
    for name in task.models:
        # Its rule may be the user's own, which is not known here.
        if word := parse_name(name).representation:
            find_map(task, word.head, state_view(task))
    say(f"\nCandidates: {' '.join(task.models or (m.name for m in catalogue.candidates()))}")


@app.command()
def new(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("maze.toml"),
    like: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from a built-in task instead.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a commented task file to start from."""
    from cogmaze.atomic import new_file, refuse_to_replace
    from cogmaze.task.task import TEMPLATE

    text = cogmaze.load_task(like or TEMPLATE).text
    refuse_to_replace(file, overwrite, [like])
    with new_file(file) as draft:
        draft.write_text(text, encoding="utf-8")
    say(f"Wrote {file}. Edit it, then check it with: cogmaze task show {file}")
