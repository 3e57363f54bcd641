# Generated from the analysis declarations by `make generate`. Do not edit.
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ordina.core.errors import InputError as InputError
from ordina.core.errors import LimitError as LimitError
from ordina.core.errors import Notice
from ordina.library.client import Client as _Client
from ordina.library.client import RemoteModel as RemoteModel
from ordina.library.errors import ResultWarning as ResultWarning
from ordina.library.errors import ServiceError as ServiceError
from ordina.library.models import Model as Model
from ordina.library.models import load_model as load_model
from ordina.library.results import Result as Result
from ordina.schemas.limits import Limits as Limits

__version__: str

class _Frame(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...

type TableLike = str | PathLike[str] | bytes | ArrayLike | Sequence[Any] | Mapping[str, Any] | _Frame

class NmdsResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    coordinates: NDArray[np.float64]
    stress: float
    stress_exact: bool
    stress_error: float | None
    converged: bool
    collapsed: bool
    bare_stress: float | None
    point_stress: NDArray[np.float64]
    starts: list[dict[str, Any]]
    repeats: int
    nonmetric_r_squared: float
    linear_r_squared: float
    eigenvalues: NDArray[np.float64] | None
    explained_fractions: NDArray[np.float64] | None
    square_root: bool | None
    scree: list[dict[str, Any]] | None
    shepard: dict[str, Any] | None
    query_coordinates: NDArray[np.float64] | None
    query_stress: NDArray[np.float64] | None
    query_extrapolated: NDArray[np.bool] | None
    bootstrap: dict[str, Any] | None
    stress_p_value: float | None
    null_stresses: NDArray[np.float64] | None
    stress_test: dict[str, Any] | None
    fits: list[dict[str, Any]] | None
    item_directions: list[dict[str, Any]] | None
    column_positions: dict[str, list[float]] | None
    column_scores: dict[str, list[float]] | None

class DistancesResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    matrix: NDArray[np.float64] | None
    condensed: NDArray[np.float64] | None

class NeighborsResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    neighbors: list[list[str]]
    distances: Any

class ClustersResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    query_labels: NDArray[np.int64]
    query_distances: NDArray[np.float64]
    query_runner_up_labels: NDArray[np.int64]
    query_runner_up_distances: NDArray[np.float64]
    clusters: int
    labels: NDArray[np.int64]
    sizes: NDArray[np.int64]
    silhouette: float | None
    point_silhouettes: NDArray[np.float64]
    has_structure: bool | None
    profiles: list[dict[str, Any]] | None
    coordinates: NDArray[np.float64] | None
    candidates: list[dict[str, Any]] | None
    stability: NDArray[np.float64] | None
    linkage: NDArray[np.float64] | None
    medoids: list[str] | None
    loss: float | None
    items: list[str] | None
    sample_size: int | None
    silhouette_sample_size: int | None
    square_root: bool | None
    similarity_ceiling: float | None

class ConsensusResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    ordering: list[str]
    total_distance: float
    optimal: bool
    lower_bound: float
    mean_ranks: NDArray[np.float64]
    first_choice_fractions: NDArray[np.float64]
    pairwise_wins: NDArray[np.float64]
    kendall_w: float | None
    items: list[str]
    weight: float
    groups: list[dict[str, Any]] | None

class PermanovaResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    exact: bool
    permutation_count: int
    square_root: bool | None
    similarity_ceiling: float | None
    groups: list[dict[str, Any]]
    confounders: list[dict[str, Any]]
    f: float | None
    r_squared: float
    p_value: float
    degrees_of_freedom: dict[str, Any]
    sums_of_squares: dict[str, Any]
    terms: list[dict[str, Any]]
    group_column: str | None
    pairwise: list[dict[str, Any]] | None
    dispersion: dict[str, Any] | None

class AnosimResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    exact: bool
    permutation_count: int
    square_root: bool | None
    similarity_ceiling: float | None
    groups: list[dict[str, Any]]
    confounders: list[dict[str, Any]]
    r: float
    p_value: float
    mean_rank_between: float
    mean_rank_within: float
    pairwise: list[dict[str, Any]] | None

class IndicatorsResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    exact: bool
    permutation_count: int
    square_root: bool | None
    similarity_ceiling: float | None
    groups: list[dict[str, Any]]
    confounders: list[dict[str, Any]]
    indicators: list[dict[str, Any]]
    simper: list[dict[str, Any]] | None

class MantelResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    exact: bool
    permutation_count: int
    square_root: bool | None
    similarity_ceiling: float | None
    r: float
    p_value: float

class ProcrustesResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ids: list[str]
    query_ids: list[str] | None
    dropped: dict[str, Any] | None
    columns: list[dict[str, Any]] | None
    column_shares: dict[str, float] | None
    exact: bool
    permutation_count: int
    square_root: bool | None
    similarity_ceiling: float | None
    sum_of_squares: float
    correlation: float
    p_value: float
    coordinates: NDArray[np.float64]
    other_coordinates: NDArray[np.float64]
    residuals: NDArray[np.float64]
    rotation: NDArray[np.float64]

class StressResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    ranks: NDArray[np.float64]
    disparities: NDArray[np.float64]
    stress: float

class InspectResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
    problems: list[dict[str, Any]]
    row_count: int
    columns: list[dict[str, Any]]
    metadata_columns: list[dict[str, Any]] | None
    categories: dict[str, list[dict[str, Any]]]
    missing_counts: dict[str, int]
    ids: list[str]
    rows: list[list[Any]]
    dropped: dict[str, Any] | None
    suggested_metric: dict[str, Any] | None
    format: str | None
    encoding: str | None
    sheets: list[str] | None

class PredictResult(Result):
    options: dict[str, Any]
    warnings: list[Notice]
    query_ids: list[str]
    dropped: dict[str, Any] | None
    query_coordinates: NDArray[np.float64] | None
    query_stress: NDArray[np.float64] | None
    query_extrapolated: list[bool] | None
    query_labels: NDArray[np.int64] | None
    query_distances: NDArray[np.float64] | None
    query_runner_up_labels: NDArray[np.int64] | None
    query_runner_up_distances: NDArray[np.float64] | None
    ids: list[str] | None
    neighbors: list[list[str]] | None
    distances: NDArray[np.float64] | None

class _InputOptions(TypedDict, total=False):
    metadata: TableLike | None
    columns: Sequence[Mapping[str, Any] | str] | None
    select: Sequence[str] | None
    exclude: Sequence[str] | None
    missing_values: Sequence[bool | int | float | str] | None
    where: Sequence[str] | None
    min_row_coverage: float | None
    min_column_occurrences: int | None
    row_weights: str | None
    header: bool | None
    id_column: str | None
    sheet: str | None
    transpose: bool | None
    delimiter: str | None
    decimal: Literal['.', ','] | None
    skip_rows: Sequence[int] | None
    skip_columns: Sequence[int] | None
    long_columns: Sequence[str] | None
    long_aggregate: Literal['sum', 'mean'] | None
    missing_as_zero: bool | None
    zero_values: Sequence[str] | None
    cover_scale: Literal['ordinal', 'percent'] | None

class _MetadataFileOptions(TypedDict, total=False):
    metadata_columns: Sequence[Mapping[str, Any] | str] | None
    metadata_header: bool | None
    metadata_id_column: str | None
    metadata_sheet: str | None
    metadata_transpose: bool | None
    metadata_delimiter: str | None
    metadata_decimal: Literal['.', ','] | None
    metadata_skip_rows: Sequence[int] | None
    metadata_skip_columns: Sequence[int] | None
    metadata_long_columns: Sequence[str] | None
    metadata_long_aggregate: Literal['sum', 'mean'] | None
    metadata_missing_as_zero: bool | None
    metadata_zero_values: Sequence[str] | None
    metadata_cover_scale: Literal['ordinal', 'percent'] | None

class _QueriesFileOptions(TypedDict, total=False):
    queries_columns: Sequence[Mapping[str, Any] | str] | None
    queries_header: bool | None
    queries_id_column: str | None
    queries_sheet: str | None
    queries_transpose: bool | None
    queries_delimiter: str | None
    queries_decimal: Literal['.', ','] | None
    queries_skip_rows: Sequence[int] | None
    queries_skip_columns: Sequence[int] | None
    queries_long_columns: Sequence[str] | None
    queries_long_aggregate: Literal['sum', 'mean'] | None
    queries_missing_as_zero: bool | None
    queries_zero_values: Sequence[str] | None
    queries_cover_scale: Literal['ordinal', 'percent'] | None

class _NmdsOptions(_InputOptions, _MetadataFileOptions, _QueriesFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    group: str | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    dimensions: int | None
    model: Literal['nonmetric', 'linear', 'classical'] | None
    ties: Literal['primary', 'secondary'] | None
    monotonicity: Literal['weak', 'strong'] | None
    solver: Literal['lbfgs', 'steepest_descent'] | None
    random_starts: int | None
    seed: int | None
    initial: Sequence[ArrayLike] | None
    max_iterations: int | None
    tolerance: float | None
    collapse: Literal['refit', 'allow'] | None
    pairs: Literal['all', 'sampled'] | None
    scree_dimensions: int | None
    shepard: bool | None
    queries: TableLike | None
    bootstrap: int | None
    stress_permutations: int | None
    fit_columns: Sequence[str] | None
    permutations: int | None
    strata: str | None
    plots: str | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def fit_nmds(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_NmdsOptions]
) -> NmdsResult:
    """A map of the rows (NMDS).

    Places the rows so that the order of their distances follows the order of their dissimilarities, and says by
    Kruskal's stress how well that worked. It takes observations, rankings or dissimilarities.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        A column of either table. It is read as categorical and excluded from the distances.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    dimensions : int
        With `initial`, the default is its width.
    model : Literal['nonmetric', 'linear', 'classical']
        Fit the dissimilarities' order, a straight line through them, or their squares by eigenvectors. The
        default is 'nonmetric'.
    ties : Literal['primary', 'secondary']
        Tied pairs may get different disparities (`primary`, the default), or get one (`secondary`).
    monotonicity : Literal['weak', 'strong']
        Disparities by monotone regression (`weak`, the default), or as rank images (`strong`).
    solver : Literal['lbfgs', 'steepest_descent']
        The default is `lbfgs`.
    random_starts : int
        Beside the classical start, or `initial`. The default is 20; 36 with few rows; none with `initial`.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    initial : Sequence[ArrayLike]
        Coordinates to start from, a list for each row. With `max_iterations` 0 they are scored and returned.
    max_iterations : int
        For each start. The default is 5,000.
    tolerance : float
        Stop when a step is expected to lower the stress by less than this. The default is 0.000001.
    collapse : Literal['refit', 'allow']
        If the best fit puts rows that differ on one point: `refit` a readable map (default), or `allow` it.
    pairs : Literal['all', 'sampled']
        Fit `all` pairs, or `sampled` ones. By default, observations and rankings are sampled above 10,000 rows.
    scree_dimensions : int
        Also give the stress in 1, 2, … up to this many dimensions.
    shepard : bool
        Add the pairs of the Shepard diagram: all of them, or a sample of about 5,000. The default is False.
    queries : TableLike
        More rows, with the columns of `file`.
    bootstrap : int
        The number of refits on resampled columns, which give each row a confidence region. Use 200 or more. The
        default is 0.
    stress_permutations : int
        The number of refits with each column permuted, to test the stress against that of independent columns.
        The default is 0.
    fit_columns : Sequence[str]
        The columns to fit, besides `group`: of `metadata`, or of the main table, which excludes them from the
        distances. The default is every `metadata` column except `strata`, `plots`, and text that is unique to
        each row.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*, queries_*
        The options above that concern a file, for that further file.

    Returns
    -------
    NmdsResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, coordinates, stress,
        stress_exact, stress_error, converged, collapsed, bare_stress, point_stress, starts, repeats,
        nonmetric_r_squared, linear_r_squared, eigenvalues, explained_fractions, square_root, scree, shepard,
        query_coordinates, query_stress, query_extrapolated, bootstrap, stress_p_value, null_stresses,
        stress_test, fits, item_directions, column_positions, column_scores.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.fit_nmds(
    ...     observations={'ids': ['bog', 'fen', 'marsh', 'bank', 'ditch', 'lawn', 'verge', 'heath', 'dune'],
    ...         'rows': [[14, 6, 1, 0, 0], [9, 11, 2, 0, 1], [6, 13, 5, 1, 0], [2, 7, 9, 3, 1], [5, 8, 8, 0, 3],
    ...         [0, 1, 14, 6, 0], [0, 3, 8, 9, 4], [4, 0, 1, 6, 12], [0, 0, 2, 11, 9]]},
    ...     metric='bray_curtis',
    ... )
    """

class _DistancesOptions(_InputOptions, _MetadataFileOptions, _QueriesFileOptions, total=False):
    input: Literal['observations', 'long'] | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    queries: TableLike | None
    layout: Literal['square', 'condensed'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    observations: Mapping[str, Any] | None

def compute_distances(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_DistancesOptions]
) -> DistancesResult:
    """Distances between observations.

    The distance between every two rows of a table, or from each query to every row. Columns may be numeric,
    ordinal, binary or categorical, and cells may be missing. `GET /v1/measures` gives each metric's formula.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value.
    metadata : TableLike
        A second table, joined to `file` by id.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, and otherwise `gower`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    queries : TableLike
        More rows, with the columns of `file`.
    layout : Literal['square', 'condensed']
        `square` gives `matrix`; `condensed` gives each pair once, in the order of SciPy's `pdist`. The default
        is 'square'.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*, queries_*
        The options above that concern a file, for that further file.

    Returns
    -------
    DistancesResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, matrix, condensed.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.compute_distances(
    ...     observations={'columns': [{'name': 'height', 'type': 'numeric'}, {'name': 'mood', 'type': 'ordinal',
    ...         'levels': ['low', 'mid', 'high']}, {'name': 'smokes', 'type': 'binary', 'asymmetric': True},
    ...         {'name': 'colour', 'type': 'categorical'}], 'ids': ['a', 'b', 'c'], 'rows': [[1.8, 'low', True,
    ...         'red'], [1.6, None, False, 'blue'], [1.7, 'high', False, 'red']]},
    ...     metric='gower',
    ... )
    """

class _RankingDistancesOptions(_InputOptions, _MetadataFileOptions, _QueriesFileOptions, total=False):
    input: Literal['ranks', 'orderings'] | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    axis: Literal['rows', 'columns'] | None
    queries: TableLike | None
    layout: Literal['square', 'condensed'] | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    rankings: Mapping[str, Any] | None

def compute_ranking_distances(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_RankingDistancesOptions]
) -> DistancesResult:
    """Distances between rankings.

    The distance between every two rankings of the same items. Rankings may have ties, and may be top-k or
    partial lists.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['ranks', 'orderings']
        What `file` holds. `ranks`: a column per item, with cells such as 2, 1, 3; `orderings`: the items from
        best to worst, such as tea, milk, juice.
    metadata : TableLike
        A second table, joined to `file` by id.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        The distance between two rankings. With `axis` columns, a metric for tables, by default `euclidean`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    axis : Literal['rows', 'columns']
        `columns` compares the items, by their ranks, in place of the rankings. The default is `rows`.
    queries : TableLike
        More rows, with the columns of `file`.
    layout : Literal['square', 'condensed']
        `square` gives `matrix`; `condensed` gives each pair once, in the order of SciPy's `pdist`. The default
        is 'square'.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*, queries_*
        The options above that concern a file, for that further file.

    Returns
    -------
    DistancesResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, matrix, condensed.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.compute_ranking_distances(
    ...     rankings={'form': 'orderings', 'rows': [['tea', 'milk', 'juice'], ['milk', 'tea', 'juice'],
    ...         ['juice', ['milk', 'tea']]]},
    ...     metric='kendall',
    ... )
    """

