"""Least squares for y = batch + preserved design, from sums over blocks of rows.

The batches are absorbed (Frisch, Waugh and Lovell), so their number adds little to the cost. Notation: B batches, q
columns of the preserved design P, and p variables Y. Each variable is fitted to the rows in which it has a value, so
the design has m = 1 + p sets of rows: all of them, and then those of each variable. Without missing values, m = 1.
"""

from functools import reduce

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.chunked_matrix import compute_block_height
from pcadesk.core.data.table import Table
from pcadesk.core.linalg.moments import select_rows
from pcadesk.core.preprocessing.batches.design import encode_groups, list_group_names
from pcadesk.core.preprocessing.local_rows import LocalRows

_MIN_EIGENVALUE = 1e-9  # of a correlation matrix; a smaller one is rounding error
_MIN_WITHIN_FRACTION = 1e-13  # of a variable's sum of squares; a smaller one is rounding error


class Design(Struct, frozen=True, eq=False):
    """The coding of the fitted rows."""

    batch_column: str
    groups: dict[str, dict[str, str]]  # for the batch column and each preserved factor, as `list_group_names` gives
    covariate_origins: dict[str, float]  # a value of each preserved numeric column
    origin: Floats  # (p,) usual values, which are subtracted so that a large common value costs no digits
    has_missing_values: bool = False

    @classmethod
    def from_rows(cls, rows: LocalRows, factors: list[str], covariates: list[str]) -> Design | None:
        """Return None if no row is fitted. The first of `factors` is the batch column."""
        if not len(indices := rows.fitted_indices):
            return None
        table, columns = rows.table, rows.table.columns_by_name
        groups = {name: list_group_names(table, columns[name], indices) for name in factors}
        origins = {name: float(np.fmin.reduce(table.get_values(columns[name])[indices])) for name in covariates}
        return cls(factors[0], groups, origins, rows.data.take_rows(indices[:1])[0])

    def merge(self, other: Design) -> Design:
        groups = {name: names | other.groups[name] | names for name, names in self.groups.items()}
        origins = {
            name: float(np.fmin(origin, other.covariate_origins[name]))
            for name, origin in self.covariate_origins.items()
        }
        return Design(self.batch_column, groups, origins, self.origin)

    def get_names(self, column_name: str) -> list[str]:
        return list(self.groups[column_name].values())

    def encode_table(self, table: Table) -> tuple[dict[str, Ints], list[Floats]]:
        """Return the codes of each factor by its name, and the values of each covariate."""
        columns = table.columns_by_name
        return (
            {name: encode_groups(table, columns[name], self.get_names(name)) for name in self.groups},
            [table.get_values(columns[name]) - origin for name, origin in self.covariate_origins.items()],
        )


