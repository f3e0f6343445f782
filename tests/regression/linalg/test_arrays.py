import numpy as np

from hatmatrix.regression.linalg import arrays


def test_row_blocks_partition_the_rows():
    def sizes(n, k):
        X = np.empty((n, k))
        return [len(X[block]) for block in arrays.get_row_blocks(X)]

    assert sizes(20_000, 4) == [8192, 8192, 3616]
    assert sizes(32_769, 1) == [32_768, 1]
    assert sizes(1000, 200) == [800, 200]  # never fewer than four rows for each column
    assert sizes(0, 3) == [0]
