"""Local search on binned stress: gradient-based optimization alternating with the relocation of single points."""

import numpy as np

from ordina.core.arrays import BoolVector, Float64Matrix
from ordina.core.ordination.nmds.binned import PHASE_COUNT, Phase, evaluate_binned_stress, run_phase
from ordina.core.ordination.nmds.binning import BinnedPairs
from ordina.core.ordination.nmds.disparities import FixedDisparities, create_fixed_workspace, extract_disparities
from ordina.core.ordination.nmds.kernels import fast_kernel
from ordina.core.ordination.nmds.majorization import Landmarks, allocate_landmarks
from ordina.core.ordination.nmds.optimizer import (
    OptimizerState,
    TerminationReason,
    advance_optimizer,
    allocate_optimizer_state,
    get_optimization_result,
    reset_optimizer_state,
)
from ordina.core.ordination.nmds.options import NmdsOptions
from ordina.core.ordination.nmds.relocation import relocate_points
from ordina.core.ordination.nmds.runs import Run
from ordina.core.ordination.nmds.tuning import BINNING, RELOCATION
from ordina.core.ordination.nmds.workspace import Workspace, create_workspace
from ordina.core.runtime.progress import get_progress_monitor

PAIR_EVALUATIONS_PER_CALL = 2**27  # A kernel cannot be cancelled, so one call must take well under a second.
MIN_ITERATIONS_PER_CALL = 20


class LocalOptimizer:
    """It runs on the calling thread and owns its buffers, so each thread needs its own instance."""

    def __init__(self, pairs: BinnedPairs, dimension_count: int, options: NmdsOptions) -> None:
        self.pairs, self.options = pairs, options
        self.workspace = create_workspace(pairs, dimension_count)
        self.state = allocate_optimizer_state(dimension_count * pairs.row_count)
        self.landmarks = allocate_landmarks(dimension_count, 2 * len(pairs.offsets))

    def optimize_run(
        self,
        run: Run,
        tolerance: float,
        *,
        relocates: bool = True,
        disparities: FixedDisparities | None = None,
    ) -> Run:
        """Continue `run` to a local minimum. With `disparities`, the resulting stress is measured against those."""
        workspace = self.workspace if disparities is None else create_fixed_workspace(disparities, self.workspace)
        iterations_per_call = max(PAIR_EVALUATIONS_PER_CALL // self.pairs.codes.size, MIN_ITERATIONS_PER_CALL)
        while True:
            criteria = run.get_stopping_criteria(self.options, tolerance, BINNING.stress_floor)
            is_last_call = criteria.max_iterations <= iterations_per_call
            criteria = criteria._replace(max_iterations=min(criteria.max_iterations, iterations_per_call))
            reset_optimizer_state(self.state, run.coordinates, criteria)
            is_candidate, seed = np.full(self.pairs.row_count, relocates), run.start_index + run.iteration_count
            reason = _run_local_search(self.pairs, workspace, self.state, self.landmarks, is_candidate, seed)
            run = run.apply_result(get_optimization_result(self.state, len(run.coordinates), reason))
            if is_last_call or reason != TerminationReason.MAX_ITERATIONS:
                return run
            get_progress_monitor().raise_if_cancelled()

    def fit_disparities(self, coordinates: Float64Matrix, target_pairs: BinnedPairs) -> FixedDisparities:
        """Regress on this optimizer's pairs, and expand the result to `target_pairs`, which may have more diagonals."""
        evaluate_binned_stress(self.pairs, self.workspace, coordinates, np.empty_like(coordinates))
        return extract_disparities(target_pairs, self.workspace)


@fast_kernel()
def _run_local_search(
    pairs: BinnedPairs,
    workspace: Workspace,
    state: OptimizerState,
    landmarks: Landmarks,
    is_candidate: BoolVector,
    seed: int,
) -> int:
    """Optimize and relocate until no point moves. Return a `TerminationReason` value."""
    reason, value = 0, 0.0
    for round_index in range(RELOCATION.max_round_count + 1):
        reason = TerminationReason.RUNNING.value
        while not reason:
            for phase in range(PHASE_COUNT):
                is_partitioned = phase == Phase.SUM_CELLS.value or phase == Phase.SUM_GRADIENTS.value
                for partition in range(len(workspace.gradients) if is_partitioned else 1):
                    value = run_phase(pairs, workspace, state.trial, state.trial_gradient, phase, partition)
            reason = advance_optimizer(state, value)
        if reason != TerminationReason.CONVERGED.value or round_index == RELOCATION.max_round_count:
            break
        if not relocate_points(pairs, workspace, landmarks, is_candidate, state.trial, seed + round_index):
            break
        state.scalars[0]["is_restart"] = True  # The history stays, because few points moved.
    return reason
