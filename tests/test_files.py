import errno
import os
from pathlib import Path

import pytest

from hatmatrix._files import write_atomically


@pytest.fixture(params=["hard links", "no hard links"])
def directory(request, tmp_path, monkeypatch):
    def refuse_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":
        monkeypatch.setattr(Path, "hardlink_to", refuse_link)
    return tmp_path


def test_write_atomically_replaces_a_file_only_if_overwrite_is_set(directory):
    path = directory / "file"
    write_atomically(path, b"first", overwrite=False)
    with pytest.raises(FileExistsError):
        write_atomically(path, b"second", overwrite=False)
    assert path.read_bytes() == b"first"
    write_atomically(path, b"third")
    assert path.read_bytes() == b"third"
    assert list(directory.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_write_atomically_applies_the_umask_and_keeps_existing_permissions(tmp_path):
    path, reference = tmp_path / "file", tmp_path / "reference"
    reference.touch()
    write_atomically(path, b"first")
    assert path.stat().st_mode == reference.stat().st_mode
    path.chmod(0o600)
    write_atomically(path, b"second")
    assert path.stat().st_mode & 0o777 == 0o600


def test_failed_write_keeps_the_old_content(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    with pytest.raises(TypeError):
        write_atomically(path, "not bytes")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
