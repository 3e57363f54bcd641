"""The tuning parameters of NMDS. After changing one, run `benchmarks.quality` and `benchmarks.nmds`.

Each group is a NamedTuple, which kernels can read as a compile-time constant. Constants that define a data format or
a chunk size stay in the module that uses them.
"""

from typing import NamedTuple


class SamplingParameters(NamedTuple):
    max_complete_rows: int = 10_000  # All pairs then take about 1 GB.
    max_complete_rows_strong: int = 2500  # Strong monotonicity sorts all distances in each iteration.
    min_row_count: int = 500  # With fewer rows, sampling saves nothing.
    reference_row_count: int = 4000  # With 2,000, the reference rows' own sampling error adds up to 0.001 of stress.
    slow_reference_row_count: int = 2000  # For strong monotonicity and the classical model.
    tolerance_factor: float = 5  # The sampling error exceeds the gain of the last iterations.
    evaluation_pair_count: int = 2_000_000  # Gives a standard error of stress near 0.0001.
    min_evaluation_diagonal_count: int = 2
    shepard_pair_count: int = 5000  # Enough for a plot and for the degeneracy test.


class EmbeddingParameters(NamedTuple):
    # A row's excess stress is about its stress × dimensions ÷ landmarks. The pair budget gives the minimum
    # from 200,000 rows, which keeps a million rows within about ten seconds.
    min_landmark_count: int = 2048
    max_landmark_count: int = 4000
    landmark_pair_budget: int = 400_000_000
    knot_count: int = 512  # Linear interpolation between these is far more precise than the regression.
    start_count: int = 5  # A row's stress has few local minima. One dimension gets three times as many starts.
    screening_landmark_count: int = 128  # Whole SIMD vectors. Enough to lead a start into its basin,
    screening_step_count: int = 6  # in this many steps.
    # Beyond this many radii of the configuration, trilateration is more accurate than a comparison in float32.
    distant_radius_count: float = 10
    max_step_count: int = 200  # Reached only where ties make the cost flat.
    # Fractions of the row's largest disparity:
    min_start_separation: float = 0.05  # Closer starts reach the same minimum.
    step_tolerance: float = 0.005  # Times the stress. Smaller steps change stress by less than 0.00001.


class BinningParameters(NamedTuple):
    pairs_per_bin: int = 8  # With fewer, the regression over bins costs as much as the passes over pairs.
    min_bin_count: int = 768  # Small inputs need nearly a bin per pair to reproduce the minima of exact stress.
    max_bin_count: int = 2048  # Keeps the table of sums in the L1 cache.
    max_banded_tie_count: int = 160  # Smaller ties span too little of the regression to need bands.
    band_cell_budget: int = 2**13  # Shared by all banded ties, again for the L1 cache.
    min_band_count: int = 48  # Coarser bands bias a tie's bounds.
    max_band_count: int = 512
    min_tolerance: float = 1e-7  # Smaller changes of binned stress are float32 rounding error.
    stress_floor: float = 1e-4  # Below this, binned stress is mostly rounding error.


class OptimizerParameters(NamedTuple):
    history_size: int = 8  # L-BFGS correction pairs. More save no iterations.
    sufficient_decrease: float = 1e-4  # The conventional Armijo constant.
    min_relative_curvature: float = 1e-3  # A correction pair with less would make the Hessian ill-conditioned.
    initial_step_factor: float = 0.4  # Slightly below the majorization step, which is safe for fixed disparities.
    steepest_descent_tolerance_divisor: float = 20  # Its next step underestimates the remaining gain.
    min_tolerance: float = 1e-12  # Smaller changes of exact stress are rounding error.
    perfect_stress: float = 1e-6  # Lower stress changes no distance visibly.


class InitializationParameters(NamedTuple):
    landmark_count: int = 24  # Determines the leading axes well enough for a start.
    rank_level_count: int = 16  # Coarse ranks avoid sorting every row's dissimilarities.
    quantile_row_count: int = 128  # Rows whose dissimilarities give the rank levels.
    min_known_fraction: float = 0.9  # With fewer known pairs, imputed ranks fold the configuration.
    graph_diagonal_count: int = 24  # Edges per row for shortest paths: connected, and cheap for Dijkstra's algorithm.
    # An optimization never leaves the subspace of its start, so every axis gets noise.
    classical_noise: float = 1e-3
    user_initial_noise: float = 1e-7


