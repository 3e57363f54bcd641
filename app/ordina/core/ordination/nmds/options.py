"""The resolved options of a fit. `schemas.nmds.NmdsRequest` describes each field."""

from dataclasses import dataclass
from typing import Literal

MdsModel = Literal["nonmetric", "linear", "classical"]
Ties = Literal["primary", "secondary"]
Monotonicity = Literal["weak", "strong"]
SolverName = Literal["lbfgs", "steepest_descent"]
CollapsePolicy = Literal["refit", "allow"]
PairSelection = Literal["all", "sampled"]


@dataclass(frozen=True)
class NmdsOptions:
    dimensions: int = 2
    model: MdsModel = "nonmetric"
    ties: Ties = "primary"
    monotonicity: Monotonicity = "weak"
    solver: SolverName = "lbfgs"
    random_starts: int = 20
    seed: int = 0
    max_iterations: int = 5000
    tolerance: float = 1e-6
    collapse: CollapsePolicy = "refit"
    pairs: PairSelection = "all"
    scree_dimensions: int | None = None
