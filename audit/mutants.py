"""Mutation testing: score the unit tests and doctests on a seeded sample of mutmut's mutants.

    python3 run.py uv run --with mutmut==3.10.0 python -m audit.mutants 500 --seed 7

mutmut generates and runs the mutants, in a copy of the project in build/mutants. There,
`mutmut show NAME` prints the diff of a mutant.
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
from collections import Counter

from mutmut.__main__ import collect_source_file_mutation_data, create_mutants
from mutmut.configuration import reset_config
from mutmut.stats import status_by_exit_code
from mutmut.utils.file_utils import copy_src_dir

from publish import BUILD, ROOT

MIN_SCORE = 0.9
WORK_DIRECTORY = BUILD / "mutants"
KILLED_STATUSES = {"killed", "timeout"}
SUPPORT_PATHS = ["conftest.py", "data", "docs", "notebooks", "publish"]
EXCLUDED_TESTS = [
    *("notebooks", "publish"),
    *("test_architecture.py", "test_audit.py", "test_nbval.py", "test_packaging.py"),
]
DESUGARED_DECORATORS = {"cache", "cached_property", "contextmanager", "lru_cache", "property"}


def desugar_decorators(statements: list[ast.stmt]) -> None:
    """Rewrite `@property def f` as `def f` and `f = property(f)`, and likewise for caches.

    mutmut skips decorated functions, and most statistics of a fit are properties.
    """
    for index, node in reversed(list(enumerate(statements))):
        if isinstance(node, ast.ClassDef):
            desugar_decorators(node.body)
        elif isinstance(node, ast.FunctionDef) and len(node.decorator_list) == 1:
            decorator = ast.unparse(node.decorator_list[0])
            if decorator.partition("(")[0] in DESUGARED_DECORATORS:
                node.decorator_list = []
                assignment = ast.parse(f"{node.name} = {decorator}({node.name})").body[0]
                statements.insert(index + 1, assignment)


def copy_project(module_glob: str, test_paths: list[str]) -> None:
    """Copy the project to WORK_DIRECTORY, with `lib` as `src`, the layout that mutmut requires."""
    shutil.rmtree(WORK_DIRECTORY, ignore_errors=True)
    ignore = shutil.ignore_patterns("__pycache__", "*.egg-info", "node_modules")
    shutil.copytree(ROOT / "lib", WORK_DIRECTORY / "src", ignore=ignore)
    for name in "tests", *SUPPORT_PATHS:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, WORK_DIRECTORY / name, ignore=ignore)
        else:
            shutil.copy(ROOT / name, WORK_DIRECTORY)
    for path in WORK_DIRECTORY.glob("src/**/*.py"):
        module = ast.parse(path.read_bytes())
        desugar_decorators(module.body)
        path.write_text(ast.unparse(module))
    pytest_options = ["-o", "addopts=", "--import-mode=importlib", "--doctest-modules"]
    pytest_options += [f"--ignore=tests/{name}" for name in EXCLUDED_TESTS]
    settings = {
        "source_paths": ["src"],
        "only_mutate": [f"src/hatmatrix/{module_glob}"],
        "also_copy": SUPPORT_PATHS,
        "pytest_add_cli_args": pytest_options,
        "pytest_add_cli_args_test_selection": test_paths,
        # With "fork", results cached during the unmutated run would hide a mutant.
        "process_isolation": "forkserver",
    }
    lines = ["[tool.mutmut]", *(f"{key} = {value!r}" for key, value in settings.items())]
    pyproject = (ROOT / "pyproject.toml").read_text()
    (WORK_DIRECTORY / "pyproject.toml").write_text("\n".join([pyproject, *lines]))


def read_statuses() -> dict[str, str]:
    """mutmut's status for each mutant, by name."""
    mutants, _ = collect_source_file_mutation_data(mutant_names=())
    return {name: status_by_exit_code[exit_code] for _, name, exit_code in mutants}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sample_size", type=int, nargs="?", default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--modules", default="*", help="a glob, such as 'regression/linalg/*'")
    parser.add_argument("--tests", nargs="+", default=["tests", "src"], help="paths for pytest")
    options = parser.parse_args()

    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    copy_project(options.modules, options.tests)
    os.chdir(WORK_DIRECTORY)
    reset_config()  # mutmut read the previous directory's configuration on import
    copy_src_dir()
    create_mutants(os.process_cpu_count() or 1)
    if not (population := sorted(read_statuses())):
        sys.exit(f"--modules {options.modules!r} matches no function in lib/hatmatrix.")
    sample_size = min(options.sample_size, len(population))
    sample = sorted(random.Random(options.seed).sample(population, sample_size))
    if subprocess.call([sys.executable, "-m", "mutmut", "run", *sample]):
        sys.exit("mutmut could not run the sample. The tests must pass without a mutant.")

    statuses = read_statuses()
    status_counts = Counter(statuses[name] for name in sample)
    killed_count = sum(status_counts[status] for status in KILLED_STATUSES)
    print(f"{sample_size} of {len(population):,} mutants, drawn with seed {options.seed}")
    print(", ".join(f"{status}: {count}" for status, count in status_counts.most_common()))
    print(f"{killed_count} of {sample_size} mutants killed ({killed_count / sample_size:.0%})")
    sys.exit(killed_count / sample_size < MIN_SCORE)


if __name__ == "__main__":
    main()
