"""L-BFGS and steepest descent on squared stress, with a backtracking line search.

The interface is reverse communication: the caller evaluates the objective at `trial`, writes `trial_gradient`, and
passes the value to `advance_optimizer`. One implementation therefore serves both a loop inside a kernel and a Python
loop that distributes each evaluation over threads.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Annotated, NamedTuple

import numba as nb
import numpy as np
from numpy.typing import NDArray

from ordina.core.arrays import Float64Matrix, Float64Vector
from ordina.core.ordination.nmds.kernels import fast_helper, fast_kernel, sum_products
from ordina.core.ordination.nmds.tuning import OPTIMIZER
from ordina.core.runtime.progress import get_progress_monitor

# Returns the squared stress of its first argument, and writes the gradient into its second.
Objective = Callable[[Float64Matrix, Float64Matrix], float]

_SCALARS_DTYPE = np.dtype(
    [
        ("value", np.float64),  # Squared stress at `position`.
        ("slope", np.float64),  # Its derivative along `direction`.
        ("step_length", np.float64),
        ("hessian_scale", np.float64),  # The initial inverse Hessian is this multiple of the identity.
        ("tolerance", np.float64),
        ("stress_floor", np.float64),
        ("iteration_count", np.int64),
        ("is_restart", np.int64),  # `trial` was set by the caller, and is accepted without a line search.
        ("max_iterations", np.int64),
        ("uses_history", np.int64),
        ("update_count", np.int64),
    ]
)


class TerminationReason(IntEnum):
    """The lower-case names of the nonzero members are the API's `stop_reason` values."""

    RUNNING = 0
    CONVERGED = 1
    PERFECT_FIT = 2
    MAX_ITERATIONS = 3


class StoppingCriteria(NamedTuple):
    tolerance: float  # Stop when the next step is predicted to lower stress by less than this,
    stress_floor: float  # or when stress is at most this.
    max_iterations: int
    uses_steepest_descent: bool = False


class OptimizationResult(NamedTuple):
    coordinates: Float64Matrix
    stress: float
    iteration_count: int
    termination_reason: TerminationReason


class OptimizerState(NamedTuple):
    """Vectors are flattened configurations. The L-BFGS history is a ring buffer, indexed by `update_count`."""

    position: Float64Vector
    gradient: Float64Vector
    direction: Float64Vector
    trial: Float64Vector
    trial_gradient: Float64Vector
    position_changes: Float64Matrix  # s, in Nocedal's notation.
    gradient_changes: Float64Matrix  # y
    inverse_curvatures: Float64Vector  # ρ
    projections: Float64Vector  # α
    scalars: Annotated[NDArray[np.void], nb.from_dtype(_SCALARS_DTYPE)[::1]]  # One mutable record.


def allocate_optimizer_state(coordinate_count: int) -> OptimizerState:
    position, gradient, direction, trial, trial_gradient = np.empty((5, coordinate_count))
    position_changes, gradient_changes = np.empty((2, OPTIMIZER.history_size, coordinate_count))
    inverse_curvatures, projections = np.empty((2, OPTIMIZER.history_size))
    history = position_changes, gradient_changes, inverse_curvatures, projections
    return OptimizerState(position, gradient, direction, trial, trial_gradient, *history, np.zeros(1, _SCALARS_DTYPE))


def reset_optimizer_state(state: OptimizerState, coordinates: Float64Matrix, criteria: StoppingCriteria) -> None:
    state.trial[:], scalars, tolerance = coordinates.ravel(), state.scalars[0], criteria.tolerance
    if criteria.uses_steepest_descent:
        tolerance /= OPTIMIZER.steepest_descent_tolerance_divisor
    # The inverse of the curvature of squared stress along one coordinate, for fixed disparities.
    scalars["hessian_scale"] = OPTIMIZER.initial_step_factor * len(coordinates) * sum_products(state.trial, state.trial)
    scalars["tolerance"], scalars["stress_floor"] = tolerance, criteria.stress_floor
    scalars["max_iterations"], scalars["uses_history"] = criteria.max_iterations, not criteria.uses_steepest_descent
    scalars["value"], scalars["iteration_count"], scalars["update_count"], scalars["is_restart"] = 0, 0, 0, True


def get_optimization_result(state: OptimizerState, dimension_count: int, reason: int) -> OptimizationResult:
    scalars, coordinates = state.scalars[0], state.position.reshape(dimension_count, -1).copy()
    stress = float(scalars["value"]) ** 0.5
    return OptimizationResult(coordinates, stress, int(scalars["iteration_count"]), TerminationReason(reason))


def minimize_stress(objective: Objective, coordinates: Float64Matrix, criteria: StoppingCriteria) -> OptimizationResult:
    """Minimize `objective` from `coordinates`, checking for cancellation after each evaluation."""
    state, monitor = allocate_optimizer_state(coordinates.size), get_progress_monitor()
    reset_optimizer_state(state, coordinates, criteria)
    trial, gradient = state.trial.reshape(coordinates.shape), state.trial_gradient.reshape(coordinates.shape)
    while not (reason := _advance_from_python(state, objective(trial, gradient))):
        monitor.raise_if_cancelled()
    return get_optimization_result(state, len(coordinates), reason)


@fast_kernel()
def _advance_from_python(state: OptimizerState, value: float) -> int:
    return advance_optimizer(state, value)


