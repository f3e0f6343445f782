"""Conversion of formulas, arrays and hypotheses to matrices, and validation of the data."""
