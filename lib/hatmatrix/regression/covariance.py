"""Robust estimates of V(b): the sandwich CX'ΩXC, for each choice of Ω.

In the orthonormal basis Q = XW, the sandwich is W(S'S)W', where the rows of S are scores: qi·ei for
HC, their sums within clusters for CR, and their moving sums for HAC. Q and e may have leading axes,
for replications.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from hatmatrix._formatting import format_row_labels
from hatmatrix._validation import validate_choice, validate_integer
from hatmatrix.regression.design.matrices import MAX_CELLS, Design
from hatmatrix.regression.design.row_alignment import encode_clusters, get_named_column
from hatmatrix.regression.design.time_order import validate_time_order
from hatmatrix.regression.inference import UNIT_LEVERAGE_THRESHOLD, Numbers
from hatmatrix.regression.linalg.arrays import (
    Array,
    compute_gram_factor,
    get_row_blocks,
    sum_squares,
)
from hatmatrix.regression.linalg.groups import decompose_group_grams, sum_by_group

RobustKind = Literal["HC0", "HC1", "HC2", "HC3", "CR1", "CR2", "HAC"]

# A robust standard error below this fraction of the classical one is rounding error.
SINGULARITY_THRESHOLD = 1e-10
_MAX_SATTERTHWAITE_OPERATIONS = 10**10


@dataclass(frozen=True, eq=False)
class Sandwich:
    """A robust estimator of V(b), with everything that does not depend on y."""

    kind: RobustKind
    df: int  # of its t and F tests, except under CR2
    max_lag: int = 0
    clusters: Array | None = None  # from 0 to G − 1
    cluster_leverage: ClusterLeverage | None = None  # for CR2

    @property
    def description(self) -> str:
        if self.clusters is not None:
            return f"{self.kind}, {self.df + 1:,} clusters"
        return f"HAC, max_lag={self.max_lag}" if self.kind == "HAC" else self.kind

    def for_basis(self, Q: Array, design: Design) -> Self:
        """The same estimator for the column space of Q, on the rows of `design`."""
        n, k = Q.shape
        if self.clusters is not None:
            if self.kind == "CR1":
                return self
            return replace(self, cluster_leverage=ClusterLeverage.from_basis(Q, self.clusters))
        if (
            self.kind != "HAC"
            and (has_unit_leverage := sum_squares(Q) > UNIT_LEVERAGE_THRESHOLD).any()
        ):
            labels = design.get_row_labels()[has_unit_leverage]
            raise ValueError(
                f"The leverage is 1 in {format_row_labels(labels)}, so the residual is 0 whatever "
                "the error's variance, and robust errors are undefined. Drop those rows, or the "
                "terms that single them out."
            )
        return replace(self, df=n - k)

    def compute_t_df(self, coordinates: Array) -> Numbers:
        """The df of the t statistic of each row of `coordinates`."""
        if self.cluster_leverage is None:
            return self.df
        return self.cluster_leverage.compute_df(np.nan_to_num(coordinates[:, None]))

    def compute_f_approximation(self, coordinates: Array) -> tuple[float, float]:
        """c and df such that c times the Wald F of the J rows of `coordinates` is F(J, df)."""
        J = len(coordinates)
        if self.clusters is not None and self.df < J:
            raise ValueError(
                f"A clustered test of {J} restrictions requires more than {J} clusters, but there "
                f"are {self.df + 1}. Test fewer restrictions."
            )
        if self.cluster_leverage is None:
            return 1.0, self.df
        # Hotelling's T² with estimated df: the HTZ test of Pustejovsky and Tipton.
        eta = float(self.cluster_leverage.compute_df(coordinates[None])[0])
        if not eta > J - 1:
            raise ValueError(
                f"A CR2 test of {J} restrictions requires more than {J - 1} effective degrees of "
                f"freedom, but the clusters give {eta:.3g}. Test fewer restrictions."
            )
        return (eta - J + 1) / eta, eta - J + 1

    def compute_factor(self, Q: Array, e: Array) -> Array:
        """L with LL' = S'S, the estimate of V(Q'y). The classical estimate has L = sI."""
        n, k = Q.shape[-2:]
        if self.clusters is not None:
            G = self.df + 1
            if e.ndim == 1:
                scores = sum_by_group(Q, self.clusters, G, multipliers=e)
            else:
                scores = sum_by_group(Q * e[..., None], self.clusters, G)
            if self.cluster_leverage:
                scores = self.cluster_leverage.adjust_scores(scores)
            correction = 1 if self.cluster_leverage else G / (G - 1) * (n - 1) / (n - k)
            return correction**0.5 * compute_gram_factor(lambda: [scores])
        if self.kind == "HAC":
            correction = n / (n - k) / (self.max_lag + 1)
            factor = compute_gram_factor(lambda: _iterate_moving_sums(Q, e, self.max_lag))
            return correction**0.5 * factor
        if self.kind in ("HC2", "HC3"):
            e = e / (1 - sum_squares(Q)) ** {"HC2": 0.5, "HC3": 1}[self.kind]
        correction = n / (n - k) if self.kind == "HC1" else 1
        return correction**0.5 * compute_gram_factor(
            lambda: (Q[..., rows, :] * e[..., rows, None] for rows in get_row_blocks(Q))
        )


def build_sandwich(
    kind: RobustKind, design: Design, Q: Array, cluster: Any, max_lag: int | None
) -> Sandwich:
    """Validate the arguments of `robust`, and return their estimator."""
    validate_choice("kind", kind, RobustKind)
    if (cluster is not None) != kind.startswith("CR"):
        raise ValueError(
            f"kind={kind!r} {'requires' if cluster is None else 'does not take'} cluster=. For "
            "clustered errors, write robust('CR1', cluster=data['firm'])."
        )
    if max_lag is not None and kind != "HAC":
        raise ValueError(f"kind={kind!r} does not take max_lag=. Use robust('HAC', max_lag=...).")
    n, k = Q.shape
    if isinstance(cluster, str) and design.data is not None:
        cluster = get_named_column(design.data, "cluster", cluster)
    if cluster is not None:
        clusters, cluster_count = encode_clusters(cluster, design.input_index, design.complete_mask)
        sandwich = Sandwich(kind, cluster_count - 1, clusters=clusters)
        return sandwich.for_basis(Q, design)
    if kind == "HAC":
        validate_time_order("robust('HAC')", design)
        if max_lag is None:
            max_lag = min(int(4 * (n / 100) ** (2 / 9)), n - 1)
        return Sandwich(kind, n - k, validate_integer("max_lag", max_lag, 0, n - 1))
    return Sandwich(kind, n - k).for_basis(Q, design)


def _iterate_moving_sums(Q: Array, e: Array, max_lag: int) -> Iterator[Array]:
    """Yield blocks of the n + L sums of L + 1 consecutive scores, with zeros beyond both ends.

    Scores j periods apart share L + 1 − j sums, which gives the Bartlett weight 1 − j/(L + 1).
    """
    n, k = Q.shape[-2:]
    block_size = max(get_row_blocks(Q)[0].stop, 4 * max_lag)
    for start in range(0, n + max_lag, block_size):
        stop, offset = min(start + block_size, n + max_lag), start - max_lag
        first, last = max(offset, 0), min(stop, n)
        scores = np.zeros((*e.shape[:-1], stop - offset, k))
        unpadded = scores[..., first - offset : last - offset, :]
        np.multiply(Q[..., first:last, :], e[..., first:last, None], unpadded)
        # Each binary digit of L + 1 doubles the window, and a 1 adds one more score.
        sums, window = scores, 1
        for digit in f"{max_lag + 1:b}"[1:]:
            sums, window = sums[..., :-window, :] + sums[..., window:, :], 2 * window
            if digit == "1":
                sums, window = sums[..., :-1, :] + scores[..., window:, :], window + 1
        yield sums


@dataclass(frozen=True, eq=False)
class ClusterLeverage:
    """The eigenvalues λ of each cluster's block Hgg = QgQg' of H, which CR2 corrects for.

    CR2 replaces eg by (I − Hgg)^(−1/2)eg. Hgg has the nonzero eigenvalues of the k × k matrix
    Qg'Qg, so no matrix has a cluster's size on both sides. An eigenvalue of 1, as from a dummy for
    the cluster, has no residual variation and is omitted (the Moore-Penrose inverse).
    """

    eigenvalues: Array
    vectors: Array  # the eigenvectors of Qg'Qg, as rows, in the coordinates of `subspace`
    subspace: Array  # orthonormal columns that span them: few, if most of X is cluster dummies
    clusters: Array  # of each eigenvalue
    cluster_count: int

    @classmethod
    def from_basis(cls, Q: Array, clusters: Array) -> Self:
        eigenvalues, vectors, groups = decompose_group_grams(Q, clusters)
        is_kept = (eigenvalues > 1e-14) & (eigenvalues < 1 - 1e-9)
        eigenvalues, vectors = eigenvalues[is_kept], vectors[is_kept]
        if not is_kept.any():
            raise ValueError(
                "CR2 requires a regressor that several clusters share, but the model fits each "
                "cluster separately. Remove the terms for the clusters."
            )
        # ΣQg'Qg = I, so without the eigenvalues of 1 the sum is a projection.
        in_span, directions = np.linalg.eigh((vectors.T * eigenvalues) @ vectors)
        subspace = directions[:, in_span > 0.5]
        return cls(eigenvalues, vectors @ subspace, subspace, groups[is_kept], clusters.max() + 1)

    def adjust_scores(self, scores: Array) -> Array:
        """Convert each cluster's Qg'eg to Qg'(I − Hgg)^(−1/2)eg."""
        components = np.einsum(
            "...mr,mr->...m", (scores @ self.subspace)[..., self.clusters, :], self.vectors
        )
        components /= np.sqrt(1 - self.eigenvalues)
        return self._sum_by_cluster(components[..., None] * self.vectors) @ self.subspace.T

    def compute_df(self, coordinates: Array) -> Array:
        """For each J × k matrix in `coordinates`, the df η of the Wishart approximation to CR2.

        η matches the total variance of the estimate under independent normal errors of equal
        variance. For J = 1 it is Satterthwaite's approximation.
        """
        (count, J, k), (_, r) = coordinates.shape, self.vectors.shape
        too_slow = count > k and count * self.vectors.size > _MAX_SATTERTHWAITE_OPERATIONS
        if too_slow or self.cluster_count * J * r > MAX_CELLS:
            raise ValueError(
                f"CR2's degrees of freedom for {count * J:,} linear combinations and "
                f"{self.cluster_count:,} clusters exceed the size limit. Use CR1, which differs "
                "little with so many clusters."
            )
        if not count:
            return np.empty(0)
        block_size = max(2**20 // (J * (self.vectors.size + r * r)), 1)
        blocks = np.split(coordinates, range(block_size, count, block_size))
        return np.concatenate([J * (J + 1) / self._compute_variance(block) for block in blocks])

    def _compute_variance(self, coordinates: Array) -> Array:
        """Σ tr(Pgh²) + tr(Pgh)² over all pairs of clusters, scaled so that ΣPgg = I.

        Pgh is the J × J covariance of the adjusted scores of clusters g and h. For g ≠ h it is
        −UgUh', so the sum over pairs follows from products of the Ug, without a G × G matrix.
        """
        h, J = self.eigenvalues[:, None], coordinates.shape[1]
        z = np.sqrt(h) * (self.vectors @ (coordinates @ self.subspace).mT)
        z = np.linalg.qr(z).Q
        loadings = self.vectors * np.sqrt(h / (1 - h))
        P = np.stack([self._sum_by_cluster(z[..., [j]] * z) for j in range(J)], axis=-2)
        U = np.stack([self._sum_by_cluster(z[..., [j]] * loadings) for j in range(J)], axis=-2)

        def sum_traces(M: Array) -> Array:
            return np.einsum("cgij,cgji->c", M, M) + sum_squares(np.einsum("cgii->cg", M))

        # A cluster with λ near 1 has a huge Ug, whose own term would swamp the subtraction below.
        dominant_clusters = np.unique(self.clusters[self.eigenvalues > 0.99])
        others = np.delete(U, dominant_clusters, axis=1)
        variance = sum_traces(P) - sum_traces(others @ others.mT)
        for j in range(J):
            T = np.stack([others[:, :, j].mT @ others[:, :, i] for i in range(J)], axis=1)
            variance += np.einsum("ciab,ciab->c", T, T + T.mT)
        for g in dominant_clusters:
            variance += 2 * sum_traces(U[:, [g]] @ others.mT)
            others = np.concatenate([others, U[:, [g]]], axis=1)
        return variance

    def _sum_by_cluster(self, values: Array) -> Array:
        return sum_by_group(values, self.clusters, self.cluster_count)
