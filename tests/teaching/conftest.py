import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def ax():
    return plt.figure().add_subplot(xlim=(0, 10), ylim=(0, 10))


@pytest.fixture
def ax3d():
    return plt.figure().add_subplot(projection="3d", xlim=(0, 10), ylim=(0, 10), zlim=(0, 10))