class _NeighborsOptions(_InputOptions, _MetadataFileOptions, _QueriesFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings'] | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    k: int | None
    queries: TableLike | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None

def find_neighbors(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_NeighborsOptions]
) -> NeighborsResult:
    """Nearest neighbours.

    The exact `k` nearest rows of each row or query, under any metric, in memory linear in the rows.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice.
    metadata : TableLike
        A second table, joined to `file` by id.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    k : int
        How many neighbours each row gets. The default is 5, or all the other rows if they are fewer.
    queries : TableLike
        More rows, with the columns of `file`.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*, queries_*
        The options above that concern a file, for that further file.

    Returns
    -------
    NeighborsResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, neighbors,
        distances.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.find_neighbors(
    ...     observations={'ids': ['a', 'b', 'c', 'd'], 'rows': [[1, 20], [2, 24], [6, 21], [7, 30]]},
    ...     scale='zscore',
    ...     k=2,
    ... )
    """

class _ClustersOptions(_InputOptions, _MetadataFileOptions, _QueriesFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    method: Literal['average', 'complete', 'single', 'ward', 'medoids'] | None
    refine: bool | None
    clusters: int | None
    max_clusters: int | None
    criterion: Literal['separation', 'silhouette'] | None
    stability: int | None
    queries: TableLike | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def fit_clusters(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_ClustersOptions]
) -> ClustersResult:
    """Cluster the rows.

    Hierarchical clustering or k-medoids of any input, with a profile of each cluster. Without `clusters`, the
    number of clusters is chosen from the data.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    metadata : TableLike
        A second table, joined to `file` by id.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    method : Literal['average', 'complete', 'single', 'ward', 'medoids']
        A linkage, or partitioning around `medoids`. By default `ward`, or `medoids` past the pair or memory
        limit.
    refine : bool
        Move rows to the cluster with the nearest centroid (k-means). The default is true unless `method` is
        given.
    clusters : int
        The number of clusters. Without it, `criterion` chooses the number.
    max_clusters : int
        Compare every count from 2 to this one in `candidates`. The default is 10 if `clusters` is absent.
    criterion : Literal['separation', 'silhouette']
        The rule that chooses the count. The default is `separation`, or the best `silhouette` if `method` is
        given.
    stability : int
        The number of bootstrap resamples from which to estimate how reproducible each cluster is.
    queries : TableLike
        More rows, with the columns of `file`.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*, queries_*
        The options above that concern a file, for that further file.

    Returns
    -------
    ClustersResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, query_labels,
        query_distances, query_runner_up_labels, query_runner_up_distances, clusters, labels, sizes, silhouette,
        point_silhouettes, has_structure, profiles, coordinates, candidates, stability, linkage, medoids, loss,
        items, sample_size, silhouette_sample_size, square_root, similarity_ceiling.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.fit_clusters(
    ...     observations={'ids': ['fen', 'marsh', 'bog', 'down', 'heath', 'dune'], 'rows': [[9, 2, 0], [7, 4,
    ...         1], [12, 1, 0], [1, 5, 8], [0, 3, 11], [2, 8, 6]]},
    ...     metric='bray_curtis',
    ... )
    """

