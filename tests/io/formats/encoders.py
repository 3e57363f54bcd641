"""Sample files in each format, written by independent libraries or from the format's specification."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlwt
from scipy.sparse import csc_array, csr_array

SAMPLE_IDS, FEATURE_IDS = ["A", "007", "Ü"], ["o1", "o2", "o3", "o4"]
COUNTS = [[4, 0, 1, 0], [0, 5, 0, 0], [2, 2, 2, 9]]


def encode_zip(members, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def encode_qza(name, content):
    return encode_zip(
        {
            "5ff8655e/metadata.yaml": "uuid: 5ff8655e\n",
            "5ff8655e/VERSION": "QIIME 2\n",
            "5ff8655e/provenance/metadata.yaml": "uuid: 5ff8655e\n",
            f"5ff8655e/data/{name}": content,
        }
    )


def encode_biom_json(matrix_type="sparse", **fields):
    counts = np.transpose(COUNTS)
    sparse = [[row, column, int(counts[row, column])] for row, column in np.argwhere(counts).tolist()]
    document = {
        "id": None,
        "format": "Biological Observation Matrix 1.0.0",
        "matrix_type": matrix_type,
        "shape": counts.shape,
        "data": sparse if matrix_type == "sparse" else counts.tolist(),
        "rows": [{"id": name, "metadata": {"taxonomy": ["k__X"]}} for name in FEATURE_IDS],
        "columns": [{"id": name, "metadata": None} for name in SAMPLE_IDS],
    }
    return json.dumps(document | fields).encode()


def encode_biom_hdf5(modify=lambda file: None):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for axis, ids, matrix in [
            ("sample", SAMPLE_IDS, csr_array(COUNTS)),
            ("observation", FEATURE_IDS, csc_array(COUNTS)),
        ]:
            file.create_dataset(f"{axis}/ids", data=ids, dtype=h5py.string_dtype())
            for name in ("data", "indices", "indptr"):
                file.create_dataset(f"{axis}/matrix/{name}", data=getattr(matrix, name), compression="gzip")
        modify(file)
    return buffer.getvalue()


def encode_parquet(table, **options):
    file = io.BytesIO()
    pq.write_table(table, file, **options)
    return file.getvalue()


def encode_arrow(table, create_writer=pa.ipc.new_file, compression=None):
    file = io.BytesIO()
    with create_writer(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=2)
    return file.getvalue()


def encode_with_path(write):
    """Return the bytes that `write(path)` writes."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table")
        write(str(path))
        return path.read_bytes()


def encode_xls(rows):
    workbook, file = xlwt.Workbook(), io.BytesIO()
    worksheet = workbook.add_sheet("Data")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            worksheet.write(row, column, cell)
    workbook.save(file)
    return file.getvalue()


def encode_ods(rows):
    def format_cell(cell):
        if cell is None:
            return "<table:table-cell/>"
        if isinstance(cell, bool):
            return f'<table:table-cell office:value-type="boolean" office:boolean-value="{str(cell).lower()}"/>'
        if isinstance(cell, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(cell)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{cell}"/>'

    body = "".join(f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in rows)
    prefixes = ("office", "table", "text")
    namespaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in prefixes)
    return encode_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )
