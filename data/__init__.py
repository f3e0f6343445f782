"""The data sets, as CSV files. `hatmatrix.load` reads them."""
