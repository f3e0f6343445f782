"""Designs to simulate from, and samples whose statistics can be computed by hand."""

import numpy as np

X = np.column_stack([np.ones(8), np.arange(8), np.arange(8) ** 2 % 5])
BETA = np.array([1, 0.5, -2])

REPS = 10_000
SIGNS = np.resize([-1.0, 1.0], REPS)  # mean 0, with a standard error of 0.01
UNIFORM_GRID = (np.arange(REPS) + 0.5) / REPS


def draw_designs(rng, reps):
    designs = rng.normal(size=(reps, 8, 3))
    designs[:, :, 0] = 1
    return designs
