"""The inputs of `benchmarks.width`: each analysis on each shape of data, and each metric on the shapes it accepts."""

import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from benchmarks.payloads import encode_csv, encode_json, encode_npy
from ordina.analyses.analysis import Analysis
from ordina.analyses.catalog import ANALYSES
from ordina.core.dissimilarity.rankings.metrics import RANKING_METRICS
from ordina.core.dissimilarity.tabular.metrics import TABLE_METRICS
from testkit import workloads

SEED = 4242  # Held out from tuning.
MIN_REDUCED_LENGTH = 15


@dataclass(frozen=True)
class Workload:
    name: str
    generate_rows: Callable[[], list]
    metric: str | None = None
    input_field: str = "observations"
    is_numeric: bool = True
    is_abundance: bool = False


def create_workload(name, generate_array, metric=None, **attributes):
    return Workload(name, cache(lambda: generate_array().tolist()), metric, **attributes)


def generate_sparse_table():
    counts = workloads.generate_sparse_counts(400, SEED, 1500, 0.03).astype(np.int64)
    counts[:, 0] += 1  # No row is empty.
    return counts


WORKLOADS = [
    create_workload("small", lambda: workloads.generate_blobs(40, SEED).round(3)),
    create_workload("tall", lambda: workloads.generate_blobs(1500, SEED, column_count=15).round(3)),
    create_workload("wide", partial(workloads.generate_community, 60, SEED, 4000), "bray_curtis", is_abundance=True),
    create_workload("sparse", generate_sparse_table, "jaccard", is_abundance=True),
    create_workload("sorted", lambda: np.sort(workloads.generate_noise(1200, SEED, 3), axis=0).round(5)),
    create_workload("tied", partial(workloads.generate_likert, 1200, SEED, 4), "manhattan"),
    Workload("mixed", cache(lambda: workloads.generate_mixed_table(1000, SEED, 16, 0.1)[0]), is_numeric=False),
    create_workload("rankings", partial(workloads.generate_rankings, 1000, SEED, 14), input_field="rankings"),
]


def encode_frame(method, rows):
    frame, file = create_frame(rows), io.BytesIO()
    getattr(frame, method)(file)
    return file.getvalue()


def create_frame(rows):
    """Return `rows` with the ids and the column names of `encode_csv`."""
    columns = {f"v{index}": cells for index, cells in enumerate(zip(*rows, strict=True))}
    return pl.DataFrame({"id": [f"r{index}" for index in range(len(rows))]} | columns)


FILE_ENCODERS = {
    "csv": encode_csv,
    "gzip": lambda rows: gzip.compress(encode_csv(rows), 1),
    "xlsx": partial(encode_frame, "write_excel"),
    "parquet": partial(encode_frame, "write_parquet"),
    "arrow": partial(encode_frame, "write_ipc"),
    "npy": lambda rows: encode_npy(np.array(rows)),
}


@cache
def encode_workload(workload, file_format):
    return FILE_ENCODERS[file_format](workload.generate_rows())


@dataclass
class Case:
    """One analysis of one workload, in each form that an interface takes."""

    analysis: Analysis
    workload: Workload
    options: dict = field(default_factory=dict)
    varies_metric: bool = False

    @property
    def name(self):
        return " ".join(
            [self.analysis.name, self.workload.name, *[f"metric={self.options.get('metric')}"] * self.varies_metric]
        )

    @property
    def is_numeric(self):
        return self.workload.is_numeric

    @cached_property
    def further_tables(self):
        """The rows of the inputs that the analysis requires besides the main one, by field name."""
        fields, row_count = self.analysis.request.model_fields, len(self.workload.generate_rows())
        if "other" in fields:
            return {"other": workloads.generate_noise(row_count, SEED + 1, 2).round(3).tolist()}
        if self.analysis.name in ("permanova", "anosim", "indicators"):
            return {"metadata": [["abc"[index % 3]] for index in range(row_count)]}
        return {}

    @cached_property
    def further_files(self):
        return {
            name: encode_csv(rows, ["site"] if name == "metadata" else None)
            for name, rows in self.further_tables.items()
        }

    @property
    def request_options(self):
        return self.options | ({"group": "site"} if "metadata" in self.further_tables else {})

    @property
    def fields(self):
        return self.request_options | ({"input": "ranks"} if self.workload.input_field == "rankings" else {})

    @cached_property
    def json(self):
        rows = self.workload.generate_rows()
        if not self.analysis.takes_files:  # `stress` takes two lists of numbers.
            values = np.abs(np.array(rows, float)).ravel()
            return encode_json({"dissimilarities": values, "distances": np.roll(values, 1)})
        ids, names = [f"r{index}" for index in range(len(rows))], [f"v{index}" for index in range(len(rows[0]))]
        layout = {"form": "ranks", "items": names} if self.workload.input_field == "rankings" else {"columns": names}
        body = {self.workload.input_field: {"rows": rows, "ids": ids} | layout} | self.request_options
        if other_rows := self.further_tables.get("other"):
            body["other"] = {"observations": {"rows": other_rows, "ids": ids}}
        if groups := self.further_tables.get("metadata"):
            body["metadata"] = {"rows": groups, "ids": ids, "columns": ["site"]}
        if body.get("metric") in TABLE_METRICS:
            body |= workloads.create_metric_options(body["metric"], names)
        return encode_json(body)

    def encode_files(self, file_format):
        return {"file": encode_workload(self.workload, file_format)} | self.further_files

    def get_python_input(self):
        rows = self.workload.generate_rows()
        return np.array(rows) if self.is_numeric and not self.further_tables else create_frame(rows)

    def reduce_input(self, axis, factor):
        """Return this case with `factor` times fewer rows or columns, or None if too few would remain."""
        rows = self.workload.generate_rows()
        reduced = rows[::factor] if axis == "rows" else [row[::factor] for row in rows]
        if len(reduced if axis == "rows" else reduced[0]) < MIN_REDUCED_LENGTH:
            return None
        return replace(self, workload=replace(self.workload, generate_rows=lambda: reduced))


def accepts_workload(analysis, workload):
    if analysis.name == "indicators":
        return workload.is_abundance
    if analysis.name in ("stress", "procrustes"):
        return workload.input_field == "observations" and workload.is_numeric and not workload.is_abundance
    return workload.input_field in analysis.request.model_fields


def list_metrics(workload):
    if workload.input_field == "rankings":
        return list(RANKING_METRICS)
    if not workload.is_numeric:
        return ["matching"]
    if workload.name == "tied":  # It has constant rows, whose correlation is undefined.
        return ["euclidean", "chebyshev", "canberra", "matching", "gower"]
    # The Mahalanobis distance needs more rows than columns, and the abundance workloads have fewer.
    return [
        name
        for name, metric in TABLE_METRICS.items()
        if (name != "mahalanobis" if workload.is_abundance else not metric.is_abundance)
    ]


def generate_cases():
    for workload in WORKLOADS:
        for analysis in ANALYSES:
            if not accepts_workload(analysis, workload):
                continue
            takes_metric = workload.metric and analysis.name not in ("indicators", "procrustes", "stress")
            yield Case(analysis, workload, {"metric": workload.metric} if takes_metric else {})
            if "distances" in analysis.name:
                for metric in list_metrics(workload):
                    yield Case(analysis, workload, {"metric": metric}, varies_metric=True)
