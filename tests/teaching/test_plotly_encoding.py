import matplotlib.pyplot as plt
import numpy as np
import pytest

from hatmatrix.teaching.plotly_encoding import encode_coordinates
from hatmatrix.teaching.plotly_spec import convert_figure
from tests.teaching.specs import decode_coordinates


@pytest.mark.parametrize(
    ("limits", "values", "expected"),
    [
        ((0, 1), [0.0625, -0.0001, 0.12345], [0.063, 0.0, 0.123]),
        ((5000, 3000), [3210.5, 4000.4, 4000.6], [3211, 4000, 4001]),
    ],
)
def test_coordinates_are_rounded_to_the_axis_resolution(limits, values, expected):
    figure, ax = plt.subplots()
    ax.plot(values, [0, 0, 0])
    ax.set_xlim(limits)
    actual = convert_figure(figure)["data"][0]["x"]
    assert actual == expected
    assert not np.signbit(actual).any()


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0.123, None, -4000.5], "f4"),
        ([2020.00001, 2020.00002, 2020.00003], "f8"),
        ([1_700_000_000_001.0, 0, None], "f8"),
        ([1e300, 1e-300, 0], "f8"),
    ],
)
def test_typed_arrays_are_lossless(values, dtype):
    encoded = encode_coordinates(values)
    assert (encoded["dtype"], decode_coordinates(encoded)) == (dtype, values)


def test_short_lists_are_not_encoded():
    assert encode_coordinates([1.5, None]) == [1.5, None]
