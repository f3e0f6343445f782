"""The limits on a download."""

import pytest

from publish.homework import HomeworkError
from publish.homework.lms import downloads
from tests.publish.homework.support import write_zip


def list_paths(path):
    with downloads.open_download(path) as files:
        return [file.path for file in files]


def test_open_download_skips_hidden_and_escaping_names_and_decodes_unflagged_utf8(tmp_path):
    names = ["../up.ipynb", "a/.ipynb_checkpoints/a.ipynb", "b\\c.ipynb", "Garc??a.ipynb"]
    path = write_zip(tmp_path / "a.zip", dict.fromkeys(names, ""))
    path.write_bytes(path.read_bytes().replace(b"c??a", "cía".encode()))
    assert list_paths(path) == ["García.ipynb", "b/c.ipynb"]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_ENTRY_COUNT", 1, "has 2 entries, over the limit"), ("MAX_ARCHIVE_BYTES", 1, "is over")],
)
def test_open_download_refuses_an_archive_over_a_limit(
    tmp_path, monkeypatch, limit, value, message
):
    monkeypatch.setattr(downloads, limit, value)
    with pytest.raises(HomeworkError, match=message):
        list_paths(write_zip(tmp_path / "a.zip", {"a": "1", "b": "2"}))


def test_open_download_refuses_a_large_file_and_a_truncated_archive(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_FILE_BYTES", 10)
    path = write_zip(tmp_path / "a.zip", {"a": "x" * 11})
    with downloads.open_download(path) as (file,), pytest.raises(HomeworkError, match="is over"):
        file.read()
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(HomeworkError, match="Download it again"):
        list_paths(path)
