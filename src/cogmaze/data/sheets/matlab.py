"""Reading plain tables from MATLAB files: vectors of one length, alone or in a struct."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogmaze.data.sheets.header import Wanted
from cogmaze.errors import CogmazeError

_MEND = "In MATLAB, make a table with a row for each trial or visit, and save it with writetable."


def read_matlab(path: Path, wanted: Wanted) -> dict[str, pd.DataFrame]:
    """Return the table in each struct by its name, and that of the other variables as ""."""
    import scipy.io

    try:
        with path.open("rb") as file:
            content = scipy.io.loadmat(file, simplify_cells=True)
    except Exception as error:  # A damaged file raises errors of many kinds.
        raise CogmazeError(
            f"{path}: this MATLAB file is cut short, or was saved with -v7.3, which is not read. "
            f"{_MEND}"
        ) from error
    variables = {name: value for name, value in content.items() if not name.startswith("__")}
    structs = {name: fields for name, value in variables.items() if (fields := _fields(value))}
    structs[""] = {name: value for name, value in variables.items() if name not in structs}
    tables = {name: _as_table(path, fields, wanted) for name, fields in structs.items()}
    if not any(map(len, tables.values())):
        raise CogmazeError(
            f"{path}: this MATLAB file has no vectors to read as columns. Matrices and table "
            f"objects are not read. {_MEND}"
        )
    # The subject's name may be saved beside the struct of trials.
    stated = {n: v for n, v in structs[""].items() if np.isscalar(v) and wanted.recognises(n)}
    return {
        name: table.assign(**{n: value for n, value in stated.items() if n not in table})
        for name, table in tables.items()
        if len(table)
    }


def _fields(value: Any) -> dict[str, Any]:
    """Return a struct's fields. Those of an array of structs are vectors, with None for []."""
    if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
        return {
            name: np.array(
                [row[name] if np.isscalar(row.get(name)) else None for row in value], "O"
            )
            for name in value[0]
        }
    return value if isinstance(value, dict) else {}


def _as_table(path: Path, fields: dict[str, Any], wanted: Wanted) -> pd.DataFrame:
    """Return the vectors that are as long as the known ones, with any single values."""
    shapes = {name: value.shape for name, value in fields.items() if type(value) is np.ndarray}
    known = {name: shape for name, shape in shapes.items() if wanted.recognises(name)}
    if len(set(known.values())) > 1 or any(len(shape) > 1 for shape in known.values()):
        sizes = ", ".join(f"{name} is {' by '.join(map(str, s))}" for name, s in known.items())
        raise CogmazeError(
            f"{path}: this MATLAB file's columns are not vectors of one length ({sizes}). {_MEND}"
        )
    vectors = Counter(shape for shape in (known or shapes).values() if len(shape) == 1)
    if not vectors:
        return pd.DataFrame()
    ((shape, _),) = vectors.most_common(1)
    # MATLAB writes a blank cell as [].
    return pd.DataFrame(
        {
            name: value if np.isscalar(value) else [c if np.isscalar(c) else None for c in value]
            for name, value in fields.items()
            if np.isscalar(value) or shapes.get(name) == shape
        }
    )
