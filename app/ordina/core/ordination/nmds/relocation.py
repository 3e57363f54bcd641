"""Relocation of single points that are in a local minimum of their own, which gradient steps cannot leave."""

import numpy as np

from ordina.core.arrays import BoolVector, Float32Matrix, Float64Vector, UInt32Vector
from ordina.core.ordination.nmds.binning import BANDED_FLAG, BinnedPairs
from ordina.core.ordination.nmds.kernels import fast_helper
from ordina.core.ordination.nmds.majorization import Landmarks, compute_squared_distance, copy_position, optimize_point
from ordina.core.ordination.nmds.tuning import RELOCATION
from ordina.core.ordination.nmds.workspace import BLENDED_TERMS, MONOTONE_TERM, Workspace
from ordina.core.simd.float32 import create_zero_vector, store_vector


@fast_helper()
def relocate_points(
    pairs: BinnedPairs,
    workspace: Workspace,
    landmarks: Landmarks,
    is_candidate: BoolVector,
    position: Float64Vector,
    seed: int,
) -> int:
    """Move each candidate row in turn to its best minimum, in the configuration that `workspace` last evaluated.

    The disparities stay fixed, so each move lowers an upper bound on stress. Moves are also written to `position`,
    and `is_candidate` is cleared for rows with no competitive minimum. Returns the number of moves.
    """
    coordinates, row_count, diagonal_count = workspace.coordinates, pairs.row_count, len(pairs.offsets)
    bin_bounds = workspace.bin_bounds[BLENDED_TERMS if pairs.metric_weight else MONOTONE_TERM]
    squared_stress, scale = workspace.scalars[0]["squared_stress"], workspace.scalars[0]["scale"]
    current, trial, best = landmarks.positions[0], landmarks.positions[1], landmarks.positions[2]
    mean_square, move_count, is_linear = 0.0, 0, len(coordinates) == 1  # The mean of the squared distances.
    for index in range(len(position)):
        mean_square += 2 * (position[index] * scale) ** 2 / row_count
    # On a line, every other point is a barrier, so minima are closer and more numerous.
    min_displacement = mean_square * RELOCATION.min_squared_displacement * (0.1 if is_linear else 1)
    attempt_count = RELOCATION.attempt_count * (3 if is_linear else 1)
    screening_count = min(diagonal_count, int(RELOCATION.screening_diagonal_count / pairs.known_fraction))
    # A sample can hide a row's better minimum, so each seed screens with other diagonals.
    first_diagonal = seed * screening_count % (diagonal_count - screening_count + 1)
    screening_diagonals = range(first_diagonal, first_diagonal + screening_count)
    extended_diagonals = range(min(diagonal_count, RELOCATION.poor_fit_sample_factor * screening_count))
    for row in range(row_count):
        if not is_candidate[row]:
            continue
        is_candidate[row] = False
        for diagonals in (screening_diagonals, extended_diagonals):
            count = _gather_landmarks(pairs, coordinates, bin_bounds, row, diagonals, landmarks)
            for axis in range(len(coordinates)):
                current[axis] = trial[axis] = coordinates[axis, row]
            current_cost, residual = optimize_point(landmarks, count, count, trial, squared_stress, np.int64(1))
            mean_residual = squared_stress * mean_square * count  # An average row's sum of squared residuals.
            is_poor_fit = residual > RELOCATION.poor_fit_residual * mean_residual
            if not is_poor_fit:
                break
        if screening_count < diagonal_count and current_cost < RELOCATION.min_screened_cost * mean_residual:
            continue
        best_cost = np.inf
        for attempt in range(attempt_count * (2 if is_poor_fit else 1)):
            other_row = (row * 7 + (seed * attempt_count + attempt) * 7919 + 1) % row_count
            for axis in range(len(coordinates)):
                trial[axis] = 1.5 * coordinates[axis, other_row] if attempt else -current[axis]
            for _ in range(RELOCATION.step_count // 2):  # Most attempts soon return to the current position.
                cost = optimize_point(landmarks, count, count, trial, squared_stress, np.int64(2))[0]
                if compute_squared_distance(current, trial) < min_displacement:
                    break
            else:
                if cost < best_cost:
                    best_cost = cost
                    copy_position(trial, best)
        if not best_cost < current_cost + RELOCATION.max_screened_loss * max(mean_residual, residual):
            continue
        if screening_count < diagonal_count:
            count = _gather_landmarks(pairs, coordinates, bin_bounds, row, range(diagonal_count), landmarks)
        gain = optimize_point(landmarks, count, count, current, squared_stress, np.int64(2))[0]
        gain -= optimize_point(landmarks, count, count, best, squared_stress, np.int64(RELOCATION.step_count))[0]
        if compute_squared_distance(current, best) > min_displacement:
            is_candidate[row] = gain > -RELOCATION.max_candidate_loss * squared_stress * mean_square * count
            if gain > 0:
                move_count += 1
                for axis in range(len(coordinates)):
                    coordinates[axis, row] = coordinates[axis, row + row_count] = best[axis]
                    position[axis * row_count + row] = best[axis] / scale
    return move_count


@fast_helper()
def _gather_landmarks(
    pairs: BinnedPairs,
    coordinates: Float32Matrix,
    bin_bounds: UInt32Vector,
    row: int,
    diagonals: range,
    landmarks: Landmarks,
) -> int:
    """Copy the row's known partners on `diagonals` into `landmarks`, and return their number."""
    landmark_count = 0
    for diagonal in diagonals:
        offset = pairs.offsets[diagonal]
        earlier_row = np.uint64(row - offset if row >= offset else row - offset + pairs.row_count)
        for first, partner in ((np.uint64(row), np.uint64(row + offset)), (earlier_row, earlier_row)):
            cell = pairs.codes[diagonal, first] & np.uint16(BANDED_FLAG - 1)
            landmarks.bounds[np.uint64(landmark_count)] = bin_bounds[cell]
            for axis in range(len(coordinates)):
                landmarks.coordinates[axis, np.uint64(landmark_count)] = coordinates[axis, partner]
            landmark_count += cell > 0
    store_vector(landmarks.bounds, landmark_count, create_zero_vector())
    return landmark_count