class AnnealingSchedule(NamedTuple):
    batch_diagonal_count: int  # Per step, if all pairs are known. Fewer give noisier gradients.
    step_count: int
    auxiliary_step_count: int  # The first steps have the auxiliary axis; the rest lower the learning rate.
    initial_learning_rate: float
    final_learning_rate: float


class AnnealingParameters(NamedTuple):
    # The penalty on the auxiliary axis, in multiples of squared stress:
    initial_penalty_weight: float = 0.7  # lets the axis expand at first,
    final_penalty_weight: float = 5.0  # and flattens it before it is dropped.
    momentum: float = 0.7  # Low enough for oscillations to decay within the cooling steps.
    scoring_diagonal_count: int = 96  # Enough to rank the starts.
    reheating_noise: float = 0.2  # On the auxiliary axis, relative to the configuration's radius.


class RelocationParameters(NamedTuple):
    screening_diagonal_count: int = 32  # A sample of this size rules out most rows.
    attempt_count: int = 4  # Initial positions per row. A row's stress has few local minima.
    step_count: int = 8  # Majorization steps per attempt, which bring it close to its minimum.
    max_round_count: int = 8  # Later rounds rarely move a point.
    poor_fit_sample_factor: int = 8  # A small sample hides the shallow minima of a row that fits poorly.
    min_squared_displacement: float = 0.02  # Of the mean squared distance. A closer position is the same minimum.
    # In multiples of an average row's sum of squared residuals:
    min_screened_cost: float = -0.3  # Rows that fit better than this are almost never misplaced.
    poor_fit_residual: float = 2  # Rows that fit worse have shallow minima, and get twice the attempts.
    max_screened_loss: float = 0.5  # The sampling error of a screened gain.
    max_candidate_loss: float = 0.1  # The most that a gain changes after the other points adjust.


class SearchEffort(NamedTuple):
    annealing_length: float  # Scales the step counts of the schedules.
    # The annealed starts that get a local search, all within `elite_margin` of the lowest stress. 0 means all starts.
    elite_count: int
    elite_margin: float
    # Runs are first optimized with fixed disparities, and dropped unless within this fraction of the best stress.
    # That is three times as fast. None disables it.
    screening_margin: float | None
    # The runs in each generation:
    perturbation_count: int
    reheating_count: int
    restart_count: int  # Never screened, so they reach minima whose disparities differ, as separated clusters have.
    max_stalled_generations: int
    # The runs refined on exact stress, all within `refinement_margin` ÷ row count of the lowest stress.
    refinement_count: int
    refinement_margin: float


class SearchParameters(NamedTuple):
    # The two schedules favor different minima. Either alone misses more of them.
    schedules: tuple[AnnealingSchedule, ...] = (
        AnnealingSchedule(
            batch_diagonal_count=16,
            step_count=100,
            auxiliary_step_count=70,
            initial_learning_rate=1.5,
            final_learning_rate=0.2,
        ),
        AnnealingSchedule(
            batch_diagonal_count=4,
            step_count=280,
            auxiliary_step_count=210,
            initial_learning_rate=0.7,
            final_learning_rate=0.07,
        ),
    )
    # With few rows, each minimum has its own disparities and a local search is cheap, so nothing is screened.
    small_rows_per_dimension: int = 30
    small_effort: SearchEffort = SearchEffort(
        annealing_length=1.0,
        elite_count=0,
        elite_margin=0.0,
        screening_margin=None,
        perturbation_count=3,
        reheating_count=1,
        restart_count=1,
        max_stalled_generations=5,
        refinement_count=6,
        refinement_margin=0.2,
    )
    # Up to here, a few misplaced rows raise stress measurably, and only perturbation corrects them.
    max_medium_row_count: int = 400
    medium_effort: SearchEffort = SearchEffort(
        annealing_length=1.0,
        elite_count=4,
        elite_margin=0.2,
        screening_margin=0.01,
        perturbation_count=2,
        reheating_count=1,
        restart_count=1,
        max_stalled_generations=3,
        refinement_count=3,
        refinement_margin=0.04,
    )
    # With more rows a local search costs more, and a mini-batch holds more pairs.
    large_effort: SearchEffort = SearchEffort(
        annealing_length=0.5,
        elite_count=3,
        elite_margin=0.08,
        screening_margin=1e-4,
        perturbation_count=0,
        reheating_count=1,
        restart_count=0,
        max_stalled_generations=2,
        refinement_count=1,
        refinement_margin=0.0,
    )
    perturbation_scales: tuple[float, ...] = (0.8, 0.5, 1.3, 1.0, 0.3, 0.6, 1.6)  # From local to nearly global changes.
    first_screening_margin: float = 0.02  # The first disparities come from a coarse fit, and predict stress less well.
    screening_tolerance_factor: float = 2  # A full optimization follows.
    min_basin_residual: float = 0.01  # Closer annealed starts converge to the same minimum.
    equality_tolerance: float = 5e-6  # The precision of binned stress at convergence.
    near_optimal_relative_tolerance: float = 0.03  # Runs this close indicate competing minima.
    consensus_fraction: float = 0.7  # Of near-optimal runs; stops the search after a stalled generation.
    max_generation_count: int = 10  # Bounds the time on unstructured data.
    max_confirmation_count: int = 3  # A search that usually finds a minimum rarely misses it this often.
    # With at most `max_tiny_row_count` rows, minima are narrow and often missed, and a search takes milliseconds.
    max_tiny_row_count: int = 60
    max_tiny_confirmation_count: int = 8
    max_pair_count: int = 2_000_000  # A larger sample ranks the minima no differently.
    coarse_diagonals_per_dimension: int = 32  # The first disparities need only their rough shape,
    coarse_tolerance: float = 3e-5  # and so does their configuration.
    retained_run_count: int = 16  # Bounds the memory with many starts.
    summary_row_count: int = 256  # Enough rows to compare a start with the result.
    repeat_residual: float = 0.01  # Configurations with a smaller Procrustes residual look the same.


