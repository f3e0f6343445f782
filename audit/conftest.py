"""pytest imports this package's modules for their doctests, and runs without mutmut."""

collect_ignore = ["mutants.py"]
