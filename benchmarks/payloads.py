"""Encoding of request bodies and upload files, which the benchmarks do before timing starts."""

import io

import numpy as np
import orjson

JSON_HEADERS = {"content-type": "application/json"}


def encode_json(body):
    return orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)


def encode_npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def encode_csv(rows, column_names=None):
    """Encode `rows` with row ids r0, r1, …. `column_names` default to v0, v1, …, and None is an empty cell."""
    column_names = column_names or [f"v{index}" for index in range(len(rows[0]))]
    lines = [
        ",".join([f"r{index}", *("" if cell is None else str(cell) for cell in row)]) for index, row in enumerate(rows)
    ]
    return "\n".join([",".join(["id", *column_names]), *lines, ""]).encode()


def prepare_json_post(client, route, body):
    """Encode `body`, and return a function that posts it and receives the whole response without parsing it."""
    content = encode_json(body)
    return lambda: client.post(route, content=content, headers=JSON_HEADERS).raise_for_status()
