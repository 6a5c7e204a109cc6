"""Writes that a kill or a power cut cannot leave half done."""

import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from driftloc.errors import DriftlocError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path at which to create a file or folder, which replaces `path` if the block succeeds."""
    path = path.resolve()  # Through a symbolic link, so that the link stays one.
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".partial-{'?' * 10}-{glob.escape(path.name)}"):
        shutil.rmtree(abandoned, ignore_errors=True)
    scratch = path.with_name(f".partial-{os.getpid():010d}-{path.name}")
    scratch.mkdir()
    draft = scratch / path.name
    try:
        yield draft
        if draft.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def check_replaceable(path: Path, is_earlier_output: Callable[[Path], bool], kind: str, option: str) -> None:
    """Only an earlier output is replaced, so that a slip on the command line cannot destroy a capture."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_earlier_output(path))):
        raise DriftlocError(f"{path} exists and is not {kind}. Give {option} another name.")
