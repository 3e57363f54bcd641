"""A grid of shapes and options for every analysis, and the measurement of each plan against its `Cost`.

The grid is derived from the request models, so a new analysis or option is covered without a change here.
"""

import time
import tracemalloc
from collections import deque
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError
from scipy.spatial.distance import pdist

from ordina.analyses.inputs.forms import get_input_kinds, get_model_properties, get_nested_requests
from ordina.core.errors import InputError
from ordina.core.runtime.progress import OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.io.writers import write_json
from ordina.schemas.limits import Limits
from ordina.schemas.sources import SourceRequest
from testkit.workloads import generate_community, generate_noise, generate_rankings

GROUP_COUNT = 5
MEMORY_FACTOR = 1.25
PLANNING_BYTES_PER_VALUE = 56  # What the server reserves for each value of a JSON body.
# Streaming a result buffers a few chunks, and small working arrays are not estimated.
MEMORY_ALLOWANCE_BYTES = 8 * 2**20


class Tolerances(NamedTuple):
    """A run may take `time_factor` times its estimate, plus `time_allowance_seconds`."""

    time_factor: float
    time_allowance_seconds: float
    max_estimated_seconds: float  # Slower options are skipped.
    max_traced_seconds: float  # Memory is traced for this much CPU time.


def iterate_inputs(model, scale):
    """Yield (label, request field, input, row ids)."""

    def create_input(label, field, rows, id_length=1, **fields):
        ids = [str(index).rjust(id_length, "0") for index in range(len(rows))]
        return label, field, {"rows": rows, "ids": ids, **fields}, ids

    def generate_counts(row_count, column_count):
        return generate_community(row_count, 0, column_count) + np.eye(column_count)[0]

    row_count, kinds = int(400 * scale), get_input_kinds(model)
    if "observations" in kinds:
        yield create_input("tall", "observations", generate_counts(row_count, 12))
        yield create_input("wide", "observations", generate_counts(30, int(3000 * scale)))
        yield create_input("long ids", "observations", generate_counts(row_count // 3, 12), id_length=1000)
    if "ranks" in kinds:
        for label, shape in (
            ("rankings", (row_count, 10)),
            ("long rankings", (int(200 * scale**0.5), int(800 * scale**0.5))),
        ):
            yield create_input(label, "rankings", generate_rankings(shape[0], 0, shape[1]) * 1.0, form="ranks")
    if "dissimilarities" in kinds:
        ids = list(map(str, range(row_count)))
        yield "matrix", "dissimilarities", {"condensed": pdist(generate_noise(row_count, 0)), "ids": ids}, ids


def iterate_option_values(name, schema, row_count):
    """Yield the values of an option that are likely to change the cost: each choice, and the extremes of a range."""
    for choice in schema.get("anyOf", [schema]):
        default = schema.get("default")
        if "enum" in choice:
            yield from (value for value in choice["enum"] if value != default)
        elif "enum" in choice.get("items", {}):
            yield from ([value] for value in choice["items"]["enum"])
        elif choice.get("type") == "boolean":
            yield not default
        elif choice.get("type") == "integer" and name != "seed":
            yield from {min(value, choice.get("maximum", value)) for value in (10, row_count - 1, 10 * (default or 1))}
        elif choice.get("type") == "number":
            yield choice.get("minimum", 0.5)


def iterate_cases(analysis, scale, *, varies_all_inputs):
    """Yield (label, request body, whether it must be valid).

    Options vary one at a time, on each input or only on the first. The options that all analyses share vary only
    on those that return the distances themselves.
    """
    model = analysis.request
    properties = get_model_properties(model)
    if not analysis.takes_files:  # Its inputs are plain lists, which the example shows.
        lengths = {name: len(value) for name, value in analysis.example.items() if isinstance(value, list)}
        rng = np.random.default_rng(0)
        yield "long lists", {name: rng.random(int(200_000 * scale**2)) for name in lengths}, True
        return
    options = properties.keys() - (set() if "layout" in properties else SourceRequest.model_fields.keys())
    for index, (label, field, value, ids) in enumerate(iterate_inputs(model, scale)):
        body = {field: value} | {name: {field: value} for name in get_nested_requests(model)}
        if "group" in properties:
            body |= create_groups(ids, GROUP_COUNT)
        yield label, body, label in ("tall", "rankings", "matrix")
        if index and not varies_all_inputs:
            continue
        for name in sorted(options):
            for option_value in iterate_option_values(name, properties[name], len(ids)):
                yield f"{label}, {name}={option_value}", body | {name: option_value}, False
        if "group" in properties:
            pairwise = {"pairwise": True} if "pairwise" in properties else {}
            yield f"{label}, many groups", body | create_groups(ids, min(len(ids) // 3, 20)) | pairwise, False
        if "queries" in properties and "rows" in value:
            yield f"{label}, queries", body | {"queries": {"rows": np.tile(value["rows"], (3, 1))}}, False


def count_values(value):
    return sum(map(count_values, value.values())) if isinstance(value, dict) else np.size(value)


def create_groups(ids, group_count):
    rows = [[f"g{index % group_count}"] for index in range(len(ids))]
    return {"group": "group", "metadata": {"ids": ids, "columns": [{"name": "group"}], "rows": rows}}


class CpuTimeMonitor(ProgressMonitor):
    def __init__(self, max_cpu_seconds):
        self.deadline = time.process_time() + max_cpu_seconds

    def raise_if_cancelled(self):
        if time.process_time() > self.deadline:
            raise OperationCancelledError


def run_plan(plan, max_cpu_seconds):
    """Run `plan` and write its JSON, stopping after `max_cpu_seconds`. Return the CPU time of all threads."""
    start_seconds = time.process_time()
    with suppress(OperationCancelledError), use_progress_monitor(CpuTimeMonitor(max_cpu_seconds)):
        deque(write_json(plan.run().result), maxlen=0)
    return time.process_time() - start_seconds


def find_underestimate(create_plan, tolerances, value_count=0):
    """Describe how a plan exceeds its cost, or return None. Tracing slows a run, so time is measured in another."""
    cost = (plan := create_plan()).cost
    max_seconds = tolerances.time_factor * cost.seconds + tolerances.time_allowance_seconds
    if (seconds := run_plan(plan, max_seconds)) > max_seconds:
        return f"at least {seconds:.2f} s of CPU, estimated at {cost.seconds:.3f} s"
    tracemalloc.start()
    try:
        plan = create_plan()
        retained_bytes, planning_bytes = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        run_plan(plan, tolerances.max_traced_seconds)
        peak_bytes = tracemalloc.get_traced_memory()[1] - retained_bytes
    finally:
        tracemalloc.stop()
    if planning_bytes > PLANNING_BYTES_PER_VALUE * value_count + MEMORY_ALLOWANCE_BYTES:
        return f"{planning_bytes / 1e6:.1f} MB to plan {value_count:,} values, before the cost is checked"
    if peak_bytes > MEMORY_FACTOR * cost.memory_bytes + MEMORY_ALLOWANCE_BYTES:
        return f"{peak_bytes / 1e6:.1f} MB, estimated at {cost.memory_bytes / 1e6:.1f} MB"
    return None


def measure_cases(analysis, cases, tolerances):
    """Return `find_underestimate` of each case by label, skipping invalid and slow options.

    A failing case is measured again, because its first run can include imports.
    """
    results = {}
    for label, body, is_required in cases:

        def create_plan(body=body):
            return analysis.plan(analysis.request.model_validate(body), Limits())

        try:
            if is_required or create_plan().cost.seconds <= tolerances.max_estimated_seconds:
                measure = partial(find_underestimate, create_plan, tolerances, count_values(body))
                results[label] = measure() and measure()
        except InputError, ValidationError:
            if is_required:
                raise
    return results
