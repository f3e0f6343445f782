"""Listing the files of a download, which is a zip archive or a directory. Nothing is extracted."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from publish.homework import HomeworkError

MAX_FILE_BYTES = 50_000_000
MAX_ARCHIVE_BYTES = 4_000_000_000  # compressed or uncompressed
MAX_ENTRY_COUNT = 20_000
MAX_NESTED_ENTRY_COUNT = 1_000

_SYSTEM_NAMES = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)


@dataclass(frozen=True)
class DownloadedFile:
    """`parts` is the path within the download. `archive_time` only orders two downloads."""

    parts: tuple[str, ...]
    read: Callable[[], bytes]
    archive_time: datetime | None = None

    @property
    def path(self) -> str:
        return "/".join(self.parts)


def _is_hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith(".") or part in _SYSTEM_NAMES for part in parts)


def _validate_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise HomeworkError(f"is over {MAX_FILE_BYTES // 10**6} MB")


def read_file(path: Path) -> bytes:
    try:
        _validate_size(path.stat().st_size)
        return path.read_bytes()
    except OSError:
        raise HomeworkError("is unreadable") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    _validate_size(member.file_size)
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)  # bounds the output, whatever the header claims
    except _ARCHIVE_ERRORS:
        raise HomeworkError("is damaged or encrypted in the archive") from None


def _decode_name(member: zipfile.ZipInfo) -> str:
    """Canvas and macOS write UTF-8 names without the flag that says so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _list_archive(archive: zipfile.ZipFile, max_count: int, max_bytes: int) -> list[DownloadedFile]:
    members = archive.infolist()
    if len(members) > max_count:
        raise HomeworkError(f"has {len(members):,} entries, over the limit of {max_count:,}")
    if sum(member.file_size for member in members) > max_bytes:
        raise HomeworkError(f"unpacks to over the limit of {max_bytes // 10**6:,} MB")
    files = []
    for member in members:
        parts = tuple(filter(None, _decode_name(member).replace("\\", "/").split("/")))
        parts = tuple(part for part in parts if part != ".")
        if parts and not member.is_dir() and not _is_hidden(parts):
            try:
                time = datetime(*member.date_time)
            except ValueError:
                time = None
            files.append(DownloadedFile(parts, partial(_read_member, archive, member), time))
    return sorted(files, key=lambda file: file.parts)


def list_nested_archive(file: DownloadedFile) -> list[DownloadedFile]:
    """List the notebooks in a zip archive that a student submitted."""
    content = file.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _ARCHIVE_ERRORS:
        raise HomeworkError("is not a readable zip archive") from None
    return [
        DownloadedFile((*file.parts, *nested.parts), nested.read, file.archive_time)
        for nested in _list_archive(archive, MAX_NESTED_ENTRY_COUNT, 4 * MAX_FILE_BYTES)
        if nested.path.lower().endswith(".ipynb")
    ]


@contextmanager
def open_download(path: Path) -> Iterator[list[DownloadedFile]]:
    """Yield the files of a directory or a zip archive, or the one notebook at `path`."""
    if path.is_dir():
        paths = {file.relative_to(path).parts: file for file in sorted(path.rglob("*"))}
        yield [
            DownloadedFile(parts, partial(read_file, file))
            for parts, file in paths.items()
            if file.is_file() and not _is_hidden(parts)
        ]
    elif not path.exists():
        raise HomeworkError(f"{path} does not exist.")
    elif path.suffix.lower() == ".ipynb":
        yield [DownloadedFile((path.name,), partial(read_file, path))]
    else:
        with _open_archive(path) as archive:
            try:
                files = _list_archive(archive, MAX_ENTRY_COUNT, MAX_ARCHIVE_BYTES)
            except HomeworkError as error:
                raise HomeworkError(f"{path} {error}. Download the class in parts.") from None
            yield files


def _open_archive(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > MAX_ARCHIVE_BYTES:
        raise HomeworkError(
            f"{path} is over {MAX_ARCHIVE_BYTES // 10**6:,} MB. Download the class in parts."
        )
    try:
        return zipfile.ZipFile(path)
    except _ARCHIVE_ERRORS:
        raise HomeworkError(
            f"{path} is not a directory or a complete zip archive. Download it again."
        ) from None