class _ConsensusOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['ranks', 'orderings'] | None
    group: str | None
    unranked: Literal['last', 'ignore'] | None
    tie_penalty: float | None
    items: Sequence[str] | None
    rankings: Mapping[str, Any] | None

def find_consensus(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_ConsensusOptions]
) -> ConsensusResult:
    """Consensus ranking.

    The Kemeny ordering, which has the least total Kendall distance to the rankings, with mean ranks, first
    choices, pairwise wins and Kendall's W. It is exact for up to 20 items.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['ranks', 'orderings']
        What `file` holds. `ranks`: a column per item, with cells such as 2, 1, 3; `orderings`: the items from
        best to worst, such as tea, milk, juice.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        A column of `metadata`. Each of its levels gets its own consensus in `groups`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` the pairs that a ranking does not order.
    tie_penalty : float
        What each tied pair of items adds to `total_distance`. It does not affect the ordering. The default is
        0.5.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    ConsensusResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, ordering,
        total_distance, optimal, lower_bound, mean_ranks, first_choice_fractions, pairwise_wins, kendall_w,
        items, weight, groups.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.find_consensus(
    ...     rankings={'form': 'orderings', 'rows': [['tea', 'coffee', 'juice'], ['coffee', 'tea', 'juice'],
    ...         ['tea', 'juice', 'coffee']]},
    ... )
    """

