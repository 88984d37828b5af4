"""Opening NWB files, and reading their tables of trials."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from cogmaze.errors import CogmazeError


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn any exception from an optional library, as it reads a file, into a CogmazeError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (CogmazeError, MemoryError):
        raise
    except ImportError:
        raise CogmazeError(
            f"{path}: {kind} files need more packages. Run: pip install h5py pynwb sleap-io"
        ) from None
    except Exception as error:
        said = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        if "truncated" in said:
            cause = "it is cut short, as by a copy that did not finish. Copy it again"
        else:
            cause = f"it is not laid out as {kind} files are ({said}). Save its table as CSV"
        raise CogmazeError(f"{path}: {cause}.") from error


@contextmanager
def open_nwb(path: Path) -> Iterator[Any]:
    with reading(path, "NWB"):
        import pynwb

        with pynwb.NWBHDF5IO(path, mode="r", load_namespaces=True) as file:
            yield file.read()


def read_trials(path: Path) -> pd.DataFrame:
    """Return a file's trials. The session is named by its start, which gives its order too."""
    with open_nwb(path) as recording:
        if recording.trials is None:
            raise CogmazeError(
                f"{path}: this NWB file has no table of trials. If it holds positions, turn them "
                "into a table with cogmaze visits."
            )
        trials = recording.trials.to_dataframe(exclude={"timeseries"}, index=True)
        stated = {"session": recording.session_start_time.strftime("%Y-%m-%d %H:%M:%S")}
        if recording.subject and recording.subject.subject_id:
            stated["subject"] = recording.subject.subject_id
    own = {header.casefold() for header in trials}
    return trials.reset_index(drop=True).assign(**{r: v for r, v in stated.items() if r not in own})
