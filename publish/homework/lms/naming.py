"""How each LMS names the files in a download of submissions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from publish.homework import HomeworkError
from publish.homework.lms.times import parse_time

_CANVAS = re.compile(
    r"(?:(?P<name>.*?)_)??(?P<late>(?i:LATE)_)?(?P<user>\d+|anon_[^\W_]+)_"
    r"(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)",
    flags=re.S,
)
_MOODLE = re.compile(
    r"(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?", flags=re.S
)
_BLACKBOARD = re.compile(
    r"(?P<prefix>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))?",
    flags=re.S,
)
_BRIGHTSPACE = re.compile(r"(?P<user>\d+)-\d+ ?- (?P<name>.+?)(?: ?- (?P<rest>.+))?", flags=re.S)
_BRIGHTSPACE_TIME = re.compile(
    r"(?P<before>.*?)(?P<date>\w+\.? \d\d?,? \d{4}|\d\d? \w+,? \d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?P<half>\s?[AaPp][Mm])?(?: - (?P<file>.+))?",
    flags=re.S,
)


@dataclass(frozen=True)
class EntryName:
    """What an LMS put in the name of a top-level file or directory. `lms` is "" for other names.

    `sender` is the same for all of one person's entries: Canvas's user id, Moodle's participant
    number, Brightspace's user id, or Blackboard's "assignment_username". `time` is in the LMS's
    time zone. `sequence` is Canvas's attachment id, which grows with each upload.
    """

    lms: str
    sender: str
    full_name: str = ""
    file_name: str = ""
    time: datetime | None = None
    is_late: bool | None = None
    sequence: int | None = None
    is_receipt: bool = False


def _parse_brightspace(match: re.Match[str]) -> EntryName:
    name, file_name, time = match["name"], match["rest"] or "", None
    if timed := _BRIGHTSPACE_TIME.fullmatch(file_name):
        name, file_name = f"{name} {timed['before']}".strip(" -"), timed["file"] or ""
        clock = f"{timed['hour']}:{timed['minute']}{timed['half'] or ''}"
        with suppress(HomeworkError):  # a month in another language leaves the time unknown
            time = parse_time(f"{timed['date'].replace('.', '')} {clock}")
    return EntryName("brightspace", match["user"], name, file_name, time)


def _parse_blackboard(match: re.Match[str]) -> EntryName:
    time = None
    with suppress(ValueError):
        time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
    file_name, is_receipt = match["file"] or "", bool(match["receipt"])
    return EntryName("blackboard", match["prefix"], "", file_name, time, is_receipt=is_receipt)


def _parse_moodle(match: re.Match[str]) -> EntryName:
    return EntryName("moodle", match["participant"], match["name"], match["file"] or "")


def _parse_canvas(match: re.Match[str]) -> EntryName:
    return EntryName(
        "canvas",
        match["user"],
        match["name"] or "",
        match["file"] or "",
        is_late=bool(match["late"]),
        sequence=int(match["attachment"]) if match["attachment"] else None,
    )


def parse_entry_name(name: str) -> EntryName:
    """Parse `name`. The end of a name is the student's, so the format that ends first wins."""
    parsers = (
        (_BRIGHTSPACE, _parse_brightspace),
        (_BLACKBOARD, _parse_blackboard),
        (_MOODLE, _parse_moodle),
        (_CANVAS, _parse_canvas),
    )
    entries = [parse(match) for pattern, parse in parsers if (match := pattern.fullmatch(name))]
    # A Canvas prefix has only word characters, and a Blackboard title may hold "_1_2_".
    if len(entries) > 1:
        entries = [
            entry
            for entry in entries
            if entry.lms != "canvas"
            or (re.fullmatch(r"\w*", entry.full_name) and (entry.sequence or 0) >= 10_000)
        ]
    return max(entries, key=lambda entry: len(entry.file_name), default=EntryName("", name))
