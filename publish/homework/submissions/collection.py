"""Taking in a download: choosing one notebook for each student, and holding the doubtful ones."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from hatmatrix._formatting import format_list
from publish.homework import HomeworkError
from publish.homework.course import Course, write_file
from publish.homework.lms.downloads import DownloadedFile, list_nested_archive, open_download
from publish.homework.lms.enrolment import load_enrolment
from publish.homework.lms.naming import EntryName, parse_entry_name
from publish.homework.lms.roster import Student, normalize_text
from publish.homework.lms.times import parse_time
from publish.homework.nbgrader_adapter.gradebook import Gradebook, open_gradebook
from publish.homework.submissions.holds import IGNORED, Hold, Holds
from publish.homework.submissions.matching import Claims, RosterIndex, read_claims
from publish.homework.submissions.origins import Origin
from publish.homework.submissions.reading import compute_digest, parse_submission
from publish.homework.submissions.storage import Outcome, store_submission

_TIMESTAMP_FILE = "timestamp.txt"
_MAX_NOTE_COUNT = 10


@dataclass
class Candidate:
    """A file of the download. With an `error` it is not a usable notebook.

    The notebook is read again when it is needed, so that a whole class is never in memory.
    """

    path: str
    source: DownloadedFile
    entry: EntryName
    time: datetime | None
    digest: str = ""
    claims: Claims = field(default_factory=Claims)
    error: str = ""
    is_assigned: bool = False

    @property
    def decision_key(self) -> str:
        return f"{self.path}:{self.digest}"

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

    def read_notebook(self) -> NotebookNode:
        files = {file.path: file for file in _expand_archive(self.source)}
        return parse_submission(files[self.path].read())

    def build_origin(self) -> Origin:
        time, archive_time = (
            value.isoformat() if value else None for value in (self.time, self.source.archive_time)
        )
        return Origin(self.path, time, self.entry.is_late, self.entry.sequence, archive_time)


def _expand_archive(file: DownloadedFile) -> list[DownloadedFile]:
    is_archive = file.path.lower().endswith(".zip")
    return (list_nested_archive(file) if is_archive else None) or [file]


def _strip_wrapper(files: list[DownloadedFile], index: RosterIndex) -> list[DownloadedFile]:
    """Remove a top-level directory that only wraps the download, as unzipping may add."""
    while len({file.parts[0] for file in files}) == 1 and all(len(f.parts) > 1 for f in files):
        wrapper = parse_entry_name(files[0].parts[0])
        has_lms_entries = any(parse_entry_name(file.parts[1]).lms for file in files)
        if wrapper.lms or (index.find_senders(wrapper) and not has_lms_entries):
            break
        files = [replace(file, parts=file.parts[1:]) for file in files]
    return files


def _read_timestamps(files: Sequence[DownloadedFile]) -> dict[str, datetime]:
    """Read nbgrader's timestamp.txt, by entry. In an LMS's directory it is a student's file."""
    times = {}
    for file in files:
        if file.parts[-1] == _TIMESTAMP_FILE and not parse_entry_name(file.parts[0]).lms:
            try:
                time = parse_time(file.read().decode("utf-8-sig", errors="replace")[:100])
            except HomeworkError as error:
                raise HomeworkError(f"{file.path}: {error}") from None
            times[file.parts[0]] = time if time.tzinfo else time.replace(tzinfo=UTC)
    return times


def _read_candidates(files: Sequence[DownloadedFile], set_name: str) -> Iterator[Candidate]:
    times = _read_timestamps(files)
    for file in files:
        entry = parse_entry_name(file.parts[0])
        if entry.is_receipt or file.parts[-1] == _TIMESTAMP_FILE or file.path == "index.html":
            continue
        time = entry.time or times.get(file.parts[0])
        try:
            members = _expand_archive(file)
        except HomeworkError as error:
            yield Candidate(file.path, file, entry, time, error=str(error))
            continue
        for member in members:
            candidate = Candidate(member.path, file, entry, time)
            try:
                notebook = parse_submission(member.read())
                if (other := notebook.metadata.hatmatrix.get("set", set_name)) != set_name:
                    raise HomeworkError(f"is a copy of another set, {other}")
                candidate.digest, candidate.claims = compute_digest(notebook), read_claims(notebook)
            except HomeworkError as error:
                candidate.error = str(error)
            yield candidate


