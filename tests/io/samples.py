"""Encoders for sample files, and helpers that upload them."""

import io
import json
import zipfile

import numpy as np
import openpyxl

from testkit.clients import get_first_error


def encode_xlsx(*sheets, titles=()):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for index, rows in enumerate(sheets):
        worksheet = workbook.create_sheet(titles[index] if titles else None)
        for row in rows:
            worksheet.append(row)
    workbook.save(file)
    return file.getvalue()


def encode_npy(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


def replace_in_archive(archive, old, new):
    """Replace the bytes `old` with `new` in every member of a zip archive."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def upload_file(client, content, route="/v1/distances", files=None, **fields):
    fields = {name: json.dumps(value) if name.endswith("columns") else value for name, value in fields.items()}
    files = {"file": content, **(files or {})}
    files = {name: file.encode() if isinstance(file, str) else file for name, file in files.items()}
    return client.post(route, files=files, data=fields)


def get_file_result(client, content, route="/v1/distances", **fields):
    response = upload_file(client, content, route, **fields)
    assert response.status_code == 200, response.text[:500]
    return response.json()


def inspect_file(client, content, **fields):
    return get_file_result(client, content, "/v1/inspect", **fields)


def get_file_error(client, content, route="/v1/distances", **fields):
    """Expect a 422, and return its first error object."""
    return get_first_error(upload_file(client, content, route, **fields))


def get_error_location(client, content, route="/v1/distances", **fields):
    """Expect a 422, and return the `row` and `column` of its first error."""
    error = get_file_error(client, content, route, **fields)
    return error.get("row"), error.get("column")


def get_warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]