class _PermanovaOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    group: str | None
    terms: Sequence[str] | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    by: Literal['terms', 'margin'] | None
    factors: Sequence[str] | None
    covariates: Sequence[str] | None
    dispersion: Literal['auto', 'exact', 'none'] | None
    adjust_dispersion_bias: bool | None
    pairwise: bool | None
    p_adjustment: Literal['holm', 'benjamini_hochberg'] | None
    permutations: int | None
    strata: str | None
    plots: str | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def run_permanova(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_PermanovaOptions]
) -> PermanovaResult:
    """Test whether groups or covariates explain the dissimilarities.

    PERMANOVA of one `group`, or of a model's `terms`, with pairwise comparisons and restricted permutations.
    `dispersion` tests whether the groups are equally dispersed, since unequal dispersions alone can give a
    small p-value.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        The column to test, in either table. A numeric column is a factor if every value recurs and it is not
        declared numeric, and otherwise a covariate. With `terms`, this is the factor for `pairwise` and
        `dispersion` (by default, the last one), and it is added as the last main effect unless `terms` lists
        it.
    terms : Sequence[str]
        The terms of the model, from either table: `a`, the interaction `a:b`, or `a*b` for a, b and a:b. A
        numeric column is a covariate. The columns are excluded from the distances.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    by : Literal['terms', 'margin']
        Test each term after the preceding `terms`, or after all the others (`margin`). The default is 'terms'.
    factors : Sequence[str]
        Numeric columns of the model whose values are category codes.
    covariates : Sequence[str]
        Numeric columns of the model whose values are measurements, even if every value recurs.
    dispersion : Literal['auto', 'exact', 'none']
        The test of equal dispersions. `auto` is `exact` up to 1,000 rows, and then approximates the medians.
        The default is 'auto'.
    adjust_dispersion_bias : bool
        Correct the dispersions of small groups, which are otherwise underestimated. The default is False.
    pairwise : bool
        Also test each two groups. The default is False.
    p_adjustment : Literal['holm', 'benjamini_hochberg']
        The adjustment of the pairwise p-values for multiple testing. The default is `holm`.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    PermanovaResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, exact,
        permutation_count, square_root, similarity_ceiling, groups, confounders, f, r_squared, p_value,
        degrees_of_freedom, sums_of_squares, terms, group_column, pairwise, dispersion.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.run_permanova(
    ...     observations={'columns': [{'name': 'sedge'}, {'name': 'clover'}, {'name': 'thyme'}, {'name':
    ...         'soil'}], 'rows': [[9, 2, 0, 'wet'], [7, 4, 1, 'wet'], [12, 1, 0, 'wet'], [6, 6, 1, 'wet'], [1,
    ...         5, 8, 'dry'], [0, 3, 11, 'dry'], [2, 8, 6, 'dry'], [0, 4, 7, 'dry']]},
    ...     metric='bray_curtis',
    ...     group='soil',
    ... )
    """

