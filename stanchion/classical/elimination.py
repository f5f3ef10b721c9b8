"""Solve with, and partly invert, the precision of the group effects: H = I + the sum of a small matrix for each row.

The effects of one grouping come first. No row joins two of its levels, so H = [[D, B], [B', C]] with a block of D for
each level. What is left of the others, S = C - B' D^-1 B, falls into independent clusters: many small ones where
factors are nested, and one large one where they are crossed. Row i of S is stored with only its cluster's columns.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from stanchion.arrays import Array, Indices


def clusters(positions: Indices, size: int) -> Indices:
    """Label each of `size` effects, so that effects which rows join share a label.

    `positions` is (effects in a row, rows).
    """
    anchors = np.broadcast_to(positions[0], positions.shape)
    graph = sparse.coo_array((np.ones(positions.size), (anchors.ravel(), positions.ravel())), shape=(size, size))
    labels: Indices = connected_components(graph, directed=False)[1]
    return labels


class SparsityPattern:
    """Where each row's matrix is added into H.

    The first grouping has `levels` levels of `k` effects, stored level after level.
    """

    def __init__(self, positions: Indices, size: int, levels: int, k: int) -> None:
        self.levels, self.k, self.first, self.rest = levels, k, levels * k, size - levels * k
        own, others = positions[:k], positions[k:] - self.first
        self.slots = np.empty((len(positions), *positions.shape), dtype=np.intp)
        self.slots[:k, :k] = own[:, None] * k + np.arange(k)[:, None]
        self.ends = (self.first * k,) * 3  # of D, B and C among the slots
        if not self.rest:
            return

        labels = np.unique(clusters(positions, size)[self.first :], return_inverse=True)[1]
        sizes = np.bincount(labels)
        order = np.argsort(labels, kind="stable")
        self.width = int(sizes.max())
        self.batches = [order[sizes[labels[order]] == n].reshape(-1, n) for n in np.unique(sizes)]
        self.local = np.empty(self.rest, dtype=np.intp)  # each effect's place in its cluster
        for batch in self.batches:
            self.local[batch] = np.arange(batch.shape[1])

        pairs, pair = np.unique(own[0] // k * self.rest + others, return_inverse=True)
        self.level, self.other = np.divmod(pairs, self.rest)  # of each column of k entries in B
        self.starts = np.searchsorted(self.level, np.arange(levels + 1))
        end = self.ends[0] + len(pairs) * k
        self.ends = (self.ends[0], end, end + self.rest * self.width)
        self.slots[:k, k:] = self.ends[0] + pair * k + np.arange(k)[:, None, None]
        self.slots[k:, :k] = self.slots[:k, k:].swapaxes(0, 1)
        self.slots[k:, k:] = end + others[:, None] * self.width + self.local[others]

    def like_b(self, entries: Array, *, local: bool = False) -> sparse.csr_array:
        columns, width = (self.local[self.other], self.width) if local else (self.other, self.rest)
        return sparse.bsr_array((entries[:, :, None], columns, self.starts), shape=(self.first, width)).tocsr()


class Elimination:
    """A block factorisation of H, from the rows' matrices (effects, effects, rows).

    It raises LinAlgError unless H is positive definite.
    """

    def __init__(self, pattern: SparsityPattern, matrices: Array) -> None:
        self.pattern = p = pattern
        sums = np.bincount(p.slots.ravel(), matrices.ravel(), p.ends[2])
        if not np.isfinite(sums).all():
            raise np.linalg.LinAlgError("The matrix is not finite.")
        D = sums[: p.ends[0]].reshape(p.levels, p.k, p.k) + np.eye(p.k)
        self.log_determinant = _log_determinant(np.linalg.cholesky(D))
        self.D_inverse = np.linalg.inv(D)
        if not p.rest:
            return

        B = sums[p.ends[0] : p.ends[1]].reshape(-1, p.k) / 2  # both triangles were summed into it
        self.entries = np.einsum("eab,eb->ea", self.D_inverse[p.level], B)
        self.E = p.like_b(self.entries)  # D^-1 B
        S = sums[p.ends[1] :].reshape(p.rest, p.width) - (p.like_b(B).T @ p.like_b(self.entries, local=True)).toarray()
        S[np.arange(p.rest), p.local] += 1
        self.S_inverse = np.zeros_like(S)
        for batch in p.batches:
            block = S[batch, : batch.shape[1]]
            self.log_determinant += _log_determinant(np.linalg.cholesky(block))
            self.S_inverse[batch, : batch.shape[1]] = linalg.inv(block, assume_a="pos", check_finite=False)

    def solve(self, vector: Array) -> Array:
        p = self.pattern
        head: Array = (self.D_inverse @ vector[: p.first].reshape(p.levels, p.k, 1)).ravel()
        if not p.rest:
            return head
        tail = vector[p.first :] - self.E.T @ vector[: p.first]
        for batch in p.batches:
            tail[batch] = (self.S_inverse[batch, : batch.shape[1]] @ tail[batch, None])[..., 0]
        return np.concatenate([head - self.E @ tail, tail])

    def row_inverses(self) -> Array:
        """The entries of H^-1 between the effects of each row: (effects, effects, rows)."""
        p = self.pattern
        if not p.rest:
            return self.D_inverse.ravel()[p.slots]
        cross = -(self.E @ self.S_inverse).reshape(p.levels, p.k, p.width)[p.level, :, p.local[p.other]]
        own = self.D_inverse.copy()
        np.subtract.at(own, p.level, cross[:, :, None] * self.entries[:, None])
        return np.concatenate([own.ravel(), cross.ravel(), self.S_inverse.ravel()])[p.slots]


def _log_determinant(factors: Array) -> float:
    return 2 * float(np.log(factors.diagonal(axis1=1, axis2=2)).sum())
