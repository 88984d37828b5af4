"""The command line: thin commands over the public API.

Commands import what they need when they run, so that `--help` answers at once.
"""

import sys

import typer

from cogmaze.cli import inference, inputs, simulation, task, tracking
from cogmaze.errors import CogmazeError

app = typer.Typer(
    help="Infer an animal's learning rule and mental map from its record in a maze.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(simulation.demo)
app.command()(inference.fit)
app.command()(inference.search)
app.command()(simulation.recover)
app.command()(inference.report)
app.command()(inference.score)
app.command()(simulation.simulate)
app.add_typer(task.app, name="task")
app.command()(inputs.check)
app.command()(inputs.fetch)
app.command()(tracking.visits)
app.command()(tracking.simulate_tracks)


def main() -> None:
    try:
        app()
    except CogmazeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}.")
