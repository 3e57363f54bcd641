"""The preprocessing pipeline of an encoded table: transforms, removal of unweighted columns, scores and scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ordina.core.arrays import Float64Vector
from ordina.core.table.scaling import (
    ColumnScaling,
    LevelScores,
    Scale,
    apply_level_scores,
    fit_level_scores,
    fit_ordinal_scaling,
    fit_scaling,
)
from ordina.core.table.table import Table, Transform
from ordina.core.table.transforms import TransformStep, apply_transforms, fit_transforms


class PreprocessingResult(NamedTuple):
    preprocessor: Preprocessor
    transformed_table: Table  # After the transforms only.
    table: Table  # Equal to `preprocessor.transform` of the input.


@dataclass(frozen=True)
class Preprocessor:
    """Everything that preprocessing learns from the observations. `transform` treats each row independently."""

    transform_steps: list[TransformStep]
    column_indices: Sequence[int]  # Of the columns with a positive weight.
    level_scores: list[LevelScores]
    scaling: ColumnScaling

    @classmethod
    def fit(
        cls,
        table: Table,
        transforms: Sequence[Transform],
        scale: Scale,
        pseudocount: float = 0,
        row_weights: Float64Vector | None = None,
    ) -> PreprocessingResult:
        """Fit every step to `table`, each on the output of the previous one.

        With integer `row_weights`, the fitted parameters equal those of a table whose rows are repeated.
        """
        transform_steps, transformed_table = fit_transforms(table, transforms, pseudocount)
        column_indices = [index for index, column in enumerate(table.columns) if column.weight > 0]
        table = transformed_table.select_columns(column_indices)
        level_scores = fit_level_scores(table, row_weights)
        table = apply_level_scores(table, level_scores)
        scaling, table = fit_scaling(table, scale, fit_ordinal_scaling(table), row_weights=row_weights)
        return PreprocessingResult(
            cls(transform_steps, column_indices, level_scores, scaling), transformed_table, table
        )

    def transform(self, table: Table) -> Table:
        """Preprocess new rows that have the fitted columns. `scaling` holds the result's centers and factors."""
        table = apply_transforms(table, self.transform_steps).select_columns(self.column_indices)
        return self.scaling.rescale_table(apply_level_scores(table, self.level_scores))

    def export_state(self) -> dict[str, Any]:
        """Return the fitted parameters as JSON values and arrays."""
        return {
            "transform_steps": [step._asdict() for step in self.transform_steps],
            "column_indices": self.column_indices,
            "level_scores": [scores._asdict() for scores in self.level_scores],
            "scaling": self.scaling._asdict(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(
            [TransformStep(**step) for step in state["transform_steps"]],
            state["column_indices"],
            [LevelScores(**scores) for scores in state["level_scores"]],
            ColumnScaling(**state["scaling"]),
        )
