"""The PERMANOVA request and result."""

import re
from itertools import combinations
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import Field, field_validator

from ordina.core.statistics.model_matrix import SumOfSquaresType
from ordina.schemas.base import NumberList
from ordina.schemas.design import GroupTestResult, PairwiseOptions, PairwiseTest, PermutationRequest
from ordina.schemas.inputs import Name
from ordina.schemas.sources import DesignColumn, SourceRequest

MAX_TERM_COUNT = 100
MAX_CROSSED_COUNT = 5
_NAME_PATTERN = r"\s*`[^`]+`\s*|[^`:*]*[^`:*\s]\s*"
_TERM_PATTERN = re.compile(rf"(?:{_NAME_PATTERN})(?:[:*](?:{_NAME_PATTERN}))*")


def expand_term(text: str) -> list[tuple[str, ...]]:
    """Return the column names of each model term in `text`: `a:b` is an interaction, and `a*b` is a, b and a:b."""
    if not _TERM_PATTERN.fullmatch(text):
        raise ValueError("A term is column names joined by : or *. Enclose a name that contains either in backticks")
    operands: list[list[str]] = [[]]
    for name, operator in re.findall(rf"({_NAME_PATTERN})([:*]?)", text):
        operands[-1].append(name.strip().strip("`"))
        if operator == "*":
            operands.append([])
    if len(operands) > MAX_CROSSED_COUNT or sum(map(len, operands)) > 2 * MAX_CROSSED_COUNT:
        raise ValueError(f"A term can cross at most {MAX_CROSSED_COUNT} operands, and {2 * MAX_CROSSED_COUNT} columns")
    subsets = (subset for size in range(1, len(operands) + 1) for subset in combinations(operands, size))
    return [tuple(dict.fromkeys(name for operand in subset for name in operand)) for subset in subsets]


class PermanovaRequest(PairwiseOptions, PermutationRequest, SourceRequest):
    group: Name | None = None
    """The column to test, in either table. A numeric column is a factor if every value recurs and it is not declared
    numeric, and otherwise a covariate. With `terms`, this is the factor for `pairwise` and `dispersion` (by default,
    the last one), and it is added as the last main effect unless `terms` lists it."""
    terms: list[Name] | None = Field(None, min_length=1, max_length=MAX_TERM_COUNT)
    """The terms of the model, from either table: `a`, the interaction `a:b`, or `a*b` for a, b and a:b. A numeric
    column is a covariate. The columns are excluded from the distances."""
    by: SumOfSquaresType = "terms"
    """Test each term after the preceding `terms`, or after all the others (`margin`)."""
    factors: list[Name] | None = None
    """Numeric columns of the model whose values are category codes."""
    covariates: list[Name] | None = None
    """Numeric columns of the model whose values are measurements, even if every value recurs."""
    dispersion: Literal["auto", "exact", "none"] = "auto"
    """The test of equal dispersions. `auto` is `exact` up to 1,000 rows, and then approximates the medians."""
    adjust_dispersion_bias: bool = False
    """Correct the dispersions of small groups, which are otherwise underestimated."""

    @field_validator("terms")
    @classmethod
    def validate_terms(cls, terms: list[str] | None) -> list[str] | None:
        if sum(len(expand_term(text)) for text in terms or ()) > MAX_TERM_COUNT:
            raise ValueError(f"A model can have at most {MAX_TERM_COUNT} terms")
        return terms

    def get_model_terms(self) -> list[tuple[str, ...]]:
        """Return the distinct terms as column names, with main effects first and interactions by increasing order."""
        terms: dict[frozenset[str], tuple[str, ...]] = {}
        for names in [*(names for text in self.terms or () for names in expand_term(text)), (self.group or "",)]:
            if all(names):
                terms.setdefault(frozenset(names), names)
        return sorted(terms.values(), key=len)

    def get_design_columns(self) -> list[DesignColumn]:
        names = dict.fromkeys(name for term in self.get_model_terms() for name in term)
        columns = [
            DesignColumn(name, "group" if name == self.group else "terms", name in (self.factors or ()))
            for name in names
        ]
        return [*columns, *super().get_design_columns()]


class Split(TypedDict):
    between: Annotated[float, Field(description="Of the whole model.")]
    within: Annotated[float, Field(description="Of the residual.")]


class TermResult(TypedDict):
    name: Annotated[str, Field(description="The column, or the columns of an interaction joined by a colon.")]
    type: Annotated[Literal["factor", "covariate", "interaction"], Field(description="How the term was modelled.")]
    degrees_of_freedom: Annotated[int, Field(description="Without aliased columns; 0 if the whole term is aliased.")]
    sum_of_squares: Annotated[float, Field(description="Sequential or marginal, as `by` says.")]
    r_squared: Annotated[float, Field(description="The sum of squares as a fraction of the total.")]
    f: Annotated[float | None, Field(description="Pseudo-F. Null, with a warning, if it is undefined or infinite.")]
    p_value: Annotated[float | None, Field(description="Null, with a warning, if the term cannot be tested.")]


class PairwisePermanova(PairwiseTest):
    f: Annotated[float | None, Field(description="Pseudo-F of the factor, with the model refitted to the two groups.")]
    r_squared: Annotated[float | None, Field(description="The factor's fraction of the two groups' sum of squares.")]


class PairwiseDispersion(PairwiseTest):
    f: Annotated[float | None, Field(description="The ANOVA F of the two groups' distances, which is t².")]


class Dispersion(TypedDict):
    f: Annotated[float | None, Field(description="Null, with a warning, if no group's distances vary.")]
    p_value: Annotated[float | None, Field(description="From permuted residuals.")]
    exact: Annotated[bool, Field(description="Whether the medians are exact.")]
    distances: Annotated[NumberList, Field(description="From each row to its group's spatial median.")]
    pairwise: NotRequired[Annotated[list[PairwiseDispersion], Field(description="The test of each two groups.")]]


class PermanovaResult(GroupTestResult):
    f: Annotated[
        float | None, Field(description="The whole model's pseudo-F. Null, with a warning, if it is infinite.")
    ]
    r_squared: Annotated[float, Field(description="The fraction of the sum of squares that the whole model explains.")]
    p_value: Annotated[float, Field(description="Of the whole model.")]
    degrees_of_freedom: Split
    sums_of_squares: Split
    terms: Annotated[list[TermResult], Field(description="The test of each term.")]
    group_column: Annotated[
        str | None, Field(description="The factor of `groups`, `pairwise` and `dispersion`. Null if there is none.")
    ]
    pairwise: NotRequired[Annotated[list[PairwisePermanova], Field(description="The test of each two groups.")]]
    dispersion: NotRequired[Annotated[Dispersion, Field(description="The test of equal dispersions.")]]
