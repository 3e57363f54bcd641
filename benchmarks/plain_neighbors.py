"""A minimal FastAPI application around scikit-learn's `kneighbors`: the baseline for `benchmarks.models`."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.neighbors import NearestNeighbors

from testkit.workloads import generate_noise

app = FastAPI()
models = {}


class Shape(BaseModel):
    row_count: int
    column_count: int


class Queries(BaseModel):
    rows: list[list[float]]


@app.get("/readyz")
async def get_readiness():
    return {}


@app.post("/fit")
def fit_model(shape: Shape):
    models["current"] = NearestNeighbors(n_neighbors=5).fit(generate_noise(shape.row_count, 1, shape.column_count))


@app.post("/threaded")
def predict_in_thread(queries: Queries):
    distances, indices = models["current"].kneighbors(queries.rows)
    return {"neighbors": indices.tolist(), "distances": distances.tolist()}


@app.post("/inline")
async def predict_inline(queries: Queries):
    return predict_in_thread(queries)


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[-1]), access_log=False)