class DesignSums(Struct, frozen=True, eq=False):
    """Sums over the fitted rows that have a value in every column of the design."""

    row_counts: Floats  # (m, B)
    design_sums: Floats  # (m, B, q), of P in each batch
    value_sums: Floats  # (B, p), of Y in each batch
    design_products: Floats  # (m, q, q), PᵀP
    value_products: Floats  # (q, p), PᵀY
    value_squares: Floats  # (p,), the diagonal of YᵀY

    @classmethod
    def from_rows(cls, rows: LocalRows, design: Design) -> DesignSums:
        factor_codes, covariates = design.encode_table(rows.table)
        is_used = np.logical_and.reduce(
            [rows.fitted_mask, *(codes >= 0 for codes in factor_codes.values()), *map(np.isfinite, covariates)]
        )
        batch_codes, batch_count = factor_codes.pop(design.batch_column), len(design.groups[design.batch_column])
        levels = [(codes, np.arange(len(design.groups[name]))) for name, codes in factor_codes.items()]
        height = compute_block_height(batch_count + sum(len(numbers) for _, numbers in levels))

        def sum_rows(values: Floats, indices: Ints) -> DesignSums:
            preserved = np.vstack(
                [
                    np.empty((0, len(indices))),
                    *(codes[indices] == numbers[:, None] for codes, numbers in levels),
                    *(covariate[indices] for covariate in covariates),
                ]
            )
            values, weights = values - design.origin, np.ones((len(indices), 1))
            if design.has_missing_values:
                is_missing = np.isnan(values)
                values[is_missing], weights = 0, np.hstack([weights, ~is_missing])
            return cls._from_block(values, weights, batch_codes[indices], batch_count, preserved)

        def sum_block(block: Floats, row_slice: slice) -> DesignSums:
            values, indices = select_rows(block, is_used[row_slice]), np.flatnonzero(is_used[row_slice])
            slices = (slice(start, start + height) for start in range(0, max(len(indices), 1), height))
            return reduce(cls.merge, (sum_rows(values[part], indices[part] + row_slice.start) for part in slices))

        return reduce(cls.merge, rows.data.map_blocks(sum_block, "Estimating the batch effects"))

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # `PreprocessingState.compute_moments` reports an overflow
    def _from_block(
        cls, values: Floats, weights: Floats, codes: Ints, batch_count: int, preserved: Floats
    ) -> DesignSums:
        """`values` has shape (rows, p), and `preserved` (q, rows). `weights` (rows, m) is 1 in each set of rows."""
        batches, q, m = np.unique(codes), len(preserved), weights.shape[1]
        indicators = (codes == batches[:, None]).astype(float)
        row_counts, value_sums = np.zeros((m, batch_count)), np.zeros((batch_count, values.shape[1]))
        row_counts[:, batches], value_sums[batches] = (indicators @ weights).T, indicators @ values
        design_sums, design_products = np.zeros((m, batch_count, q)), np.zeros((m, q, q))
        for index, column in enumerate(preserved):
            weighted = weights.T * column
            design_sums[:, batches, index], design_products[:, index] = weighted @ indicators.T, weighted @ preserved.T
        squares = np.einsum("ij,ij->j", values, values)
        return cls(row_counts, design_sums, value_sums, design_products, preserved @ values, squares)

    @property
    def batch_sizes(self) -> Ints:
        return self.row_counts[0].astype(np.intp)

    @np.errstate(over="ignore", invalid="ignore")
    def merge(self, other: DesignSums) -> DesignSums:
        return DesignSums(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


class BatchFit(Struct, frozen=True, eq=False):
    """The solution for the batches that have a row in the sums."""

    batches: Ints  # indices of the design's batches
    batch_sizes: Ints
    effects: Floats  # (batches, p), with sum-to-zero contrasts; arbitrary if the design is confounded
    # The smallest fraction of the variance of a combination of P that lies within batches: 1 if the design is
    # balanced, and 0 if it is confounded.
    balance: float
    is_batch_constant: Bools  # (p,), whether a variable differs between batches and not within any

    @property
    def is_confounded(self) -> bool:
        return self.balance < _MIN_EIGENVALUE


@np.errstate(over="ignore", invalid="ignore")
def solve_batch_effects(sums: DesignSums) -> BatchFit:
    """`sums` must cover at least one row. A batch has no effect on a variable of which it has no value."""
    batches = np.flatnonzero(sums.batch_sizes)
    sizes, counts, design_sums = sums.batch_sizes[batches], sums.row_counts[:, batches], sums.design_sums[:, batches]
    basis = _compute_orthonormal_basis(sums.design_products[0], design_sums[0].sum(axis=0), int(sizes.sum()))
    design_means = design_sums / np.maximum(counts, 1)[..., None]
    eigenvalues, vectors = np.linalg.eigh(basis.T @ (sums.design_products - design_sums.mT @ design_means) @ basis)
    balance = float(eigenvalues[0].min(initial=1))
    # With these axes, the pseudo-inverse of the products within batches is axes · axesᵀ.
    axes = basis @ vectors / np.sqrt(np.where(eigenvalues > _MIN_EIGENVALUE, eigenvalues, np.inf))[:, None]
    value_sums = sums.value_sums[batches].T
    variable_sets = slice(-len(value_sums), None)  # which is the one set of all rows if m = 1
    counts, design_means, axes = counts[variable_sets], design_means[variable_sets], axes[variable_sets]
    value_means = value_sums / np.maximum(counts, 1)
    within_value_products = sums.value_products.T - np.vecmat(value_sums, design_means)
    levels = value_means - np.matvec(design_means, np.matvec(axes, np.vecmat(within_value_products, axes)))
    level_counts = np.maximum(np.count_nonzero(counts, axis=1, keepdims=True), 1)
    effects = np.where(counts > 0, levels - levels.sum(axis=1, keepdims=True) / level_counts, 0)
    within_squares = sums.value_squares - np.vecdot(value_sums, value_means)
    is_batch_constant = within_squares < _MIN_WITHIN_FRACTION * sums.value_squares
    return BatchFit(batches, sizes, np.ascontiguousarray(effects.T), balance, is_batch_constant)


def _compute_orthonormal_basis(products: Floats, sums: Floats, row_count: int) -> Floats:
    """Return A (q, rank), such that the centred columns of P·A are orthonormal and span those of P."""
    norms = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), np.inf))
    eigenvalues, vectors = np.linalg.eigh((products - np.outer(sums, sums) / row_count) / np.outer(norms, norms))
    is_kept = eigenvalues > _MIN_EIGENVALUE
    return vectors[:, is_kept] / np.sqrt(eigenvalues[is_kept]) / norms[:, None]
