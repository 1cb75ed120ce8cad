"""Atomic file writes, and recognising a file that is not what its name says."""

from __future__ import annotations

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_DOWNLOAD = "and so a failed download; fetch the file itself"
_OTHER_FORMATS = {
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml|!--)": f"a web page, {_DOWNLOAD}",
    rb"\s*(40\d\W+)?(Not Found|Forbidden|Unauthorized)\s*$": f"a server's error, {_DOWNLOAD}",
    rb"version https://git-lfs": f"a Git LFS pointer, {_DOWNLOAD}, as with `git lfs pull`",
    rb"(\.\./)*(\.git)?/annex/objects/": f"a git-annex pointer, {_DOWNLOAD}",
    rb"Octave-1-[LB]": "in Octave's binary format; Octave needs `save -v7`",
    rb"\x1f\x8b": "packed by gzip, as by Octave's `save -z`; unpack it, or use `save -v7`",
}


def actual_format(path: Path) -> str | None:
    """What a file that could not be read is instead, if that is plain to see."""
    if not path.is_file():  # a pipe cannot be read twice
        return None
    with path.open("rb") as file:
        start = file.read(512)
    return next(
        (f"it is {what}" for mark, what in _OTHER_FORMATS.items() if re.match(mark, start)), None
    )


def _check_writable(path: Path, target: Path) -> None:
    """Checks first, since a rename would replace a device file or a read-only one.

    Other failures would come with the name of the temporary file, and not the user's.
    """
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "the folder does not exist", str(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


@contextmanager
def atomic_write(*paths: Path) -> Iterator[list[Path]]:
    """Yields a temporary path beside each path, and renames them all if the block succeeds."""
    targets = [path.resolve() for path in paths]
    if len(set(targets)) < len(targets):
        raise ValueError(f"{paths[0]} is given twice")
    for path, target in zip(paths, targets, strict=True):
        _check_writable(path, target)
    drafts = [target.with_name(f".{os.urandom(8).hex()}{target.suffix}") for target in targets]
    try:
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