class _AnosimOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    group: str | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    pairwise: bool | None
    p_adjustment: Literal['holm', 'benjamini_hochberg'] | None
    permutations: int | None
    strata: str | None
    plots: str | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def run_anosim(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_AnosimOptions]
) -> AnosimResult:
    """Test whether groups differ, by ranks.

    ANOSIM: whether the dissimilarities between groups rank higher than those within groups.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        The column to test, in either table. It is read as categorical and excluded from the distances.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    pairwise : bool
        Also test each two groups. The default is False.
    p_adjustment : Literal['holm', 'benjamini_hochberg']
        The adjustment of the pairwise p-values for multiple testing. The default is `holm`.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    AnosimResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, exact,
        permutation_count, square_root, similarity_ceiling, groups, confounders, r, p_value, mean_rank_between,
        mean_rank_within, pairwise.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.run_anosim(
    ...     observations={'columns': [{'name': 'sedge'}, {'name': 'clover'}, {'name': 'thyme'}, {'name':
    ...         'soil'}], 'rows': [[9, 2, 0, 'wet'], [7, 4, 1, 'wet'], [12, 1, 0, 'wet'], [6, 6, 1, 'wet'], [1,
    ...         5, 8, 'dry'], [0, 3, 11, 'dry'], [2, 8, 6, 'dry'], [0, 4, 7, 'dry']]},
    ...     metric='bray_curtis',
    ...     group='soil',
    ... )
    """

class _IndicatorsOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long'] | None
    group: str | None
    metric: Literal['bray_curtis'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    p_adjustment: Literal['holm', 'benjamini_hochberg'] | None
    simper: bool | None
    permutations: int | None
    strata: str | None
    plots: str | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    observations: Mapping[str, Any] | None

def find_indicators(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_IndicatorsOptions]
) -> IndicatorsResult:
    """Find the species that distinguish groups.

    For a table of abundances: each column's indicator value with a permutation p-value, and SIMPER, its
    contribution to the Bray–Curtis dissimilarity between each two groups.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        The column to test, in either table. It is read as categorical and excluded from the distances.
    metric : Literal['bray_curtis']
        The metric of SIMPER and of the plot. Indicator values use none. The default is 'bray_curtis'.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    p_adjustment : Literal['holm', 'benjamini_hochberg']
        The adjustment of the p-values for the number of columns. The default is 'holm'.
    simper : bool
        Decompose the mean Bray–Curtis dissimilarity between each two groups by column. The default is True.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    IndicatorsResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, exact,
        permutation_count, square_root, similarity_ceiling, groups, confounders, indicators, simper.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.find_indicators(
    ...     observations={'columns': [{'name': 'sedge'}, {'name': 'clover'}, {'name': 'thyme'}, {'name':
    ...         'soil'}], 'rows': [[9, 2, 0, 'wet'], [7, 4, 1, 'wet'], [12, 1, 0, 'wet'], [6, 6, 1, 'wet'], [1,
    ...         5, 8, 'dry'], [0, 3, 11, 'dry'], [2, 8, 6, 'dry'], [0, 4, 7, 'dry']]},
    ...     group='soil',
    ... )
    """

