"""The data sets, with their credits and the lessons that load them."""

import re
from dataclasses import dataclass

from hatmatrix.datasets import Description, load, read_catalog
from publish.common.course import Course


@dataclass(frozen=True)
class DatasetEntry:
    name: str
    about: Description
    row_count: int
    uses: dict[str, str]  # a lesson's label to the URL of the first cell that loads it


def read_datasets(course: Course) -> list[DatasetEntry]:
    def find_uses(name: str) -> dict[str, str]:
        load_call = re.compile(rf"""load\(["']{name}["']\)""")
        cell_urls: dict[str, str] = {}
        for lesson in course.lessons:
            for cell in lesson.cells:
                if cell.kind == "code" and load_call.search(cell.source):
                    cell_urls.setdefault(lesson.label, f"{lesson.name}.html#cell-{cell.id}")
        return cell_urls

    return [
        DatasetEntry(name, about, len(load(name)), find_uses(name))
        for name, about in read_catalog().items()
    ]
