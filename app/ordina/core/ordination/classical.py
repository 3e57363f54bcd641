"""Classical (Torgerson) scaling of a dissimilarity source."""

from typing import NamedTuple

import numpy as np

from ordina.core.arrays import Float64Vector
from ordina.core.dissimilarity.condensed import count_missing_pairs
from ordina.core.dissimilarity.source import DissimilaritySource
from ordina.core.errors import InputError, format_value
from ordina.core.ordination.landmarks import LandmarkProjection, fit_landmark_projection


class ClassicalScaling(NamedTuple):
    length_unit: float  # Dissimilarities are divided by this, so that their squares neither overflow nor underflow.
    projection: LandmarkProjection  # Every row of the source is a landmark.

    @property
    def explained_fractions(self) -> Float64Vector:
        """Each eigenvalue over the trace, which is the sum of all eigenvalues, including negative ones."""
        return self.projection.eigenvalues / (self.projection.mean_squares.sum() / 2)


def fit_classical_scaling(source: DissimilaritySource, dimension_count: int) -> ClassicalScaling:
    dissimilarities = source.compute_condensed()
    length_unit = float(dissimilarities.max())
    if np.isnan(length_unit):
        row_id = source.ids[int(count_missing_pairs(dissimilarities).argmax())]
        detail = f"Row {format_value(row_id)} has unknown dissimilarities, but the classical model requires all."
        raise InputError(f"{detail} Use another `model`.", field="model", row=row_id)
    squares = dissimilarities / (length_unit or 1)
    squares *= squares
    return ClassicalScaling(length_unit, fit_landmark_projection(squares, dimension_count))