class _MantelOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    other: TableLike | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    method: Literal['pearson', 'spearman'] | None
    permutations: int | None
    strata: str | None
    plots: str | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    other_input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    other_metadata: TableLike | None
    other_metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    other_transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    other_scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    other_columns: Sequence[Mapping[str, Any] | str] | None
    other_tie_penalty: float | None
    other_unranked: Literal['last', 'ignore'] | None
    other_p: float | Literal['inf'] | None
    other_tree: TableLike | None
    other_axis: Literal['rows', 'columns'] | None
    other_min_row_total: float | None
    other_rarefy: int | None
    other_pseudocount: float | None
    other_seed: int | None
    other_normalize: bool | None
    other_step_across: float | None
    other_select: Sequence[str] | None
    other_exclude: Sequence[str] | None
    other_missing_values: Sequence[bool | int | float | str] | None
    other_where: Sequence[str] | None
    other_min_row_coverage: float | None
    other_min_column_occurrences: int | None
    other_row_weights: str | None
    other_items: Sequence[str] | None
    other_header: bool | None
    other_id_column: str | None
    other_sheet: str | None
    other_transpose: bool | None
    other_delimiter: str | None
    other_decimal: Literal['.', ','] | None
    other_skip_rows: Sequence[int] | None
    other_skip_columns: Sequence[int] | None
    other_long_columns: Sequence[str] | None
    other_long_aggregate: Literal['sum', 'mean'] | None
    other_missing_as_zero: bool | None
    other_zero_values: Sequence[str] | None
    other_cover_scale: Literal['ordinal', 'percent'] | None
    other_metadata_columns: Sequence[Mapping[str, Any] | str] | None
    other_metadata_header: bool | None
    other_metadata_id_column: str | None
    other_metadata_sheet: str | None
    other_metadata_transpose: bool | None
    other_metadata_delimiter: str | None
    other_metadata_decimal: Literal['.', ','] | None
    other_metadata_skip_rows: Sequence[int] | None
    other_metadata_skip_columns: Sequence[int] | None
    other_metadata_long_columns: Sequence[str] | None
    other_metadata_long_aggregate: Literal['sum', 'mean'] | None
    other_metadata_missing_as_zero: bool | None
    other_metadata_zero_values: Sequence[str] | None
    other_metadata_cover_scale: Literal['ordinal', 'percent'] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def run_mantel(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_MantelOptions]
) -> MantelResult:
    """Test whether two sets of dissimilarities are correlated.

    The Mantel test between the dissimilarities of the input and those of `other`, for the same rows.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    other : TableLike
        The second input, joined to `file` by id.
    metadata : TableLike
        A second table, joined to `file` by id.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    method : Literal['pearson', 'spearman']
        Correlate the dissimilarities (`pearson`) or their ranks (`spearman`). The default is 'pearson'.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    other_*, metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    MantelResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, exact,
        permutation_count, square_root, similarity_ceiling, r, p_value.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.run_mantel(
    ...     observations={'rows': [[9, 2, 0], [7, 4, 1], [6, 6, 1], [2, 8, 6], [1, 5, 8], [0, 3, 11]]},
    ...     metric='bray_curtis',
    ...     other={'observations': {'rows': [[0.8], [0.7], [0.5], [0.4], [0.2], [0.1]]}},
    ... )
    """

class _ProcrustesOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long'] | None
    other: TableLike | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    permutations: int | None
    strata: str | None
    plots: str | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    other_input: Literal['observations', 'long'] | None
    other_metadata: TableLike | None
    other_transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    other_columns: Sequence[Mapping[str, Any] | str] | None
    other_min_row_total: float | None
    other_rarefy: int | None
    other_pseudocount: float | None
    other_seed: int | None
    other_select: Sequence[str] | None
    other_exclude: Sequence[str] | None
    other_missing_values: Sequence[bool | int | float | str] | None
    other_where: Sequence[str] | None
    other_min_row_coverage: float | None
    other_min_column_occurrences: int | None
    other_row_weights: str | None
    other_header: bool | None
    other_id_column: str | None
    other_sheet: str | None
    other_transpose: bool | None
    other_delimiter: str | None
    other_decimal: Literal['.', ','] | None
    other_skip_rows: Sequence[int] | None
    other_skip_columns: Sequence[int] | None
    other_long_columns: Sequence[str] | None
    other_long_aggregate: Literal['sum', 'mean'] | None
    other_missing_as_zero: bool | None
    other_zero_values: Sequence[str] | None
    other_cover_scale: Literal['ordinal', 'percent'] | None
    other_metadata_columns: Sequence[Mapping[str, Any] | str] | None
    other_metadata_header: bool | None
    other_metadata_id_column: str | None
    other_metadata_sheet: str | None
    other_metadata_transpose: bool | None
    other_metadata_delimiter: str | None
    other_metadata_decimal: Literal['.', ','] | None
    other_metadata_skip_rows: Sequence[int] | None
    other_metadata_skip_columns: Sequence[int] | None
    other_metadata_long_columns: Sequence[str] | None
    other_metadata_long_aggregate: Literal['sum', 'mean'] | None
    other_metadata_missing_as_zero: bool | None
    other_metadata_zero_values: Sequence[str] | None
    other_metadata_cover_scale: Literal['ordinal', 'percent'] | None
    observations: Mapping[str, Any] | None

