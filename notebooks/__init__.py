"""The lessons. `hatmatrix start` copies them to a learner's folder."""
