"""Monte Carlo simulation of least squares, and tests of theoretical claims against the results."""

from hatmatrix.simulation.error_distributions import student_t
from hatmatrix.simulation.replications import Batch
from hatmatrix.simulation.report import Verdict
from hatmatrix.simulation.runner import Simulation, simulate
from hatmatrix.simulation.verdicts import expect, reject

__all__ = ["Batch", "Simulation", "Verdict", "expect", "reject", "simulate", "student_t"]