def run_procrustes(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_ProcrustesOptions]
) -> ProcrustesResult:
    """Align two ordinations, and test their agreement.

    Symmetric Procrustes analysis of two tables of coordinates, with a permutation test (PROTEST).

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value.
    other : TableLike
        The second input, joined to `file` by id.
    metadata : TableLike
        A second table, joined to `file` by id.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    permutations : int
        The number of permutations for each p-value. The default is 999. A design with no more distinct
        arrangements than this is enumerated exactly.
    strata : str
        A column of blocks, in either table. Rows, or `plots`, are permuted only within their block.
    plots : str
        A column of equally sized plots, subjects or cages, in either table. Each is permuted as a whole.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    other_*, metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    ProcrustesResult
        With the fields options, warnings, ids, query_ids, dropped, columns, column_shares, exact,
        permutation_count, square_root, similarity_ceiling, sum_of_squares, correlation, p_value, coordinates,
        other_coordinates, residuals, rotation.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.run_procrustes(
    ...     observations={'rows': [[0, 0], [2, 0], [2, 1], [0, 3], [-1, 1], [4, 4]]},
    ...     other={'observations': {'rows': [[0.2, 0], [0, 4.1], [-2, 3.7], [-6.3, 0], [-2, -1.8], [-8, 8]]}},
    ... )
    """

class _StressOptions(TypedDict, total=False):
    dissimilarities: ArrayLike | None
    distances: ArrayLike | None
    ties: Literal['primary', 'secondary'] | None
    monotonicity: Literal['weak', 'strong'] | None

def compute_stress(
    *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_StressOptions]
) -> StressResult:
    """One monotone regression and its stress.

    Regresses distances on the order of dissimilarities, and gives Kruskal's stress-1.

    Parameters
    ----------
    dissimilarities : ArrayLike
        One for each pair; null is unknown.
    distances : ArrayLike
        The same pairs' distances on a map.
    ties : Literal['primary', 'secondary']
        Tied pairs may get different disparities (`primary`, the default), or get one (`secondary`).
    monotonicity : Literal['weak', 'strong']
        Disparities by monotone regression (`weak`, the default), or as rank images (`strong`).

    Returns
    -------
    StressResult
        With the fields options, warnings, ranks, disparities, stress.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.compute_stress(
    ...     dissimilarities=[0.1, 0.3, 0.3, 0.6, 0.9],
    ...     distances=[1, 4, 2, 3, 7],
    ... )
    """

class _InspectOptions(_InputOptions, _MetadataFileOptions, total=False):
    input: Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities'] | None
    group: str | None
    metric: Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', 'correlation', 'canberra', 'mahalanobis', 'bray_curtis', 'ruzicka', 'jaccard', 'dice', 'unweighted_unifrac', 'weighted_unifrac', 'matching', 'gower', 'kendall', 'cayley', 'ulam', 'spearman', 'footrule', 'hamming'] | None
    transform: Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr']] | Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', 'wisconsin', 'clr'] | None
    scale: Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range'] | None
    first_rows: int | None
    tie_penalty: float | None
    unranked: Literal['last', 'ignore'] | None
    p: float | Literal['inf'] | None
    tree: TableLike | None
    axis: Literal['rows', 'columns'] | None
    min_row_total: float | None
    rarefy: int | None
    pseudocount: float | None
    seed: int | None
    normalize: bool | None
    step_across: float | None
    items: Sequence[str] | None
    observations: Mapping[str, Any] | None
    rankings: Mapping[str, Any] | None
    dissimilarities: Mapping[str, Any] | None

