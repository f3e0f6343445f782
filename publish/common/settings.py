"""Reads course.toml."""

import re
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from publish import BuildError

SETTINGS_FILENAME = "course.toml"


@dataclass(frozen=True)
class Settings:
    name: str = "hatmatrix"
    title: str = "Multiple linear regression"
    instructor: str = ""
    repository: str = ""
    jupyterhub: str = ""
    lessons: tuple[str, ...] | None = None  # labels; None selects every lesson


def read_settings(path: Path) -> Settings:
    """Return the settings in `path`, or the defaults if it does not exist."""
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise BuildError(f"{path.name} is not valid TOML in UTF-8: {error}") from error
    keys = [field.name for field in fields(Settings)]
    for key, value in values.items():
        if key not in keys:
            raise BuildError(f"{path.name}: unknown key {key!r}. The keys are {', '.join(keys)}.")
        if key == "lessons":
            values[key] = _parse_labels(value, path)
        elif not isinstance(value, str) or (key in ("name", "title") and not value.strip()):
            raise BuildError(f"{path.name}: {key} must be text in quotation marks, not {value!r}.")
        elif key in ("repository", "jupyterhub") and value:
            if not re.fullmatch(r"https?://\S+", value):
                raise BuildError(f"{path.name}: {key} must be an https:// URL, not {value!r}.")
            values[key] = value.rstrip("/")
    if values.get("jupyterhub") and not values.get("repository"):
        raise BuildError(f"{path.name}: jupyterhub requires repository, from which the hub clones.")
    return Settings(**values)


def _parse_labels(value: object, path: Path) -> tuple[str, ...]:
    """Accept 8, "8", "08" and "08-gauss-markov.ipynb" alike."""
    if not isinstance(value, list) or not value:
        raise BuildError(f'{path.name}: lessons must be a list like [0, 1, "A"], not {value!r}.')
    labels = []
    for item in value:
        match = re.fullmatch(r"0*(\d+|[A-Za-z])(-[^\W\d].*)?", str(item))
        if not match:
            raise BuildError(f"{path.name}: lessons has {item!r}. List each number or letter.")
        labels.append(match[1].upper())
    return tuple(labels)
