"""Deciding whose a submission is, from the LMS's name for it and from the notebook itself."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from nbformat import NotebookNode

from hatmatrix._handout_data import normalize_identifier
from publish.homework.class_file import parse_typed_identifier
from publish.homework.lms.naming import EntryName
from publish.homework.lms.roster import Student, normalize_text
from publish.homework.notebooks import parse_owner_id


@dataclass(frozen=True)
class Claims:
    """Whose a notebook says it is. A student can edit this, so it never decides alone.

    `owner_ids` are from a personal handout, and `typed` is the class file's `student_id`.
    """

    owner_ids: frozenset[str] = frozenset()
    typed: str | None = None


@dataclass(frozen=True)
class Match:
    """With a `conflict`, the submission is held, and `students` are those who may have sent it."""

    students: tuple[Student, ...]
    conflict: str = ""


def read_claims(submission: NotebookNode) -> Claims:
    typed = parse_typed_identifier(submission)
    owner_ids = {parse_owner_id(cell.source) for cell in submission.cells}
    owner_ids.add(submission.metadata.hatmatrix.get("student"))
    return Claims(frozenset(filter(None, owner_ids)), typed)


def _split_name(name: str) -> list[str]:
    """Return the words of `name`, without the accents and apostrophes that an LMS may drop."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", re.sub("['’`]", "", plain))


def _make_name_key(name: str) -> str:
    return " ".join(sorted(_split_name(name)))


class RosterIndex:
    """Looks up students by each of the things that an LMS or a notebook may call them."""

    def __init__(self, students: Sequence[Student], set_name: str) -> None:
        def index(get_keys: Callable[[Student], Iterable[str]]) -> dict[str, list[Student]]:
            students_by_key = defaultdict(list)
            for student in students:
                for key in set(get_keys(student)) - {""}:
                    students_by_key[key].append(student)
            return dict(students_by_key)

        self._set_name = set_name
        self._by_id = index(lambda s: [normalize_text(s.id)])
        self._by_identifier = index(lambda s: map(normalize_identifier, s.identifiers))
        self._by_username = index(lambda s: [normalize_text(s.username or s.id)])
        self._by_canvas_id = index(lambda s: [s.canvas_id])
        self._by_participant = index(lambda s: [s.participant])
        self._by_name = index(lambda s: [_make_name_key(s.name)])
        self._by_canvas_name = index(
            lambda s: ["".join(_split_name(f"{s.last_name} {s.first_name}"))]
        )

    def find_by_identifier(self, text: str) -> list[Student]:
        by_id = self._by_id.get(normalize_text(text))
        return by_id or self._by_identifier.get(normalize_identifier(text), [])

    def _find_ids_in_text(self, text: str) -> list[Student]:
        """Find the ids that are whole words. Of ann and ann.lee, "ann.lee_hw" has the longer."""
        text = normalize_text(text).replace(self._set_name, " ")
        text = re.sub(r"\(\d+\)", " ", text)[:300]  # a browser's "copy (2)"
        words = list(re.finditer(r"[^\W_]+", text))
        spans = [
            (first.start(), last.end())
            for index, first in enumerate(words)
            for last in words[index:]
            if text[first.start() : last.end()] in self._by_id
        ]
        found = {
            self._by_id[text[start:end]][0]
            for start, end in spans
            if sum(left <= start and end <= right for left, right in spans) == 1
        }
        return sorted(found, key=lambda student: student.id)

    def find_by_name(self, name: str) -> list[Student]:
        """Some sites put the username or the student number beside the name."""
        if students := self._by_name.get(_make_name_key(name)):
            return students
        words = name.split()
        return [
            student
            for index, word in enumerate(words)
            for student in self.find_by_identifier(word.strip("(),"))
            if _make_name_key(student.name)
            == _make_name_key(" ".join(words[:index] + words[index + 1 :]))
            != ""
        ]

    def find_senders(self, entry: EntryName) -> list[Student]:
        """Return the students whom `entry` may name. The student's own file name is not used."""
        match entry.lms:
            case "canvas" if self._by_canvas_id:
                return self._by_canvas_id.get(entry.sender, [])
            case "canvas":
                return (
                    self._by_id.get(entry.sender)
                    or self._by_canvas_name.get("".join(_split_name(entry.full_name)))
                    or self._by_id.get(normalize_text(entry.full_name), [])
                )
            case "moodle":
                return self._by_participant.get(entry.sender) or self.find_by_name(entry.full_name)
            case "brightspace":
                return self.find_by_name(entry.full_name)
            case "blackboard":
                parts = normalize_text(entry.sender).split("_")
                suffixes = ("_".join(parts[index:]) for index in range(len(parts)))
                return next(filter(None, map(self._by_username.get, suffixes)), [])
        stem = re.sub(r"(?i)\.(ipynb|zip)$", "", entry.sender)
        return (
            self.find_by_identifier(stem)
            or self._by_name.get(_make_name_key(stem))
            or self._find_ids_in_text(stem)
        )

    def match(self, entry: EntryName, claims: Claims) -> Match:
        senders = self.find_senders(entry)
        names = sorted({*claims.owner_ids, *filter(None, [claims.typed])})
        claimed = {name: self.find_by_identifier(name) for name in names}
        agreed = [student for student in senders if all(student in c for c in claimed.values())]
        if not senders:
            hint = f" Its notebook says {' and '.join(names)}." if names else ""
            return Match((), f"names nobody on the roster.{hint}")
        sender_ids = " and ".join(student.id for student in senders)
        # The notebook may choose between namesakes, but not between two ids in a file name.
        are_namesakes = len({_make_name_key(student.name) for student in senders}) == 1
        if len(senders) > 1 and not (are_namesakes and senders[0].name and len(agreed) == 1):
            return Match(tuple(senders), f"could be from {sender_ids}.")
        if agreed:
            return Match((agreed[0],))
        other = next(name for name, students in claimed.items() if senders[0] not in students)
        cause = f"was handed out to {other}"
        if other == claims.typed:
            cause = f"has student_id = {other!r}"
        return Match(tuple(senders), f"was sent by {sender_ids}, but its notebook {cause}.")
