"""Numerical linear algebra: the least-squares solver, rank detection and extended precision."""
