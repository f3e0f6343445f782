"""The contents of the wheel, and the consistency of the ways to install."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml

from publish import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()


def test_wheel_contains_every_file_of_the_library_lessons_and_data(tmp_path):
    source = tmp_path / "source"
    ignore = shutil.ignore_patterns("__pycache__", ".*", "*.egg-info")
    for directory in "lib", "data", "notebooks":
        shutil.copytree(ROOT / directory, source / directory, ignore=ignore)
    new_subpackage = source / "lib/hatmatrix/regression/design/unlisted"
    new_subpackage.mkdir()
    (new_subpackage / "__init__.py").touch()
    expected = {
        "hatmatrix/" + path.relative_to(source).as_posix().removeprefix("lib/hatmatrix/")
        for path in source.rglob("*")
        if path.is_file()
    }
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    script = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", script], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected


def test_conda_environment_installs_the_project_and_its_test_dependencies():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    *conda_packages, pip_section = environment["dependencies"]
    test_dependencies = set(PYPROJECT["dependency-groups"]["dev"]) - {"mypy"}
    assert f"python>={PYTHON_VERSION}" in conda_packages
    assert set(pip_section["pip"]) == {"-e .", *test_dependencies}


def test_project_requires_the_default_python_version():
    assert PYPROJECT["project"]["requires-python"] == f">={PYTHON_VERSION}"


@pytest.mark.parametrize("requirement", PYPROJECT["project"]["dependencies"])
def test_runtime_dependency_is_pinned(requirement):
    pins = PYPROJECT["tool"]["uv"]["constraint-dependencies"]
    assert re.match(r"[\w-]+", requirement)[0] in {pin.partition("==")[0] for pin in pins}
