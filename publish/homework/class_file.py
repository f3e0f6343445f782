"""One handout for a whole class, in which each student's identifier selects their own data.

The file holds a pool of finished tables and a perfect hash. It has no list of identifiers, and
none of the code that drew the tables.
"""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nbformat import NotebookNode, v4

from hatmatrix._handout_data import (
    decode_pool,
    encode_pool,
    find_slot,
    hash_identifier,
    normalize_identifier,
)
from publish.homework.course import Course, read_state
from publish.homework.datasets import Dataset
from publish.homework.lms.roster import Student
from publish.homework.notebooks import format_pool_cell, get_cell_id, replace_sources

MAX_POOL_LENGTH = 20_000_000  # characters, well below the limit on a submission

# The roster fields that a student can be asked to type, in order of preference.
_LABEL_BY_FIELD = {
    "username": "username",
    "email": "email address",
    "number": "student number",
    "id": "student id",
}
_ASSIGNMENT = re.compile(
    r"""^student_id *= *(?:["']([^"'\n]{0,200})["']|(\d{1,200}))""", flags=re.M
)


@dataclass(frozen=True)
class Pool:
    """`content` is the encoded tables, and `field` the roster field that selects one."""

    field: str
    content: str

    @cached_property
    def _decoded(self) -> dict[str, Any]:
        return decode_pool(self.content)

    def find_slot(self, identifier: str) -> int:
        return find_slot(identifier, self._decoded["seeds"])

    def select_dataset(self, identifier: str) -> Dataset:
        return Dataset(*self._decoded["tables"][self.find_slot(identifier)])


def load_pool(course: Course, set_name: str) -> Pool | None:
    state = read_state(course.get_pool_path(set_name))
    return Pool(**state) if state else None


def _choose_field(students: Sequence[Student]) -> str:
    for field in _LABEL_BY_FIELD:
        identifiers = {normalize_identifier(getattr(student, field)) for student in students}
        if "" not in identifiers and len(identifiers) == len(students):
            return field
    return ""


def _draw_seed() -> int:
    return 1 + secrets.randbelow(2**30)


def _find_seeds(identifiers: Sequence[str], slot_count: int) -> list[int]:
    """Hash and displace. Empty buckets get random seeds too, so that they look the same."""
    buckets = defaultdict(list)
    for identifier in identifiers:
        buckets[hash_identifier(identifier, 0, slot_count)].append(identifier)
    seeds = [_draw_seed() for _ in range(slot_count)]
    used_slots: set[int] = set()
    for index, members in sorted(buckets.items(), key=lambda item: -len(item[1])):
        while True:
            slots = {hash_identifier(member, seeds[index], slot_count) for member in members}
            if len(slots - used_slots) == len(members):
                break
            seeds[index] = _draw_seed()
        used_slots |= slots
    return seeds


def create_pool(
    dataset_by_student: dict[Student, Dataset], draw_spare: Callable[[int], Dataset]
) -> Pool | None:
    """Return None if no roster field tells all the students apart.

    Spare tables hide the size of the class, and serve students who enrol later.
    """
    students = list(dataset_by_student)
    if not (field := _choose_field(students)):
        return None
    slot_count = 20 * (len(students) // 16 + 2)
    seeds = _find_seeds([getattr(student, field) for student in students], slot_count)
    dataset_by_slot = {
        find_slot(getattr(student, field), seeds): dataset
        for student, dataset in dataset_by_student.items()
    }
    tables = [dataset_by_slot.get(slot) or draw_spare(slot) for slot in range(slot_count)]
    return Pool(field, encode_pool(seeds, tables))


def convert_to_class_file(release: NotebookNode, pool: Pool) -> None:
    label = _LABEL_BY_FIELD[pool.field]
    replace_sources(
        release,
        student=f"**Everyone has their own data.** To get yours, type your {label} below.",
        data=format_pool_cell(pool.content),
    )
    source = f"# Type your {label} between the quotes. Check it: a typo selects other data.\n"
    cell = v4.new_code_cell(f'{source}student_id = ""', id="student-id")
    cell.metadata.deletable = False
    release.cells.insert([*map(get_cell_id, release.cells)].index("data"), cell)


def parse_typed_identifier(submission: NotebookNode) -> str | None:
    """Return the `student_id` that selected the data, or None if this is not a class file."""
    sources = [cell.source for cell in submission.cells if cell.cell_type == "code"]
    if not any("homework.select_data(" in source for source in sources):
        return None
    values = [text or digits for source in sources for text, digits in _ASSIGNMENT.findall(source)]
    return next((value for value in reversed(values) if value.strip()), "")
