"""Parsing the times that instructors type and an LMS exports. No time or zone is guessed."""

import re
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from publish.homework import HomeworkError

# Only formats with a named month, since 01/02/2027 is ambiguous.
_DATE_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TIME_FORMATS = ("%I:%M %p", "%I:%M:%S %p", "%H:%M", "%H:%M:%S")


def parse_timezone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise HomeworkError(
            f"{name!r} is not a time zone. Give one such as Europe/London or America/Chicago."
        ) from None


def parse_time(text: str) -> datetime:
    """Parse a date with a time of day. The result is naive unless `text` has an offset."""
    text = " ".join(text.replace(",", " ").split())
    if re.match(r"\d{4}-\d\d-\d\d[ T]\d\d?:\d\d", text):
        iso_text = re.sub(r" ?(UTC|GMT)$", "Z", re.sub(r"(?<=\d[ T])(?=\d:)", "0", text))
        with suppress(ValueError):
            return datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", iso_text))
    plain_text = re.sub(r"^[A-Za-z]+day ", "", text).replace("Sept ", "Sep ")
    plain_text = re.sub(r"(?i)(?<=\d)(?=[ap]m$)", " ", plain_text)
    for date_format in (*_DATE_FORMATS, "%Y-%m-%d"):
        for time_format in _TIME_FORMATS:
            with suppress(ValueError):
                return datetime.strptime(plain_text, f"{date_format} {time_format}")
    raise HomeworkError(f'{text!r} is not a date with a time. Write it as "2027-02-01 23:59".')
