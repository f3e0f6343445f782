"""Atomic file writes: an interrupted write leaves the old content or the new, never a part."""

import errno
import os
import shutil
import uuid
from pathlib import Path

# A killed process cannot remove its temporary file.
TEMPORARY_FILE_GLOB = ".hatmatrix-*.tmp"


def write_atomically(path: Path, content: bytes, *, overwrite: bool = True) -> None:
    """Write `content` to a temporary file beside `path`, and then give it that name.

    A replaced file keeps its permissions. With `overwrite=False`, an existing `path` raises
    FileExistsError.
    """
    temporary_path = path.with_name(TEMPORARY_FILE_GLOB.replace("*", uuid.uuid4().hex))
    try:
        with temporary_path.open("xb") as file:
            if overwrite and path.exists():
                shutil.copymode(path, temporary_path)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            temporary_path.replace(path)
        else:
            _link_exclusively(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _link_exclusively(source: Path, destination: Path) -> None:
    try:
        destination.hardlink_to(source)  # unlike a rename, this fails if the destination exists
    except OSError:
        if os.path.lexists(destination):
            raise FileExistsError(errno.EEXIST, "File exists", str(destination)) from None
        source.rename(destination)  # FAT drives and some network shares have no hard links