@fast_helper()
def advance_optimizer(state: OptimizerState, value: float) -> int:
    """Accept or shorten the step, given the objective's `value` at `trial`. Return a `TerminationReason` value."""
    scalars = state.scalars[0]
    stress, tolerance = np.sqrt(scalars["value"]), scalars["tolerance"]
    armijo_bound = scalars["value"] + OPTIMIZER.sufficient_decrease * scalars["step_length"] * scalars["slope"]
    if scalars["is_restart"] or value <= armijo_bound:
        gain = stress - np.sqrt(value)
        _accept_trial(state)
        scalars["value"], stress = value, np.sqrt(value)
        scalars["iteration_count"] += 1 - scalars["is_restart"]
        scalars["is_restart"] = False
        if stress <= scalars["stress_floor"]:
            return TerminationReason.PERFECT_FIT.value
        _compute_direction(state)
        # A full step lowers a quadratic by −slope ÷ 2, and its square root by that ÷ (2 × stress).
        if -scalars["slope"] / (4 * stress) < tolerance and gain < 4 * tolerance:
            return TerminationReason.CONVERGED.value
        if scalars["iteration_count"] >= scalars["max_iterations"]:
            return TerminationReason.MAX_ITERATIONS.value
        step_square = _compute_dot(state.direction, state.direction)
        position_square = _compute_dot(state.position, state.position)
        scalars["step_length"] = np.sqrt(position_square / step_square) if step_square > position_square else 1.0
    else:
        predicted_gain = -scalars["step_length"] * scalars["slope"]
        parabola_minimum = predicted_gain / (2 * (value - scalars["value"] + predicted_gain))
        scalars["step_length"] *= min(parabola_minimum, 0.5) if parabola_minimum > 0.1 else 0.1
        if not -scalars["step_length"] * scalars["slope"] / stress > tolerance / 4:
            return TerminationReason.CONVERGED.value
    for index in range(len(state.position)):
        state.trial[index] = state.position[index] + scalars["step_length"] * state.direction[index]
    return TerminationReason.RUNNING.value


@fast_helper(inline="always")
def _accept_trial(state: OptimizerState) -> None:
    """Move to `trial`, and update the L-BFGS history or the step size of steepest descent."""
    scalars, gradient, trial_gradient = state.scalars[0], state.gradient, state.trial_gradient
    if not scalars["is_restart"] and scalars["uses_history"]:
        entry = scalars["update_count"] % OPTIMIZER.history_size
        position_change, gradient_change = state.position_changes[entry], state.gradient_changes[entry]
        curvature = scalars["step_length"] * (_compute_dot(trial_gradient, state.direction) - scalars["slope"])
        if curvature > -OPTIMIZER.min_relative_curvature * scalars["step_length"] * scalars["slope"]:
            for index in range(len(position_change)):
                position_change[index] = state.trial[index] - state.position[index]
                gradient_change[index] = trial_gradient[index] - gradient[index]
            state.inverse_curvatures[entry] = 1 / curvature
            scalars["hessian_scale"] = curvature / _compute_dot(gradient_change, gradient_change)
            scalars["update_count"] += 1
        else:  # Negative curvature gives no valid update, but longer steps leave the region sooner.
            scalars["hessian_scale"] *= 2
    elif not scalars["is_restart"]:  # Kruskal's (1964) angle factor.
        square_product = _compute_dot(gradient, gradient) * _compute_dot(trial_gradient, trial_gradient)
        cosine = _compute_dot(gradient, trial_gradient) / np.sqrt(square_product + 1e-300)
        scalars["hessian_scale"] *= scalars["step_length"] * 4.0 ** (cosine**3)
    for index in range(len(trial_gradient)):
        state.position[index], gradient[index] = state.trial[index], trial_gradient[index]


@fast_helper(inline="always")
def _compute_direction(state: OptimizerState) -> None:
    """Apply the two-loop recursion. With an empty history, the result is the scaled negative gradient."""
    scalars, direction = state.scalars[0], state.direction
    newest_update, entry_count = scalars["update_count"] - 1, min(scalars["update_count"], OPTIMIZER.history_size)
    for index in range(len(direction)):
        direction[index] = -state.gradient[index]
    for age in range(entry_count):
        entry = (newest_update - age) % OPTIMIZER.history_size
        projection = state.inverse_curvatures[entry] * _compute_dot(state.position_changes[entry], direction)
        state.projections[entry] = projection
        _add_scaled(direction, -projection, state.gradient_changes[entry])
    hessian_scale = scalars["hessian_scale"]
    for index in range(len(direction)):
        direction[index] *= hessian_scale
    for age in range(entry_count - 1, -1, -1):
        entry = (newest_update - age) % OPTIMIZER.history_size
        correction = state.inverse_curvatures[entry] * _compute_dot(state.gradient_changes[entry], direction)
        _add_scaled(direction, state.projections[entry] - correction, state.position_changes[entry])
    scalars["slope"] = _compute_dot(state.gradient, direction)


@fast_helper()
def _compute_dot(first: Float64Vector, second: Float64Vector) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@fast_helper()
def _add_scaled(target: Float64Vector, factor: float, vector: Float64Vector) -> None:
    for index in range(len(target)):
        target[index] += factor * vector[index]
