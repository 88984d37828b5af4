"""Writing files and folders whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cogmaze.errors import CogmazeError


def refuse_to_replace(
    path: Path, overwrite: bool, inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> None:
    """Refuse to write a file over one of `inputs`, or over any other without `overwrite`."""
    if not path.exists():
        return
    if path.is_dir():
        raise CogmazeError(f"{path} is a folder. Name a file to write.")
    if any(given and Path(given).exists() and path.samefile(given) for given in inputs):
        raise CogmazeError(f"{path} is one of the inputs. Choose another name for the output.")
    if not overwrite:
        raise CogmazeError(f"{path} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write to. It takes the place of `path` if the block ends without error."""
    target = path.resolve()
    draft = _draft_beside(target)
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise _about(path, draft, error) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. It takes the place of `path` if the block ends without error.

    All that `path` held is then gone, so the caller copies over whatever is to be kept.
    """
    target = path.resolve()
    draft = _draft_beside(target)
    earlier = draft.with_name(draft.name + ".earlier")
    try:
        draft.mkdir()
        yield draft
        if target.is_dir():
            target.rename(earlier)
        draft.rename(target)
    except OSError as error:
        raise _about(path, draft, error) from None
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)


def _draft_beside(target: Path) -> Path:
    """Return a hidden name that keeps the suffix, from which libraries tell the format."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".draft-{secrets.token_hex(4)}{target.suffix}")


def _about(path: Path, draft: Path, error: OSError) -> OSError:
    """Make an error name the place that the user knows, since the draft will be gone."""
    if error.strerror and str(error.filename or draft).startswith(str(draft)):
        return type(error)(error.errno, error.strerror, str(path))
    return error
