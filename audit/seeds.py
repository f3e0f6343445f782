"""Run lessons under other seeds.

This prints each line of output that varies, with the range of its numbers, and writes a contact
sheet of each figure that varies in build/seeds. Compare both with the lesson's prose.
"""

import argparse
import base64
import io
import math
import re
import sys
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

from PIL import Image

from audit.lessons import LessonResult, map_in_subprocesses, run_lesson, select_lessons
from publish import BUILD

FIRST_SEED = 101
OUTPUT_DIRECTORY = BUILD / "seeds"
_COLUMN_COUNT = 4
_THUMBNAIL_WIDTH = 480
_NUMBER_PATTERN = re.compile(r"-?\d[\d,]*\.?\d*(?:e[-+]\d+)?")


def run_with_seed(job: tuple[Path, int]) -> LessonResult:
    return run_lesson(*job)


def merge_variants(variants: tuple[str, ...]) -> str:
    """Merge the variants of one line, replacing each number that differs by its range.

    >>> merge_variants(("about 4 in 10", "about 5 in 10"))
    'about [4 to 5] in 10'
    >>> merge_variants(("x is 2 off", "z is 1 off", "x is 3 off"))
    'x is [2 to 3] off OR z is 1 off'
    """
    numbers_by_template = defaultdict(list)
    for variant in variants:
        template = tuple(_NUMBER_PATTERN.split(" ".join(variant.split())))
        numbers_by_template[template].append(_NUMBER_PATTERN.findall(variant))
    lines = []
    for template, numbers in numbers_by_template.items():
        ranges = map(_format_range, zip(*numbers, strict=True))
        lines.append("".join(map("".join, zip_longest(template, ranges, fillvalue=""))))
    return " OR ".join(lines)


def _format_range(numbers: tuple[str, ...]) -> str:
    ordered = sorted(numbers, key=lambda number: float(number.replace(",", "")))
    return ordered[0] if ordered[0] == ordered[-1] else f"[{ordered[0]} to {ordered[-1]}]"


def make_contact_sheet(base64_pngs: list[str]) -> Image.Image:
    """Tile the variants of a figure in one image."""
    images = [Image.open(io.BytesIO(base64.b64decode(png))) for png in base64_pngs]
    width, height = _THUMBNAIL_WIDTH, _THUMBNAIL_WIDTH * images[0].height // images[0].width
    row_count = math.ceil(len(images) / _COLUMN_COUNT)
    sheet = Image.new("RGB", (_COLUMN_COUNT * width, row_count * height), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, _COLUMN_COUNT)
        sheet.paste(image.convert("RGB").resize((width, height)), (column * width, row * height))
    return sheet


def report_variation(lesson_name: str, results: list[LessonResult]) -> None:
    for index in results[0].texts:
        outputs = (result.texts[index].splitlines() for result in results)
        for variants in zip_longest(*outputs, fillvalue=""):
            if len(set(variants)) > 1:
                print(f"  cell {index}: {merge_variants(variants)}")
        figures = [result.figures[index] for result in results]
        if len(set(figures)) > 1:
            make_contact_sheet(figures).save(OUTPUT_DIRECTORY / f"{lesson_name}-cell-{index}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="labels such as 5 or A (default: all)")
    parser.add_argument("--count", type=int, default=20, help="seeds per lesson (default: 20)")
    options = parser.parse_args()
    paths, seeds = select_lessons(options.lessons), range(FIRST_SEED, FIRST_SEED + options.count)
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    jobs = [(path, seed) for path in paths for seed in seeds]
    all_results, pass_count = map_in_subprocesses(run_with_seed, jobs), 0
    for path in paths:
        results = dict(zip(seeds, all_results, strict=False))
        passed = [result for result in results.values() if not result.error]
        pass_count += len(passed)
        print(f"{path.stem}: {len(passed)} of {len(results)} seeds pass")
        for seed, result in results.items():
            if result.error:
                print(f"  FAILED with seed {seed}: {result.error}")
        if passed:
            report_variation(path.stem, passed)
        sys.stdout.flush()
    print(f"{pass_count} of {len(jobs)} runs pass")
    sys.exit(pass_count < len(jobs))


if __name__ == "__main__":
    main()
