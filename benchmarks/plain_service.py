"""A minimal FastAPI application around SciPy's `pdist`: the baseline for `benchmarks.service`."""

import json
import sys

import uvicorn
from fastapi import FastAPI, Response
from pydantic import BaseModel
from scipy.spatial.distance import pdist, squareform

app = FastAPI()


class Table(BaseModel):
    rows: list[list[float]]


@app.get("/readyz")
@app.post("/empty")
async def get_empty_object():
    return {}


@app.post("/{layout}")
def compute_distances(layout: str, table: Table):
    distances = pdist(table.rows)
    values = squareform(distances) if layout == "square" else distances
    return Response(json.dumps({layout: values.tolist()}), media_type="application/json")


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[-1]), access_log=False)
