import tomllib
from pathlib import Path

import pytest

from hatmatrix.proof import from_json, linear_model


@pytest.fixture
def m():
    return linear_model()


def pytest_generate_tests(metafunc):
    """`true_identity` and `false_identity` are parametrized over the identity files."""
    for truth in ("true", "false"):
        if f"{truth}_identity" in metafunc.fixturenames:
            cases = [
                pytest.param((from_json(group["model"]), statement), id=f"{name}: {statement}")
                for path in sorted(Path(__file__).parent.glob("*identities.toml"))
                for name, group in tomllib.loads(path.read_text(encoding="utf-8")).items()
                for statement in group.get(truth, ())
            ]
            metafunc.parametrize(f"{truth}_identity", cases)
