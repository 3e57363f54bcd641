"""UniFrac (Lozupone and Knight 2005; Lozupone et al. 2007), as a weighted distance between rows of branch abundances.

A branch's abundance is the sum over the tips below it, and its weight is its length. Unweighted UniFrac is then the
Jaccard distance, weighted UniFrac the Manhattan distance of proportions, and its normalized form Bray–Curtis.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Matrix, Float64Vector, Int64Vector
from ordina.core.dissimilarity.source import BlockFunction
from ordina.core.dissimilarity.tabular.abundances import divide_by_abundance
from ordina.core.dissimilarity.tabular.fitted_metric import FittedMetric, ScaledTable, get_overflow_factor
from ordina.core.dissimilarity.tabular.newick import Tree, parse_newick
from ordina.core.dissimilarity.tabular.sparse import NONZERO_SECONDS, SparseRows, bind_sparse_differences, compress_rows
from ordina.core.errors import InputError, Suggestion, format_value, format_values
from ordina.core.runtime.kernels import kernel
from ordina.core.table.table import Table
from ordina.core.table.transforms import divide_by_row_totals

MAX_BRANCH_LENGTH = 1e100
PEAK_BYTES_PER_NONZERO = 24  # A value and its column index, in a chunk and in the concatenated rows.
MAX_BRANCH_BYTES_PER_CELL = 2 * PEAK_BYTES_PER_NONZERO  # A pruned tree has fewer than two branches per tip.
SAMPLED_ROW_COUNT = 64


class Branches(NamedTuple):
    """The branches above a table's tips, parents first. A chain with no other used descendant is one branch."""

    parents: Int64Vector
    lengths: Float64Vector
    column_branches: Int64Vector  # The terminal branch of each table column.


class UniFracMetric(FittedMetric):
    def __init__(self, reference: ScaledTable, tree: str, *, is_weighted: bool, normalize: bool = True) -> None:
        super().__init__(reference)
        self.is_weighted, self.normalize = is_weighted, normalize
        self.branches = prune_tree(parse_newick(tree), [column.name for column in reference.table.columns])
        self.reference_rows = self._compute_branch_rows(reference)
        self.state_bytes = self.reference_rows.values.nbytes + self.reference_rows.columns.nbytes
        self.term_seconds = NONZERO_SECONDS * self.reference_rows.mean_nonzero_count / len(reference.weights)

    def build_block_function(self, rows: ScaledTable) -> BlockFunction:
        second = self.reference_rows
        first = second if rows is self.reference else self._compute_branch_rows(rows)
        sum_differences = bind_sparse_differences(first, second)
        if not self.normalize:
            return sum_differences
        return divide_by_abundance(sum_differences, first.totals, second.totals, divides_by_union=not self.is_weighted)

    def get_canonical_values(self) -> Float64Matrix:
        return divide_by_row_totals(self.reference.values) if self.is_weighted else np.sign(self.reference.values)

    def _compute_branch_rows(self, rows: ScaledTable) -> SparseRows:
        values, factor = rows.values, get_overflow_factor(rows)

        def compute_abundances(chunk: slice) -> Float64Matrix:
            abundances = np.zeros((chunk.stop - chunk.start, len(self.branches.lengths)))
            _sum_descendants(values[chunk], factor, self.branches, self.is_weighted, abundances)
            return abundances

        return compress_rows(compute_abundances, len(values), self.branches.lengths)


def estimate_branch_bytes(table: Table, tree: str) -> int:
    """Estimate the peak memory of the table's branch rows from a random sample of its rows."""
    branches = prune_tree(parse_newick(tree), [column.name for column in table.columns])
    row_count, nonzero_count = len(table.ids), 0
    for row in np.random.default_rng(0).integers(row_count, size=SAMPLED_ROW_COUNT).tolist():
        presences = np.zeros((1, len(branches.lengths)))
        _sum_descendants((table.values[row : row + 1] > 0).astype(np.float64), 1.0, branches, False, presences)
        nonzero_count += int(np.count_nonzero(presences))
    return PEAK_BYTES_PER_NONZERO * nonzero_count * row_count // SAMPLED_ROW_COUNT


