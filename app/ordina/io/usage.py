"""What a request does with a file, which determines how its cells are read and which problems matter."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ordina.core.table.table import Cell


@dataclass(frozen=True)
class Usage:
    options: Mapping[str, Any] = field(default_factory=dict)  # The options that the request sets.
    accepted_options: Collection[str] = ()  # The options that the analysis takes.
    input_kinds: Collection[str] = ()  # The values of `input` that the analysis takes.
    # The columns that are excluded from the distances by an option such as `group`, and whether each is categorical.
    design_columns: Mapping[str, bool] = field(default_factory=dict)
    tested_columns: Collection[str] = ()  # The design columns whose effect on the distances is tested.
    filter_columns: Collection[str] = ()  # The columns that `where` refers to.
    # Takes all column names, and returns those whose values reach the result. Only these can have a problem.
    select_names: Callable[[list[str]], Collection[str]] = list
    missing_values: Sequence[Cell] = ()
    is_abundance: bool = False  # The metric or a transform treats values as abundances or presences.
    takes_categories: bool = True  # Whether the metric can compare categorical columns.
    takes_choices: bool = True  # Whether it can compare `multiple_choice` columns.
    embeds_rows: bool = False  # Rows are clustered or mapped, so each row affects the others' results.
    has_metadata: bool = False