def _record_decisions(
    holds: Holds, candidates: Sequence[Candidate], decisions: Mapping[str, str], index: RosterIndex
) -> None:
    """`decisions` maps a part of a path to a student's id, or to IGNORED."""
    for text, student_id in decisions.items():
        pattern = normalize_text(text.replace("\\", "/"))
        matches = [c for c in candidates if normalize_text(c.path) == pattern] or [
            candidate for candidate in candidates if pattern in normalize_text(candidate.path)
        ]
        if student_id == IGNORED and not matches:
            earlier = [path for path in holds.by_path if pattern in normalize_text(path)]
            if len(earlier) == 1:  # a hold from an earlier download
                del holds.by_path[earlier[0]]
                continue
        if len({candidate.entry.sender for candidate in matches}) != 1:
            found = format_list(candidate.path for candidate in matches) or "no file"
            raise HomeworkError(f"{text!r} must name one sender's files, but matches {found}.")
        if student_id != IGNORED:
            if len(students := index.find_by_identifier(student_id)) != 1:
                raise HomeworkError(f"{student_id!r} does not name one student on the roster.")
            student_id = students[0].id
        holds.decisions |= {candidate.decision_key: student_id for candidate in matches}


def _select_notebooks(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the distinct notebooks of the latest attempt. An assigned one takes precedence."""
    notebooks = [candidate for candidate in candidates if not candidate.error]
    notebooks = [candidate for candidate in notebooks if candidate.is_assigned] or notebooks
    times = [candidate.time for candidate in notebooks if candidate.time]
    if len(times) == len(notebooks) and len({time.tzinfo is None for time in times}) == 1:
        notebooks.sort(key=lambda candidate: candidate.time or datetime.min)
        latest = {candidate.digest for candidate in notebooks if candidate.time == max(times)}
        notebooks = [candidate for candidate in notebooks if candidate.digest in latest]
    first_by_digest: dict[str, Candidate] = {}
    for candidate in notebooks:
        first_by_digest.setdefault(candidate.digest, candidate)
    return list(first_by_digest.values())


def _describe_files(candidates: Sequence[Candidate], set_name: str, student: Student) -> list[str]:
    notes = [f"{c.file_name} {c.error}." for c in candidates if c.error][:_MAX_NOTE_COUNT]
    notebooks = _select_notebooks(candidates)
    if len(notebooks) == 1:
        name = notebooks[0].file_name
        if set_name not in name and normalize_text(name) != normalize_text(f"{student.id}.ipynb"):
            notes.append(f"Marked under another name, {name}.")
    return notes


@dataclass
class _Collector:
    """The state of one download's collection. `messages` are for the instructor."""

    course: Course
    set_name: str
    index: RosterIndex
    holds: Holds
    earlier_paths: set[str]  # held from other downloads
    messages: list[str] = field(default_factory=list)

    def _hold(self, candidate: Candidate, students: Sequence[Student], reason: str) -> None:
        """Hold `candidate`, with a copy that the instructor can open without unpacking anything."""
        self.holds.by_path[candidate.path] = Hold(reason, [student.id for student in students])
        if not candidate.error:
            stem = re.sub(r"[^\w-]+", "_", candidate.path.removesuffix(".ipynb"))[:50]
            suffix = hashlib.sha256(candidate.path.encode(errors="replace")).hexdigest()[:6]
            path = self.course.root / "held" / self.set_name / f"{stem}-{suffix}.ipynb"
            write_file(path, nbformat.writes(candidate.read_notebook()))

    def group_by_student(self, candidates: Sequence[Candidate]) -> dict[Student, list[Candidate]]:
        """Group the files whose student is certain, and hold the others."""
        groups: dict[Student, list[Candidate]] = defaultdict(list)
        # A file that is not a notebook has no claims, so it follows its sender's notebook.
        claims_by_sender = {c.entry.sender: c.claims for c in candidates if not c.error}
        for candidate in candidates:
            decision = self.holds.decisions.get(candidate.decision_key)
            claims = candidate.claims
            if candidate.error:
                claims = claims_by_sender.get(candidate.entry.sender, claims)
            match = self.index.match(candidate.entry, claims)
            if decision == IGNORED:
                if len(match.students) == 1:
                    groups.setdefault(match.students[0], [])  # so that their notes are cleared
            elif decision:
                candidate.is_assigned = True
                groups[self.index.find_by_identifier(decision)[0]].append(candidate)
            elif not match.conflict:
                groups[match.students[0]].append(candidate)
            elif candidate.error and candidate.entry.sender in claims_by_sender:
                continue
            elif not candidate.error or candidate.entry.lms or match.students:
                self._hold(candidate, match.students, match.conflict)
            else:
                self.messages.append(f"{candidate.path} {candidate.error}, and {match.conflict}")
        return groups

    def hold_conflicts(self, student: Student, group: Sequence[Candidate]) -> bool:
        """Hold the files that stop `student` from being marked. Return whether there are any."""
        notebooks = [candidate for candidate in group if not candidate.error]
        senders = {candidate.entry.sender for candidate in notebooks if candidate.entry.lms}
        assigned = {candidate.entry.sender for candidate in notebooks if candidate.is_assigned}
        held, reason = _select_notebooks(group), "is one of several notebooks that differ."
        if not self.course.get_data_path(self.set_name, student.id).exists():
            held = list(group)
            reason = f"is from {student.id}, who has no handout. Run `handouts`, and mark again."
        elif len(senders) > 1 and senders - assigned:
            held = [candidate for candidate in notebooks if candidate.entry.sender not in assigned]
            reason = f"matches {student.id}, and so does another sender's file."
        elif len(held) <= 1:
            return False
        for candidate in held:
            self._hold(candidate, [student], reason)
        return True

    def store_group(
        self,
        gradebook: Gradebook,
        student: Student,
        group: Sequence[Candidate],
        time: datetime | None,
    ) -> bool:
        """Store the student's notebook, submitted at `time`. Return whether there is one."""
        course, set_name = self.course, self.set_name
        notes = _describe_files(group, set_name, student)
        has_earlier = course.get_notebook_path("submitted", set_name, student.id).exists()
        if not (notebooks := _select_notebooks(group)):
            if has_earlier and notes:
                notes.append("The earlier submission stands.")
            course.write_notes(set_name, student.id, notes)
            return False
        (chosen,) = notebooks
        chosen.time = time or chosen.time
        notebook, origin = chosen.read_notebook(), chosen.build_origin()
        outcome = store_submission(
            course, gradebook, set_name, student.id, notebook, origin, chosen.is_assigned
        )
        if outcome is Outcome.OLDER:
            self.messages.append(f"{student.id}: {chosen.path} is older than the work that stands.")
            return True
        if outcome is Outcome.REPLACED:
            notes.append("This replaces an earlier submission.")
        course.write_notes(set_name, student.id, notes)
        if outcome is not Outcome.UNCHANGED:
            self._release_earlier_holds(student)
        return True

    def _release_earlier_holds(self, student: Student) -> None:
        """New work supersedes what an earlier download left held for the same student."""
        paths = [
            path
            for path, hold in self.holds.by_path.items()
            if hold.student_ids == [student.id] and path in self.earlier_paths
        ]
        for path in paths:
            del self.holds.by_path[path]
        if paths:
            self.holds.save(self.course, self.set_name)


def collect_submissions(
    course: Course,
    set_name: str,
    download: Path,
    decisions: Mapping[str, str] = frozendict(),
    time_by_student_id: Mapping[str, datetime] = frozendict(),
) -> tuple[list[str], list[str]]:
    """Store the download's notebooks. Return the ids of the students to mark, and messages."""
    if not course.has_handouts(set_name):
        raise HomeworkError(f"Nobody has been given {set_name}. Run `handouts` first.")
    enrolment, holds = load_enrolment(course), Holds.load(course, set_name)
    index = RosterIndex(enrolment.all_students, set_name)
    with open_download(download) as files, open_gradebook(course) as gradebook:
        candidates = list(_read_candidates(_strip_wrapper(files, index), set_name))
        if not candidates:
            raise HomeworkError(f"{download} holds no submissions.")
        _record_decisions(holds, candidates, decisions, index)
        for candidate in candidates:
            holds.by_path.pop(candidate.path, None)
        collector = _Collector(course, set_name, index, holds, set(holds.by_path))
        groups = {}
        for student, group in collector.group_by_student(candidates).items():
            if student in enrolment.dropped:
                collector.messages.append(f"{student.id} has dropped, and was not marked.")
            elif not collector.hold_conflicts(student, group):
                groups[student] = group
        holds.save(course, set_name)
        student_ids = []
        for student, group in groups.items():
            if collector.store_group(gradebook, student, group, time_by_student_id.get(student.id)):
                student_ids.append(student.id)
    return student_ids, collector.messages
