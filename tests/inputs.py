"""Reading of inputs outside an analysis."""

from ordina.analyses.inputs.forms import parse_form_fields
from ordina.analyses.inputs.parsed import ParsedInput
from ordina.analyses.inputs.tables import read_untyped_table
from ordina.analyses.inputs.uploads import build_upload


def read_table(observations, limits, categorical=()):
    """Encode every data column, and the columns named in `categorical`, which get that type."""
    untyped = read_untyped_table(observations, limits, categorical=categorical)
    named_indices = [index for index, name in enumerate(untyped.layout.names) if name in categorical]
    return untyped.encode_columns(sorted({*untyped.get_data_indices(), *named_indices}), categorical)


def parse_upload(model, fields, files, limits):
    return build_upload(model, ParsedInput({}), parse_form_fields(model, fields), files, limits)
