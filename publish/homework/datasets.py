"""Drawing and storing each student's data. This is the only module that uses the secret."""

import csv
import hashlib
import json
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hatmatrix as hm
from hatmatrix.homework import read_data
from publish.homework import HomeworkError
from publish.homework.course import Course, read_state, write_file, write_state
from publish.homework.problem_sets import ProblemSet, add_error_context

MIN_SECRET_LENGTH = 16
MAX_TABLE_SIZE = 50_000  # cells, since the table is embedded in the notebook


class Dataset(NamedTuple):
    """The arguments of `read_data`. `schema` is None if pandas' defaults reproduce the table."""

    csv_text: str
    schema: dict[str, Any] | None = None


def _describe_dtype(column: pd.Series) -> str | dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Through JSON, as it is stored. Intervals from pd.cut become their labels.
        categories = json.loads(json.dumps(column.cat.categories.tolist(), default=str))
        return {"categories": categories, "ordered": bool(column.cat.ordered)}
    return str(column.dtype)


def _prepare_table(table: pd.DataFrame) -> pd.DataFrame:
    """Keep a named index as columns, and reduce labels and categories to text and numbers."""
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    if table.columns.has_duplicates:
        duplicate = table.columns[table.columns.duplicated()][0]
        raise HomeworkError(f"`data` has two columns called {duplicate!r}. Rename one.")
    for name in table.select_dtypes("category"):
        categories = table[name].cat.categories
        if isinstance(categories, pd.IntervalIndex):
            table[name] = table[name].cat.rename_categories(str)
    return table.infer_objects()


def _find_changed_column(table: pd.DataFrame, dataset: Dataset) -> str | None:
    restored = read_data(*dataset)
    for name in table:
        if name not in restored or not table[name].equals(restored[name]):
            return str(name)
    return None


def serialize_table(table: pd.DataFrame) -> Dataset:
    """Return a dataset that `read_data` restores to exactly `table`, dtypes included."""
    table = _prepare_table(table)
    plain = Dataset(table.to_csv(index=False, lineterminator="\n"))
    with suppress(ValueError):
        if _find_changed_column(table, plain) is None:
            return plain
    missing = "<missing>"
    while missing in plain.csv_text:
        missing += "_"
    # Quoted, since the writer would leave a carriage return bare, and a blank line ambiguous.
    csv_text = table.to_csv(
        index=False, lineterminator="\n", na_rep=missing, quoting=csv.QUOTE_NONNUMERIC
    )
    dtypes = [_describe_dtype(table[name]) for name in table]
    dataset = Dataset(csv_text, {"missing": missing, "dtypes": dtypes})
    if (name := _find_changed_column(table, dataset)) is not None:
        raise HomeworkError(
            f"the column {name!r} ({table[name].dtype}) would change in a handout. "
            "Convert it to numbers, text, booleans, dates or categories."
        )
    return dataset


def _draw_data(problem_set: ProblemSet, seed: int) -> Dataset:
    namespace: dict[str, Any] = {"np": np, "pd": pd, "hm": hm, "rng": np.random.default_rng(seed)}
    directory = problem_set.directory if problem_set.directory.is_dir() else problem_set.path.parent
    with add_error_context(f"{problem_set.path}: data"):
        try:
            with chdir(directory):
                exec(problem_set.data, namespace)
        except FileNotFoundError as error:
            raise HomeworkError(
                f"{error.filename or error} was not found from {problem_set.directory}. "
                "Put it beside the TOML file, and run `build` again."
            ) from None
        table = namespace.get("data")
        if not isinstance(table, pd.DataFrame) or not 0 < table.size <= MAX_TABLE_SIZE:
            raise HomeworkError(f"set `data` to a DataFrame of 1 to {MAX_TABLE_SIZE:,} cells.")
        return serialize_table(table)


def draw_sample_data(problem_set: ProblemSet, seed: int = 0) -> Dataset:
    """Draw data that belong to no student, for the source and release notebooks."""
    return _draw_data(problem_set, seed)


def validate_secret(secret: str) -> None:
    if len(secret) < MIN_SECRET_LENGTH:
        raise HomeworkError(
            f"The secret needs {MIN_SECRET_LENGTH} characters or more, but has {len(secret)}. "
            "Try a sentence."
        )


def draw_student_data(problem_set: ProblemSet, student_id: str, secret: str) -> Dataset:
    """The key derivation is slow, since a student can test guesses at `secret` on the data."""
    validate_secret(secret)
    salt = f"{problem_set.name}/{student_id}".encode()
    digest = hashlib.pbkdf2_hmac("sha256", secret.encode(), salt, 100_000)
    return _draw_data(problem_set, int.from_bytes(digest))


def _get_schema_path(data_path: Path) -> Path:
    return data_path.with_suffix(".json")


def save_dataset(course: Course, set_name: str, student_id: str, dataset: Dataset) -> None:
    path = course.get_data_path(set_name, student_id)
    if dataset.schema:  # first, since the CSV file is what marks the data as handed out
        write_state(_get_schema_path(path), dataset.schema)
    else:
        _get_schema_path(path).unlink(missing_ok=True)
    write_file(path, dataset.csv_text)


def load_dataset(course: Course, set_name: str, student_id: str) -> Dataset | None:
    """Return the data that `student_id` was given, if any."""
    path = course.get_data_path(set_name, student_id)
    if not path.exists():
        return None
    schema = read_state(_get_schema_path(path)) or None
    # Version 1 wrote the platform's line endings. With a schema, a value may hold any.
    return Dataset(path.read_text(encoding="utf-8", newline="" if schema else None), schema)
