"""What surrounds a long command: progress, the cluster, kept work, and saving."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from cogmaze.errors import CogmazeError

if TYPE_CHECKING:
    from cogmaze.study.results import Outcome

CONNECTION_TIMEOUT = 15


def partial_folder(out: Path) -> Path:
    return out.resolve().with_name(out.resolve().name + ".partial")


def check_out(out: Path, overwrite: bool) -> None:
    from cogmaze.study.folder import check_destination

    check_destination(out, overwrite)


@contextmanager
def long_run(out: Path, scheduler: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield the API's options for progress, the executor and the checkpoint."""
    partial = partial_folder(out)
    if partial.is_dir():
        typer.echo(
            f"Carrying on: finished jobs in {partial.name} are reused if they apply.", err=True
        )
    with ExitStack() as stack:
        executor = stack.enter_context(_cluster(scheduler)) if scheduler else None
        try:
            yield {
                "executor": executor,
                "checkpoint": partial,
                "progress": stack.enter_context(_progress_bars()),
            }
        except (KeyboardInterrupt, OSError):
            if partial.is_dir():
                message = (
                    f"Stopped. Finished jobs are in {partial.name}; the same command carries on."
                )
                typer.echo(message, err=True)
            raise


def finish(outcome: "Outcome", out: Path, overwrite: bool) -> None:
    """Save the results. If any job failed, keep the others' work and exit with an error."""
    from cogmaze.inference.journal import Journal

    typer.echo("Writing the report", err=True)
    outcome.save(out, overwrite=overwrite)
    typer.echo(f"Report: {out / 'report.html'}")
    if failures := outcome.run["failures"]:
        raise CogmazeError(
            f"{len(failures)} job(s) failed; the rest are saved. To try only those again, repeat "
            "the command with --overwrite."
        )
    Journal.discard(partial_folder(out))


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise CogmazeError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=CONNECTION_TIMEOUT)
    except (OSError, ValueError) as error:
        raise CogmazeError(
            f"No Dask scheduler answers at {address} ({error}). Check that it is running."
        ) from None
    with client:
        if not client.nthreads():
            typer.echo("The scheduler has no workers yet. Waiting for some.", err=True)
        yield client.get_executor(pure=False)


@contextmanager
def _progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Show a bar in a terminal, and a line for each stage in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    bar = bars.add_task("Starting", total=None)

    def show(stage: str, done: int, total: int) -> None:
        if stage != bars.tasks[0].description and not console.is_terminal:
            typer.echo(f"{stage} ({total:,} job{'s' * (total > 1)})", err=True)
        bars.update(bar, description=stage, completed=done, total=total)

    with bars:
        yield show