def inspect_input(
    data: TableLike | None = None, *, limits: Limits | None = None, show_progress: bool | None = None, **options: Unpack[_InspectOptions]
) -> InspectResult:
    """See how a file is read.

    Lists the `problems` for which an analysis would reject the file, each with suggestions, beside the reading
    that their first suggestions give. The result's `columns` can be edited and sent to any route as `columns`.

    Parameters
    ----------
    data : TableLike
        A path, a file's bytes, an array, a list of rows, a dictionary of columns, or a pandas or Polars frame.
        A pandas index gives the ids, and an ordered categorical is an ordinal column.
    input : Literal['observations', 'long', 'ranks', 'orderings', 'dissimilarities', 'similarities']
        What `file` holds. `observations`: a row per observation and a column per variable (the default);
        `long`: one record per id, variable and value; `ranks`: a column per item, with cells such as 2, 1, 3;
        `orderings`: the items from best to worst, such as tea, milk, juice; `dissimilarities`: a matrix or a
        list of pairs, where 0 means identical; `similarities`: a matrix, where larger means more alike.
    metadata : TableLike
        A second table, joined to `file` by id.
    group : str
        A column of either table. It is read as categorical and excluded from the distances.
    metric : Literal['euclidean', 'squared_euclidean', 'manhattan', 'chebyshev', 'minkowski', 'cosine', [...]
        By default `euclidean` if the columns are all numeric or all ordinal, else `gower`; for rankings,
        `kendall`.
    transform : Sequence[Literal['sqrt', 'log', 'log1p', 'presence', 'row_total', 'hellinger', [...]
        Applied in order to the numeric columns, after each column's own. The default is none.
    scale : Literal['none', 'zscore', 'mean_absolute', 'median_absolute', 'range']
        After the transforms, centre each column and divide it by its spread. The default is `none`.
    columns : Sequence[Mapping[str, Any] | str]
        A JSON list that declares some or all columns by name, such as `[{"name": "notes", "type": "ignore"}]`.
    first_rows : int
        The number of rows to return. The default is 10.
    tie_penalty : float
        The `kendall` penalty for a pair of items that is tied in only one ranking. The default is 0.5.
    unranked : Literal['last', 'ignore']
        Incomplete rankings: tie the unranked items `last`, or `ignore` those that either ranking lacks.
    p : float | Literal['inf']
        The power of `minkowski`.
    tree : TableLike
        A phylogenetic tree in Newick format, for the UniFrac metrics.
    axis : Literal['rows', 'columns']
        `columns` compares the columns or items in place of the rows. The default is `rows`.
    min_row_total : float
        Drop the rows whose selected numeric and binary columns sum to less.
    rarefy : int
        Subsample each row's counts without replacement to this total, and drop the rows that have fewer.
    pseudocount : float
        Added to every value before the transform `clr` or `log`. The default is 0.
    seed : int
        The random seed. Equal requests give equal results. The default is 0.
    normalize : bool
        Scale to [0, 1]: rankings by the largest distance of two strict rankings; `weighted_unifrac` by tip
        depths.
    step_across : float
        Replace each dissimilarity that is unknown, or at least this large, by the shortest path through smaller
        ones.
    select : Sequence[str]
        The columns or items to use, as names or patterns such as `Q1_*`. The default is all.
    exclude : Sequence[str]
        The columns or items to leave out, as names or patterns.
    missing_values : Sequence[bool | int | float | str]
        Codes for a missing value in every column, such as 99.
    where : Sequence[str]
        Conditions on columns of the table or `metadata`: `depth >= 5`, `site in A|B`, `age is not missing`.
    min_row_coverage : float
        Drop the rows that have a value for less than this fraction of the selected columns or items.
    min_column_occurrences : int
        Drop the numeric and binary columns that are nonzero in fewer rows, or the items that fewer rows rank.
    row_weights : str
        A numeric column of the table or `metadata` with each row's weight. It is excluded from the distances.
    items : Sequence[str]
        Orderings: all the items.
    header : bool
        Whether the table starts with a row of names. Inferred when absent.
    id_column : str
        The name of the column of ids, or its position from 1, or `none`. Inferred when absent.
    sheet : str
        A workbook's sheet, by name or by position from 1; by default the first with a table. Or a mothur label.
    transpose : bool
        The file has its observations in columns. The default is False.
    delimiter : str
        One of `,;|:~^`, or `comma`, `semicolon`, `tab` or `space`. Inferred when absent.
    decimal : Literal['.', ',']
        The decimal separator; the other one may then group thousands. Inferred when absent.
    skip_rows : Sequence[int]
        Rows to skip, such as units or totals, numbered as a spreadsheet shows them.
    skip_columns : Sequence[int]
        Columns to skip, by position from 1, such as the totals of a transposed table.
    long_columns : Sequence[str]
        With `input` long: the names of the id, variable and value columns. Inferred if the file has only those.
    long_aggregate : Literal['sum', 'mean']
        With `input` long: how the values of a repeated pair of id and variable are combined.
    missing_as_zero : bool
        Whether a blank or missing number is 0. By default, a blank is 0 in a table of abundances that has no 0.
    zero_values : Sequence[str]
        Texts that mean 0 among numbers, such as `None` or `<0.5`.
    cover_scale : Literal['ordinal', 'percent']
        Read Braun-Blanquet codes (r, +, 1, 2m, 2a, 2b, 3, 4, 5) as `ordinal` (1 to 9) or `percent` (class
        midpoints).
    observations : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    rankings : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    dissimilarities : Mapping[str, Any]
        In place of `data`: the input in JSON form.
    metadata_*
        The options above that concern a file, for that further file.

    Returns
    -------
    InspectResult
        With the fields options, warnings, input, problems, row_count, columns, metadata_columns, categories,
        missing_counts, ids, rows, dropped, suggested_metric, format, encoding, sheets.

    Raises
    ------
    InputError
        A ValueError, whose `errors` lists each problem with its suggestions.

    Examples
    --------
    >>> result = ordina.inspect_input(
    ...     observations={'rows': [[1.8, 'yes', 'red'], [1.6, 'no', None]]},
    ... )
    """

class Client(_Client):
    def fit_nmds(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, save_model: bool = False, show_progress: bool | None = None, **options: Unpack[_NmdsOptions]
    ) -> NmdsResult: ...
    def compute_distances(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_DistancesOptions]
    ) -> DistancesResult: ...
    def compute_ranking_distances(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_RankingDistancesOptions]
    ) -> DistancesResult: ...
    def find_neighbors(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, save_model: bool = False, show_progress: bool | None = None, **options: Unpack[_NeighborsOptions]
    ) -> NeighborsResult: ...
    def fit_clusters(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, save_model: bool = False, show_progress: bool | None = None, **options: Unpack[_ClustersOptions]
    ) -> ClustersResult: ...
    def find_consensus(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_ConsensusOptions]
    ) -> ConsensusResult: ...
    def run_permanova(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_PermanovaOptions]
    ) -> PermanovaResult: ...
    def run_anosim(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_AnosimOptions]
    ) -> AnosimResult: ...
    def find_indicators(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_IndicatorsOptions]
    ) -> IndicatorsResult: ...
    def run_mantel(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_MantelOptions]
    ) -> MantelResult: ...
    def run_procrustes(
        self, data: TableLike | None = None, *, dataset: str | None = None, use_job: bool = False, show_progress: bool | None = None, **options: Unpack[_ProcrustesOptions]
    ) -> ProcrustesResult: ...
    def compute_stress(
        self, *, show_progress: bool | None = None, **options: Unpack[_StressOptions]
    ) -> StressResult: ...
    def inspect_input(
        self, data: TableLike | None = None, *, dataset: str | None = None, show_progress: bool | None = None, **options: Unpack[_InspectOptions]
    ) -> InspectResult: ...
