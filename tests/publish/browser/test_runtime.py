"""The project's own files that ship to the browser are complete, and valid on Pyodide's Python."""

import ast
import subprocess
import sys
import sysconfig
from importlib.util import find_spec

import pytest

from publish import ROOT
from publish.browser import precompile, runtime

IMPORT_MODULES = """
import importlib, sys
directory, site_packages, *names = sys.argv[1:]
sys.path += [directory, site_packages]
for name in names:
    assert importlib.import_module(name).__file__.startswith(directory), name
assert "numpy" not in sys.modules
"""


@pytest.fixture(scope="module")
def sources():
    return runtime.collect_course_sources()


def write_files(files, directory):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def import_in_isolation(files, directory):
    """With -S, no .pth file runs, so the editable install cannot supply a missing module."""
    write_files(files, directory)
    names = [precompile.get_module_name(path) for path in files]
    if not find_spec("mdit_py_plugins"):  # the bridge needs the site group
        names = [name for name in names if not name.startswith("bridge")]
    arguments = [directory, sysconfig.get_path("purelib"), *names]
    command = [sys.executable, "-I", "-S", "-c", IMPORT_MODULES, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def check_python_3_14(files, directory):
    """`ast.parse(feature_version=...)` accepts 3.15's new syntax, so ruff is the parser."""
    write_files(files, directory)
    options = ["--isolated", "--no-cache", "--target-version=py314", "--select=F821"]
    command = [sys.executable, "-m", "ruff", "check", *options, directory]
    return subprocess.run(command, capture_output=True, text=True)


def test_sources_include_whole_packages(sources):
    packages = [ROOT / "lib/hatmatrix/proof", ROOT / "lib/hatmatrix/exercises"]
    paths = [path for package in packages for path in package.rglob("*") if path.is_file()]
    expected = {p.relative_to(ROOT / "lib").as_posix() for p in paths if p.suffix != ".pyc"}
    assert {"hatmatrix/proof/syntax/parser.py", "bridge/scratchpad.py"} | expected <= set(sources)


def test_sources_import_without_rest_of_library(sources, tmp_path):
    process = import_in_isolation(sources, tmp_path)
    assert process.returncode == 0, process.stderr


def test_isolated_import_fails_without_private_helper(sources, tmp_path):
    files = {path: source for path, source in sources.items() if "_formatting" not in path}
    assert "hatmatrix._formatting" in import_in_isolation(files, tmp_path).stderr


def test_imports_inside_functions_are_shipped(sources):
    imported = {
        node.module
        for path, source in sources.items()
        if path != "hatmatrix/__init__.py"
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("hatmatrix")
    }
    assert imported - set(map(precompile.get_module_name, sources)) == set()


def test_sources_are_valid_python_3_14(sources, tmp_path):
    process = check_python_3_14(sources, tmp_path)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("source", [b"lazy import json", b"frozendict()"])
def test_version_check_rejects_python_3_15(source, tmp_path):
    assert check_python_3_14({"module.py": source}, tmp_path).returncode == 1
