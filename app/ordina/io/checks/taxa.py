"""Checks of feature tables as microbiome tools write them: with samples in columns, and with nested clades."""

import re
from collections.abc import Collection

import numpy as np

from ordina.core.errors import InputError, format_value, format_values
from ordina.io.checks.table import CheckedTable, Problem
from ordina.io.context import ParseContext
from ordina.io.inference.cell_syntax import are_same_series
from ordina.io.inference.frame import Frame
from ordina.io.inference.table_bounds import HEAD_ROW_COUNT
from ordina.io.suggestions import suggest_skipping

_SPECIES_NAME = re.compile(r"(species|taxon|taxa|otu|asv)([\W_]?(name|code|id))?", re.IGNORECASE)
# A DNA sequence, a lineage, or a numbered feature.
_FEATURE_ID = re.compile(r"[ACGTN]{30,}|[kd]__.+|(?i:asv|z?otu)[\W_]?\d+")


def check_species_in_rows(frame: Frame, context: ParseContext) -> InputError | None:
    """Abundances have their samples in columns if the ids are features, or are headed "species" beside a series."""
    if not (context.usage.is_abundance and frame.id_column == 0 and _is_orientation_undeclared(frame, context)):
        return None
    names, ids = frame.names[-3:], frame.body.take(slice(HEAD_ROW_COUNT)).get_column_texts(0)
    is_series = len(frame.names) > 3 and all(name[-1].isdigit() and are_same_series(name, names[0]) for name in names)
    if is_series and _SPECIES_NAME.fullmatch(frame.names[0]):
        return _create_orientation_error(frame, context, f"The rows are headed {format_value(frame.names[0])}")
    if 2 * sum(bool(_FEATURE_ID.fullmatch(row_id)) for row_id in ids) > len(ids):
        return _create_orientation_error(frame, context, f"The rows have ids such as {format_value(ids[-1])}")
    return None


def validate_orientation(frame: Frame, context: ParseContext, metadata_ids: Collection[str]) -> None:
    """Raise InputError if the metadata describes most of the table's columns, and none of its rows."""
    ids = set(metadata_ids)
    if not (frame.ids and ids.isdisjoint(frame.ids) and _is_orientation_undeclared(frame, context)):
        return
    if 2 * len(names := [name for name in frame.names if name in ids]) > min(len(ids), len(frame.names)):
        evidence = f"The ids of `metadata`, such as {format_value(names[0])}, name columns and not rows"
        raise _create_orientation_error(frame, context, evidence, may_be_correct=False)


def check_nested_clades(table: CheckedTable) -> Problem | None:
    """A table with every taxonomic rank, as MetaPhlAn writes it, counts each organism once per rank."""
    if "|" not in "".join(table.names):
        return None
    lineages = [table.names[index] for index in table.find_named(table.is_open, lambda name: "__" in name)]
    parent_names = {name.rpartition("|")[0] for name in lineages}
    if not (indices := table.find_named(table.is_open_number & table.is_untyped, parent_names.__contains__)):
        return None
    suggestions = [
        table.suggest_type("Use only the lowest rank of each lineage", indices, "ignore"),
        table.suggest_type("Use every rank", indices, "numeric"),
    ]
    return table.create_problem(indices, "is a clade that includes other columns.", suggestions)


def _is_orientation_undeclared(frame: Frame, context: ParseContext) -> bool:
    is_declared = "transpose" in context.options.model_fields_set or "axis" in context.usage.options
    return frame.schema is None and not is_declared


def _create_orientation_error(
    frame: Frame, context: ParseContext, evidence: str, *, may_be_correct: bool = True
) -> InputError:
    """The suggested transposition also skips the columns of text, such as taxonomy, which would become rows."""
    body = frame.body
    is_text = np.isnan(body.take(slice(HEAD_ROW_COUNT)).numbers).all(axis=0)
    text_columns = [column for column in body.find_text_columns() if is_text[column] and column != frame.id_column]
    transposition = context.create_suggestion("Compare the samples, which are in columns", transpose=True)
    if text_columns:
        skipping = suggest_skipping(context, "columns", body.column_indices[text_columns].tolist())
        transposition["options"] |= skipping["options"]
        transposition["message"] += f", without {format_values([frame.names[column] for column in text_columns])}"
    suggestions = [transposition]
    if may_be_correct:
        suggestions.append(context.create_suggestion("Compare the species, which are in rows", transpose=False))
    detail = f"{evidence}, so the samples may be in columns. Set `transpose`."
    return context.create_error(detail, column=frame.names[0], suggestions=suggestions)
