from pathlib import Path

import pandas as pd
import pytest


def pytest_addoption(parser):
    group = parser.getgroup("published", "tests of the published formats")
    group.addoption("--browser", choices=["chromium", "firefox"], default="chromium")
    group.addoption("--site", type=Path, help="a built site to test, instead of building one")


@pytest.fixture
def six_row_frame():
    """Six rows, small enough to check by hand."""
    return pd.DataFrame(
        {
            "y": [2, 3, 7, 6, 11, 13],
            "x": [1, 2, 3, 4, 5, 6],
            "z": [2, 1, 4, 3, 7, 5],
            "g": list("aabbcc"),
        }
    )