class ResamplingParameters(NamedTuple):
    # A region's degrees of freedom per column. Columns contribute unequally: the effective number of species
    # (inverse Simpson index) of a simulated community is about a third of its columns.
    effective_column_fraction: float = 1 / 3
    # A refit that only continued from the fitted configuration would stay in its basin, and understate the spread.
    random_start_count: int = 4
    effort: SearchEffort = SearchEffort(
        annealing_length=0.5,
        elite_count=1,
        elite_margin=0.0,
        screening_margin=0.0,
        perturbation_count=0,
        reheating_count=0,
        restart_count=0,
        max_stalled_generations=0,
        refinement_count=0,
        refinement_margin=0.0,
    )
    tolerance: float = 2e-5  # Far below the variation among refits.
    stress_tie_tolerance: float = 1e-4  # Refits are no more precise, and perfect fits must count as ties.


class RefinementParameters(NamedTuple):
    # With fewer rows, exact stress has shallow minima and flat valleys that binning hides.
    strict_row_count: int = 300
    # Procrustes residuals, times the row count, that distinguish two basins and two variants within one.
    basin_residual: float = 0.5
    variant_residual: float = 0.005
    strong_margin: float = 2  # Replaces `refinement_margin`, because the search minimizes weak stress.
    relocation_pair_count: int = 12_000_000  # Bounds the memory of fixed disparities.
    # Rank images create a kink, and often a shallow minimum, wherever two distances cross.
    strong_perturbation_scales: tuple[float, ...] = (0.05, 0.1, 0.02, 0.2) * 6
    strong_perturbation_pair_budget: int = 60_000  # Pairs × perturbations; larger inputs are smoother.


class DegeneracyParameters(NamedTuple):
    """Distances are fractions of the configuration's width."""

    metric_weights: tuple[float, ...] = (0.1, 0.3, 1.0)  # One must exceed the squared stress that a collapse saves.
    min_pair_count: int = 3  # One or two close pairs occur by chance.
    near_zero_stress: float = 0.01  # Below this, the order no longer holds the points apart.
    coincident_distance: float = 0.001  # Less than a pixel.
    max_coincident_fraction: float = 0.03
    overlapping_distance: float = 0.01  # About one marker,
    cluster_distance: float = 0.02  # and two.
    max_overlapping_fraction: float = 0.3
    crowded_distance: float = 0.05  # About one label.
    max_crowded_fraction: float = 0.45


SAMPLING = SamplingParameters()
EMBEDDING = EmbeddingParameters()
RESAMPLING = ResamplingParameters()
BINNING = BinningParameters()
OPTIMIZER = OptimizerParameters()
INITIALIZATION = InitializationParameters()
ANNEALING = AnnealingParameters()
RELOCATION = RelocationParameters()
SEARCH = SearchParameters()
REFINEMENT = RefinementParameters()
DEGENERACY = DegeneracyParameters()
