"""Annealing: stochastic gradient descent on fixed disparities, with a penalized auxiliary dimension.

Each step uses a mini-batch of diagonals, and the auxiliary dimension lets groups of points pass each other. Both
carry a start past local minima in which a deterministic optimization would stop.
"""

import numpy as np

from ordina.core.arrays import Float32Matrix, Float32Tensor, Float64Vector, Int64Vector
from ordina.core.ordination.nmds.disparities import FixedDisparities
from ordina.core.ordination.nmds.kernels import fast_helper, fast_kernel
from ordina.core.ordination.nmds.runs import Run
from ordina.core.ordination.nmds.sweeps import accumulate_gradient, clear_gradients
from ordina.core.ordination.nmds.tuning import ANNEALING, AnnealingSchedule
from ordina.core.simd.float32 import LANE_COUNT, allocate_aligned_zeros, load_vector, store_vector

STEPS_PER_ITERATION = 20  # A step visits only a few diagonals.


def anneal_runs(
    runs: list[Run], disparities: FixedDisparities, schedule: AnnealingSchedule, length: float, max_iterations: int
) -> list[Run]:
    """Anneal runs whose configurations are normalized and end with the auxiliary axis, and drop that axis.

    `length` scales the schedule's step counts, and may be 0. A run's stress is measured against `disparities`.
    Annealing counts as one iteration for every `STEPS_PER_ITERATION` steps, and is omitted if that is more than half
    of `max_iterations`.
    """
    if 2 * length * schedule.step_count > STEPS_PER_ITERATION * max_iterations:
        length = 0
    schedule = schedule._replace(
        step_count=int(length * schedule.step_count), auxiliary_step_count=int(length * schedule.auxiliary_step_count)
    )
    iteration_count = schedule.step_count // STEPS_PER_ITERATION
    row_count, axis_count = disparities.row_count, disparities.dimension_count + 1
    # Each run has rows for its coordinates, its velocities, and the two halves of its gradient.
    memory = allocate_aligned_zeros(len(runs), 4 * axis_count, 2 * disparities.pair_bounds.shape[1] + LANE_COUNT)
    np.multiply([run.coordinates for run in runs], disparities.norm, out=memory[:, :axis_count, :row_count])
    seeds, squared_stresses = np.array([run.start_index + run.iteration_count for run in runs]), np.empty(len(runs))
    _anneal_configurations(disparities, schedule, seeds, memory, squared_stresses)
    configurations = memory[:, : axis_count - 1, :row_count].astype(np.float64)
    return [
        Run(run.start_index, coordinates, squared_stress**0.5, run.iteration_count + iteration_count)
        if squared_stress < 1  # Otherwise the iteration diverged, or all points coincide.
        else Run(run.start_index, run.coordinates[:-1].astype(np.float64), 1.0, run.iteration_count)
        for run, coordinates, squared_stress in zip(runs, configurations, squared_stresses.tolist(), strict=True)
    ]


@fast_kernel()
def _anneal_configurations(
    disparities: FixedDisparities,
    schedule: AnnealingSchedule,
    seeds: Int64Vector,
    memory: Float32Tensor,
    squared_stresses: Float64Vector,
) -> None:
    axis_count = disparities.dimension_count + 1
    for index in range(len(memory)):
        rows = memory[index]
        coordinates, velocities, gradients = (
            rows[:axis_count],
            rows[axis_count : 2 * axis_count],
            rows[2 * axis_count :],
        )
        squared_stresses[index] = _run_annealing(
            disparities, schedule, seeds[index], coordinates, velocities, gradients
        )


@fast_helper(forceinline=True)
def _update_second_copy(coordinates: Float32Matrix, row_count: int) -> None:
    for axis in range(len(coordinates)):
        first_copy, second_copy = coordinates[axis], coordinates[axis, row_count:]
        for row in range(row_count):
            second_copy[row] = first_copy[row]


@fast_helper(inline="always")
def _run_annealing(
    disparities: FixedDisparities,
    schedule: AnnealingSchedule,
    seed: int,
    coordinates: Float32Matrix,
    velocities: Float32Matrix,
    gradients: Float32Matrix,
) -> float:
    row_count, offsets, bounds = disparities.row_count, disparities.offsets, disparities.pair_bounds
    squared_stress, auxiliary_axis = disparities.squared_stress, len(coordinates) - 1
    batch_size = schedule.batch_diagonal_count * max(auxiliary_axis / 3, 1) / disparities.known_fraction
    batch_diagonal_count, diagonal = min(int(np.ceil(batch_size)), len(offsets)), seed * 7919 % len(offsets)
    learning_rate, penalty_weight = schedule.initial_learning_rate, ANNEALING.initial_penalty_weight
    cooling_step_count = schedule.step_count - schedule.auxiliary_step_count
    rate_decay = (schedule.final_learning_rate / learning_rate) ** (1 / cooling_step_count)
    penalty_growth = (ANNEALING.final_penalty_weight / penalty_weight) ** (1 / (schedule.auxiliary_step_count + 1))
    for step in range(schedule.step_count):
        axis_count = auxiliary_axis + (step < schedule.auxiliary_step_count)
        _update_second_copy(coordinates[:axis_count], row_count)
        clear_gradients(gradients[: 2 * axis_count])
        for _ in range(batch_diagonal_count):
            diagonal = diagonal + 1 if diagonal + 1 < len(offsets) else 0
            accumulate_gradient(
                axis_count,
                coordinates,
                0,
                offsets[diagonal],
                bounds[diagonal],
                squared_stress,
                1.0,
                np.bool_(False),
                gradients,
            )
        if step < schedule.auxiliary_step_count:
            penalty_weight *= penalty_growth
        else:
            learning_rate *= rate_decay
        for axis in range(axis_count):
            position, velocity = coordinates[axis], velocities[axis]
            first, second = gradients[axis], gradients[axis_count + axis]
            shrinkage = learning_rate * squared_stress * penalty_weight if axis == auxiliary_axis else 0.0
            for row in range(0, row_count, LANE_COUNT):
                gradient = load_vector(first, row) + load_vector(second, row) + load_vector(second, row + row_count)
                gradient = gradient * load_vector(disparities.inverse_degrees, row)
                change = load_vector(velocity, row) * ANNEALING.momentum - gradient * (
                    learning_rate / batch_diagonal_count
                )
                change = change - load_vector(position, row) * shrinkage
                store_vector(velocity, row, change)
                store_vector(position, row, load_vector(position, row) + change)
    _update_second_copy(coordinates[:auxiliary_axis], row_count)
    residual_squares = distance_squares = 0.0
    for diagonal in range(min(ANNEALING.scoring_diagonal_count, len(offsets))):
        residual_sum, square_sum = accumulate_gradient(
            auxiliary_axis, coordinates, 0, offsets[diagonal], bounds[diagonal], 0.0, 0.0, np.bool_(False), gradients
        )
        residual_squares, distance_squares = residual_squares + residual_sum, distance_squares + square_sum
    return residual_squares / distance_squares
