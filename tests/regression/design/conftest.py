import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def twelve_row_frame():
    """Twelve rows: enough for a spline with two knots."""
    return pd.DataFrame({"y": [2, 3, 7, 6, 11, 13, 12, 10, 9, 9, 12, 16], "x": np.arange(1.0, 13)})
