"""The data inside a handout: one student's table, or a pool of tables for a whole class."""

import base64
import hashlib
import io
import json
import unicodedata
import zlib
from collections.abc import Sequence
from typing import Any

import pandas as pd

type Schema = dict[str, Any]


def read_data(csv_text: str, schema: Schema | None = None) -> pd.DataFrame:
    """Parse `csv_text`. With a `schema`, nothing is inferred, so "NA" and "02102" stay text.

    `schema` has the text of a missing value as "missing", and a dtype for each column as
    "dtypes". A categorical dtype is a dict of its "categories" and "ordered".

    >>> read_data("zip\\n02102\\n", {"missing": "", "dtypes": ["str"]}).zip.tolist()
    ['02102']
    """
    if not schema:
        return pd.read_csv(io.StringIO(csv_text))
    table = pd.read_csv(
        io.StringIO(csv_text),
        dtype=str,
        keep_default_na=False,
        na_values=[schema["missing"]],
        skip_blank_lines=False,
    )
    for name, dtype in zip(table, schema["dtypes"], strict=True):
        table[name] = _convert_column(table[name], dtype)
    return table


def _convert_column(column: pd.Series, dtype: str | dict[str, Any]) -> pd.Series:
    if isinstance(dtype, dict):
        category_by_text = {str(category): category for category in dtype["categories"]}
        return column.map(category_by_text).astype(pd.CategoricalDtype(**dtype))
    if dtype in ("bool", "boolean"):
        column = column.map({"True": True, "False": False})
    elif dtype.startswith("datetime64"):
        column = pd.to_datetime(column, format="ISO8601", utc="," in dtype)
    return column.astype(dtype)


def normalize_identifier(identifier: object) -> str:
    """Ignore case, surrounding whitespace and leading zeros, which students type variously."""
    text = unicodedata.normalize("NFKC", str(identifier)).strip().casefold()
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def hash_identifier(identifier: object, seed: int, modulus: int) -> int:
    digest = hashlib.sha256(f"{seed}/{normalize_identifier(identifier)}".encode()).digest()
    return int.from_bytes(digest) % modulus


def find_slot(identifier: object, seeds: Sequence[int]) -> int:
    """Return the index of `identifier`'s table in a pool of `len(seeds)` tables.

    This is a perfect hash of the roster. Any other text also has a slot, so a pool cannot be
    used to test who is enrolled.
    """
    bucket = hash_identifier(identifier, 0, len(seeds))
    return hash_identifier(identifier, seeds[bucket], len(seeds))


def encode_pool(seeds: Sequence[int], tables: Sequence[tuple[str, Schema | None]]) -> str:
    content = json.dumps({"version": 1, "seeds": seeds, "tables": tables})
    return base64.b64encode(zlib.compress(content.encode())).decode()


def decode_pool(pool: str) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(base64.b64decode(pool))))


def select_data(student_id: object, pool: str) -> pd.DataFrame:
    """Return the table of `pool` that belongs to `student_id`."""
    if student_id is ... or not str(student_id).strip():
        raise ValueError("student_id is empty. Fill it in, in the cell above, and run that cell.")
    content = decode_pool(pool)
    return read_data(*content["tables"][find_slot(student_id, content["seeds"])])