@kernel()
def _sum_descendants(
    values: Float64Matrix, factor: float, branches: Branches, is_weighted: bool, abundances: Float64Matrix
) -> None:
    """Fill `abundances` (rows × branches, zero on entry) with each branch's fraction of the row, or its presence."""
    for row in range(len(values)):
        sums = abundances[row]
        for column in range(values.shape[1]):
            sums[np.uint64(branches.column_branches[column])] += values[row, column] * factor
        for branch in range(len(sums) - 1, 0, -1):
            sums[np.uint64(branches.parents[branch])] += sums[branch]
        total = sums[0] if sums[0] > 0 else 1.0
        for branch in range(len(sums)):
            sums[branch] = sums[branch] / total if is_weighted else np.sign(sums[branch])


def prune_tree(tree: Tree, column_names: Sequence[str]) -> Branches:
    """Keep the branches between the root and the tips that `column_names` name. The root keeps any length it has."""
    tips = _find_tips(tree, column_names)
    parents, used_child_counts = tree.parents, [0] * len(tree.parents)
    is_used = [False] * len(parents)
    for node in tips:
        while not is_used[node] and node:
            is_used[node], node = True, parents[node]
            used_child_counts[node] += 1
    node_branches = [0] * len(parents)
    branch_parents, lengths = [-1], [tree.lengths[0] if 0 < tree.lengths[0] <= MAX_BRANCH_LENGTH else 0.0]
    for node in filter(is_used.__getitem__, range(1, len(parents))):
        if not 0 <= tree.lengths[node] <= MAX_BRANCH_LENGTH:
            raise _create_length_error(tree, node)
        branch = node_branches[parents[node]]
        if used_child_counts[parents[node]] > 1:
            branch_parents.append(branch)
            lengths.append(0.0)
            branch = len(lengths) - 1
        node_branches[node] = branch
        lengths[branch] += tree.lengths[node]
    return Branches(np.array(branch_parents), np.array(lengths), np.array([node_branches[tip] for tip in tips]))


def _find_tips(tree: Tree, column_names: Sequence[str]) -> list[int]:
    """Match names exactly, or else with underscores as spaces, which is how Newick writes an unquoted space."""
    nodes_by_name = {name: node for node, name in tree.tip_names.items()}
    tips = list(map(nodes_by_name.get, column_names))
    if None in tips:
        nodes_by_key = {name.replace("_", " "): node for name, node in nodes_by_name.items()}
        tips = [tip or nodes_by_key.get(name.replace("_", " ")) for tip, name in zip(tips, column_names, strict=True)]
    if absent_names := [name for tip, name in zip(tips, column_names, strict=True) if tip is None]:
        matched_names = [name for tip, name in zip(tips, column_names, strict=True) if tip is not None]
        suggestion = Suggestion(message="Use only the columns that are tips", options={"select": matched_names})
        raise InputError(
            f"`tree` has no tip for {len(absent_names):,} of the {len(tips):,} columns: {format_values(absent_names)}. "
            f"Its tips are {format_values(list(nodes_by_name))}. Columns must be taxa, and rows samples.",
            field="tree",
            column=absent_names[0],
            suggestions=[suggestion] if len(matched_names) > len(absent_names) else [],
        )
    if len(nodes_by_name) < len(tree.tip_names):
        tip_counts = Counter(tree.tip_names.values())
        for tip, name in zip(tips, column_names, strict=True):
            if tip and tip_counts[tree.tip_names[tip]] > 1:
                raise InputError(f"`tree` has several tips named {format_value(name)}.", field="tree", column=name)
    return [tip for tip in tips if tip is not None]


def _create_length_error(tree: Tree, node: int) -> InputError:
    length = tree.lengths[node]
    name = next(name for tip, name in tree.tip_names.items() if tip >= node)
    return InputError(
        f"A branch of `tree` on the path to tip {format_value(name)} has "
        f"{'no length' if np.isnan(length) else f'the length {length:g}'}. UniFrac needs every length, between 0 and "
        f"{MAX_BRANCH_LENGTH:g}.",
        field="tree",
    )
